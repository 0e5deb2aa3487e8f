#pragma once

#include "core/model/scope.h"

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

// Those that are wanted, and then as many as fit of those in memory, the ones `keptBefore` first.
std::vector<int> ranksToKeep(const Job& job, std::vector<int> wanted, std::span<const int> keptBefore);
// The first few of `kept` that are not in memory. The old job lives on while they are read, so they cannot all come at
// once.
std::vector<int> nextRanksToRead(const Job& job, std::span<const int> kept);
// Those that a scope names, or else a few, so that a view which takes slices has something to show.
std::vector<int> ranksWantedFor(const Scope& scope, const Job& job);

// Whether a rank of the job is no longer in memory in a later state of it.
bool evictsAny(const Job& job, const Job& later);

struct Availability {
    bool hasSome = false;
    bool awaitsSome = false; // which will come once they are wanted
    std::vector<std::string> absentFiles;
    std::string obstacle; // why one of the others will not come
};
Availability availabilityOf(const Job& job, std::span<const int> ranks);

// The job with the slices and the indexes of these ranks. A rank that cannot be read goes to the execution's coverage.
JobPtr withDetailOf(const Job& job, std::span<const int> ranks, const Execution& execution);
// The job with nothing but the summaries of all other ranks.
JobPtr withDetailOnlyOf(const Job& job, std::span<const int> ranks);

// A phrase on how many of the job's own ranks are in memory; empty if all are.
std::string inMemoryText(const Job& job);
// A sentence if even the summaries and one rank are over the budget; else empty.
std::string overBudgetNotice(const Job& job);
// Empty unless that has nothing to say, and yet the process has taken clearly more than the budget.
std::string peakOverBudgetNotice(const Job& job);
// Sentences on the stored slices that have been found damaged so far, and made again in memory; else empty.
std::string damagedSlicesNotice(const Job& job);

} // namespace traceloom
