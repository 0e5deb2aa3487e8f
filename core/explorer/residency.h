#pragma once

#include "core/base/parallel.h"
#include "core/model/job.h"

#include <span>

namespace traceloom {

// Which ranks of a job have their slices in memory. All of this takes in the run that the job is compared with.

// What the job's ranks take now.
std::uint64_t bytesHeldBy(const Job& job);
// Whether the slices of all ranks that can be read would fit together.
bool fitsInMemory(const Job& job, std::uint64_t heldElsewhere = 0);

// The first of `wanted`, which is in order of importance, that fit together. One always does. Ranks whose traces are
// absent are passed over.
std::vector<int> ranksThatFit(const Job& job, std::span<const int> wanted);

// The job with the slices and the indexes of these ranks. A rank that cannot be read goes to the execution's coverage.
JobPtr withDetailOf(const Job& job, std::span<const int> ranks, const Execution& execution);
// The job with nothing but the summaries of all other ranks.
JobPtr withDetailOnlyOf(const Job& job, std::span<const int> ranks);

// A sentence if even the summaries and one rank are over the budget; else empty.
std::string overBudgetNotice(const Job& job);

} // namespace traceloom
