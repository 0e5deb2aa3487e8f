#pragma once

#include "core/base/time.h"
#include "core/model/ids.h"

#include <string>
#include <vector>

namespace traceloom {

struct Rank;

struct StepMark {
    std::int64_t number = 0; // several marks may share one
    TimeRange range;
    SliceId slice = noSlice; // if one stands for the step
};

// Where a rank's steps lie, and what says so.
struct StepMarks {
    std::string source; // for the user, such as "the slices named ProfilerStep#N"; empty if there are no marks
    std::vector<StepMark> marks;
};

struct Step {
    std::int64_t number = 0;
    TimeRange marked; // by the host
    TimeRange extent; // of all that belongs to it, the device work included
};

// Replaces the steps of a finished rank. A slice belongs to the step in which it starts, and device work to that of
// its launch. Where marks overlap, the one that started last counts.
void setSteps(Rank& rank, StepMarks marks);

} // namespace traceloom
