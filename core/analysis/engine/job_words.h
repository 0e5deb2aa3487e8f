#pragma once

#include "core/analysis/engine/analysis.h"

namespace traceloom {

// Whether the job is folded stacks whose numbers are counts of samples.
bool countsSamples(const Job& job);
bool runsOnTpus(const Job& job);

// Our own prose speaks of GPUs and kernels. This puts it in the words of a job that runs on TPUs or CPUs, or that is
// made of samples. It is not for text from a trace.
std::string wordedFor(const Job& job, std::string_view prose);

// The same for the titles of the answer's columns and charts. Samples also get their unit.
void wordFor(const Job& job, Answer& answer);

} // namespace traceloom
