#pragma once

#include "core/index/call_stacks.h"
#include "core/index/coarse_picture.h"
#include "core/index/counter_index.h"
#include "core/index/lane_layout.h"

#include <memory>
#include <stop_token>

namespace traceloom {

// What the views need of a rank beyond its columns. Built once, on the loading thread.
struct RankIndex {
    LaneLayout layout;
    CoarsePicture coarse;
    CallStacks stacks;
    std::vector<Counter> levels;        // queue lengths and copy bandwidths, which follow from the slices
    std::vector<Counter> rates;         // by counter of the rank, for those that accumulate
    std::vector<CounterIndex> counters; // of the rank's counters, then of those
    std::vector<std::string> labels;    // by type: the name as shown, short for kernels
    std::vector<SliceIndex> launched;   // device slices that have a launch, by launch and then by start
    std::vector<Flow> flowsByStart;
    std::vector<Flow> flowsByFinish;

    const Counter& counter(const Rank& rank, std::size_t index) const
    {
        if (index >= rank.counters.size())
            return levels[index - rank.counters.size()];
        return rank.counters[index].isAccumulated ? rates[index] : rank.counters[index];
    }
    std::span<const SliceIndex> launchedBy(const Rank& rank, SliceIndex launch) const;
    // The slices that an arrow leads to from this one, and those from which one leads here.
    std::vector<SliceIndex> successors(const Rank& rank, SliceIndex slice) const;
    std::vector<SliceIndex> predecessors(const Rank& rank, SliceIndex slice) const;
};

std::shared_ptr<const RankIndex> buildRankIndex(const Rank& rank, const std::stop_token& stop = {});

// Fills `levels` and `counters`.
void indexCounters(const Rank& rank, RankIndex& index);

// A name as the views show it: safe to print, and short if it is a kernel's.
std::string displayName(std::string_view name, Role role);

} // namespace traceloom
