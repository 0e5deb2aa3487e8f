#pragma once

#include "core/base/number_set.h"
#include "core/model/job.h"
#include "core/producers/batches.h"

// The iterations of an inference server. Unless the profiler or the user marks others, they are the steps.
namespace traceloom {

struct Iteration {
    SliceId marker = noSlice; // it runs from there to the next one's
    Batch batch;
};

// By start. From the server's annotations, or else from its Python frames.
std::vector<Iteration> iterationsOf(const Rank& rank);

// Gives each step the phase of its iterations. If they differ, it is mixed.
void markPhases(Rank& rank);

// The steps in which some rank has that phase, in the job or in the run that it is compared with. It takes no slices.
NumberSet stepsOfPhase(const Job& job, Phase phase);

} // namespace traceloom
