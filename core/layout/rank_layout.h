#pragma once

#include "core/layout/call_stacks.h"
#include "core/layout/coarse_picture.h"
#include "core/layout/counter_extremes.h"
#include "core/layout/host_spans.h"
#include "core/layout/lane_layout.h"
#include "core/model/names/labels.h"

#include <memory>
#include <stop_token>

namespace traceloom {

// What the views need of a rank beyond its columns. Built once, on the loading thread.
struct RankLayout {
    LaneLayout lanes;
    CoarsePicture coarse;
    CallStacks stacks;
    std::array<HostSpans, 2> hostSpans;    // of the annotations, and of the modules
    std::vector<Counter> levels;           // queue lengths and copy bandwidths, which follow from the slices
    std::vector<Counter> rates;            // by counter of the rank, for those that accumulate
    std::vector<CounterExtremes> counters; // of the rank's counters, then of those
    std::vector<std::string> labels;       // by type: the name as shown, and no two alike
    PackedColumn<SliceId> launched;        // device slices that have a launch, by launch and then by start
    std::vector<Flow> flowsByStart;
    std::vector<Flow> flowsByFinish;
    bool hasLanes = false; // without them, the coarse picture is all that it has

    // Fills `counters`.
    void findExtremes(const Rank& rank);
    std::uint64_t bytes() const;
    const Counter& counter(const Rank& rank, std::size_t index) const
    {
        if (index >= rank.counters.size())
            return levels[index - rank.counters.size()];
        return rank.counters[index].isAccumulated ? rates[index] : rank.counters[index];
    }
    PackedColumn<SliceId>::Run launchedBy(const Rank& rank, SliceId launch) const;
    // The slices that an arrow leads to from this one, and those from which one leads here.
    std::vector<SliceId> successors(const Rank& rank, SliceId slice) const;
    std::vector<SliceId> predecessors(const Rank& rank, SliceId slice) const;
};

std::shared_ptr<const RankLayout> layOutRank(const Rank& rank, const std::stop_token& stop = {});

} // namespace traceloom
