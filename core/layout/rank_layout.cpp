#include "core/layout/rank_layout.h"

#include "core/base/parallel.h"
#include "core/layout/levels.h"
#include "core/structure/origins/work_origins.h"

#include <algorithm>

namespace traceloom {
namespace {

// Each rate holds from a sample to the next.
Counter rateOf(const Counter& sums)
{
    Counter rate{.name = sums.name + " per second", .owner = sums.owner};
    for (std::size_t from = 0, to = 1; to < sums.times.size(); ++to) {
        if (sums.times[to] == sums.times[from])
            continue;
        rate.times.push_back(sums.times[from]);
        rate.values.push_back(1e9 * (sums.values[to] - sums.values[from]) / double(sums.times[to] - sums.times[from]));
        from = to;
    }
    rate.times.push_back(sums.times.back());
    rate.values.push_back(0);
    return rate;
}

} // namespace

std::shared_ptr<const RankLayout> layOutRank(const Rank& rank, const std::stop_token& stop)
{
    auto layout = std::make_shared<RankLayout>();
    layout->lanes = layOutLanes(rank);
    layout->hasLanes = true;
    layout->coarse = coarsePictureOf(rank);
    throwIfStopped(stop);
    const WorkOrigins origins(rank);
    layout->stacks = internCallStacks(rank, origins);
    layout->hostSpans = {spansOfAnnotations(rank), spansOfModules(rank, origins)};
    throwIfStopped(stop);
    for (const Counter& counter : rank.counters)
        layout->rates.push_back(counter.isAccumulated ? rateOf(counter) : Counter());
    layout->levels = levelCounters(rank);
    for (std::size_t i = 0; i < rank.counters.size() + layout->levels.size(); ++i)
        layout->counters.emplace_back(layout->counter(rank, i));
    std::vector<std::string_view> names;
    for (const SliceType& type : rank.types)
        layout->labels.push_back(displayName(names.emplace_back(rank.strings[type.name]), type.role));
    tellApart(names, layout->labels);

    for (SliceId slice = 0; slice < rank.size(); ++slice) {
        if (rank.launch[slice] != noSlice)
            layout->launched.push_back(slice);
    }
    std::ranges::stable_sort(layout->launched, {},
                             [&](SliceId slice) { return std::pair(rank.launch[slice], rank.start[slice]); });
    layout->flowsByStart = layout->flowsByFinish = rank.flows;
    std::ranges::stable_sort(layout->flowsByStart, {}, &Flow::from);
    std::ranges::stable_sort(layout->flowsByFinish, {}, &Flow::to);
    return layout;
}

std::span<const SliceId> RankLayout::launchedBy(const Rank& rank, SliceId launch) const
{
    const auto first = std::partition_point(launched.begin(), launched.end(),
                                            [&](SliceId slice) { return rank.launch[slice] < launch; });
    return {first,
            std::partition_point(first, launched.end(), [&](SliceId slice) { return rank.launch[slice] == launch; })};
}

std::vector<SliceId> RankLayout::successors(const Rank& rank, SliceId slice) const
{
    const auto work = launchedBy(rank, slice);
    std::vector<SliceId> found(work.begin(), work.end());
    auto flow = std::ranges::lower_bound(flowsByStart, slice, {}, &Flow::from);
    for (; flow != flowsByStart.end() && flow->from == slice; ++flow)
        found.push_back(flow->to);
    return found;
}

std::vector<SliceId> RankLayout::predecessors(const Rank& rank, SliceId slice) const
{
    std::vector<SliceId> found;
    if (rank.launch[slice] != noSlice)
        found.push_back(rank.launch[slice]);
    auto flow = std::ranges::lower_bound(flowsByFinish, slice, {}, &Flow::to);
    for (; flow != flowsByFinish.end() && flow->to == slice; ++flow)
        found.push_back(flow->from);
    return found;
}

} // namespace traceloom
