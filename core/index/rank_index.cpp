#include "core/index/rank_index.h"

#include "core/index/levels.h"
#include "core/support/parallel.h"
#include "core/support/text.h"

#include <algorithm>

namespace traceloom {

std::string displayName(std::string_view name, Role role)
{
    const bool isKernelName = role == Role::Work || (role == Role::DeviceMarker && name.starts_with("void "));
    std::string shown = printable(isKernelName ? shortName(name) : name);
    // What an anonymous namespace leaves behind.
    for (std::size_t at = shown.find("::::"); isKernelName && at != std::string::npos; at = shown.find("::::", at))
        shown.erase(at, 2);
    return shown.empty() ? "(unnamed)" : shown;
}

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

void indexCounters(const Rank& rank, RankIndex& index)
{
    index.rates.clear();
    for (const Counter& counter : rank.counters)
        index.rates.push_back(counter.isAccumulated ? rateOf(counter) : Counter());
    index.levels = levelCounters(rank);
    index.counters.clear();
    for (std::size_t i = 0; i < rank.counters.size() + index.levels.size(); ++i)
        index.counters.emplace_back(index.counter(rank, i));
}

std::shared_ptr<const RankIndex> buildRankIndex(const Rank& rank, const std::stop_token& stop)
{
    auto index = std::make_shared<RankIndex>();
    index->layout = layOutLanes(rank);
    index->coarse = coarsePictureOf(rank);
    throwIfStopped(stop);
    index->stacks = internCallStacks(rank);
    throwIfStopped(stop);
    indexCounters(rank, *index);
    for (const SliceType& type : rank.types)
        index->labels.push_back(displayName(rank.strings[type.name], type.role));

    for (SliceIndex slice = 0; slice < rank.size(); ++slice) {
        if (rank.launch[slice] != noSlice)
            index->launched.push_back(slice);
    }
    std::ranges::stable_sort(index->launched, {},
                             [&](SliceIndex slice) { return std::pair(rank.launch[slice], rank.start[slice]); });
    index->flowsByStart = index->flowsByFinish = rank.flows;
    std::ranges::stable_sort(index->flowsByStart, {}, &Flow::from);
    std::ranges::stable_sort(index->flowsByFinish, {}, &Flow::to);
    return index;
}

std::span<const SliceIndex> RankIndex::launchedBy(const Rank& rank, SliceIndex launch) const
{
    const auto first = std::partition_point(launched.begin(), launched.end(),
                                            [&](SliceIndex slice) { return rank.launch[slice] < launch; });
    return {first, std::partition_point(first, launched.end(),
                                        [&](SliceIndex slice) { return rank.launch[slice] == launch; })};
}

std::vector<SliceIndex> RankIndex::successors(const Rank& rank, SliceIndex slice) const
{
    const auto work = launchedBy(rank, slice);
    std::vector<SliceIndex> found(work.begin(), work.end());
    auto flow = std::ranges::lower_bound(flowsByStart, slice, {}, &Flow::from);
    for (; flow != flowsByStart.end() && flow->from == slice; ++flow)
        found.push_back(flow->to);
    return found;
}

std::vector<SliceIndex> RankIndex::predecessors(const Rank& rank, SliceIndex slice) const
{
    std::vector<SliceIndex> found;
    if (rank.launch[slice] != noSlice)
        found.push_back(rank.launch[slice]);
    auto flow = std::ranges::lower_bound(flowsByFinish, slice, {}, &Flow::to);
    for (; flow != flowsByFinish.end() && flow->to == slice; ++flow)
        found.push_back(flow->from);
    return found;
}

} // namespace traceloom
