#include "core/layout/rank_layout.h"

#include "core/base/parallel.h"
#include "core/base/sorted_runs.h"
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
    rate.times.seal();
    rate.values.seal();
    return rate;
}

PackedColumn<SliceId> launchedInOrder(const Rank& rank)
{
    PlainColumn<Flow> launches;
    const auto add = [&](SliceId slice, SliceId launch) {
        if (launch != noSlice)
            launches.push_back({launch, slice});
    };
    scanColumns(SliceId(0), rank.size(), add, rank.launch);
    mergeSortedRuns(launches.begin(), launches.end(), [&](Flow a, Flow b) {
        return a.from != b.from ? a.from < b.from : rank.start[a.to] < rank.start[b.to];
    });
    PackedColumn<SliceId> launched;
    for (const Flow& launch : launches)
        launched.push_back(launch.to);
    launched.seal();
    return launched;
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
    layout->findExtremes(rank);
    std::vector<std::string_view> names;
    for (const SliceType& type : rank.types)
        layout->labels.push_back(displayName(names.emplace_back(rank.strings[type.name]), type.role));
    tellApart(names, layout->labels);

    layout->launched = launchedInOrder(rank);
    layout->flowsByStart = layout->flowsByFinish = rank.flows;
    std::ranges::stable_sort(layout->flowsByStart, {}, &Flow::from);
    std::ranges::stable_sort(layout->flowsByFinish, {}, &Flow::to);
    return layout;
}

void RankLayout::findExtremes(const Rank& rank)
{
    for (std::size_t i = 0; i < rank.counters.size() + levels.size(); ++i)
        counters.emplace_back(counter(rank, i));
}

std::uint64_t RankLayout::bytes() const
{
    std::uint64_t sum = bytesOf(coarse.cells) + bytesOf(stacks.stacks) + bytesOf(stacks.ofSlice) +
                        bytesOf(stacks.underForward) + bytesOf(launched) + 2 * bytesOf(flowsByStart) + bytesOf(labels);
    const auto addLanes = [&](std::span<const Lane> some) {
        for (const Lane& lane : some)
            sum += lane.bytes();
    };
    addLanes(lanes.summary);
    for (const LaneGroup& group : lanes.groups)
        addLanes(group.lanes);
    for (const HostSpans& own : hostSpans) {
        addLanes(own.lanes);
        sum += bytesOf(own.spans.start) + bytesOf(own.spans.duration) + bytesOf(own.spans.type) + bytesOf(own.host);
    }
    for (const std::vector<Counter>* some : {&levels, &rates}) {
        for (const Counter& own : *some)
            sum += bytesOf(own.times) + bytesOf(own.values);
    }
    for (const CounterExtremes& extremes : counters)
        sum += extremes.bytes();
    for (const std::string& label : labels)
        sum += label.size();
    return sum;
}

PackedColumn<SliceId>::Run RankLayout::launchedBy(const Rank& rank, SliceId launch) const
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
