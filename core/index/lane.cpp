#include "core/index/lane.h"

#include <algorithm>

namespace traceloom {
namespace {

template <class ClusterAt>
std::vector<Cluster> groupClusters(std::size_t count, std::size_t fanOut, ClusterAt clusterAt)
{
    std::vector<Cluster> groups;
    groups.reserve((count + fanOut - 1) / fanOut);
    for (std::size_t first = 0; first < count; first += fanOut) {
        Cluster group = clusterAt(first);
        for (std::size_t i = first + 1; i < std::min(first + fanOut, count); ++i) {
            const Cluster next = clusterAt(i);
            group.widestGap = std::max({group.widestGap, next.widestGap, float(next.range.start - group.range.end)});
            group.range.end = std::max(group.range.end, next.range.end);
            group.busy += next.busy;
            if (next.longest > group.longest) {
                group.longest = next.longest;
                group.type = next.type;
            }
        }
        groups.push_back(group);
    }
    return groups;
}

} // namespace

Lane::Lane(const Rank& rank, std::vector<SliceIndex> byStart) : m_slices(std::move(byStart))
{
    if (m_slices.empty())
        return;
    m_slices.shrink_to_fit();
    m_levels.push_back(groupClusters(m_slices.size(), fanOut, [&](std::size_t i) {
        const SliceIndex slice = m_slices[i];
        return Cluster{rank.range(slice), float(rank.duration[slice]), float(rank.duration[slice]), rank.type[slice]};
    }));
    while (m_levels.back().size() > fanOut) {
        const std::vector<Cluster>& below = m_levels.back();
        m_levels.push_back(groupClusters(below.size(), fanOut, [&](std::size_t i) { return below[i]; }));
    }
}

std::optional<std::size_t> Lane::positionOf(const Rank& rank, SliceIndex slice) const
{
    auto at = std::partition_point(m_slices.begin(), m_slices.end(),
                                   [&](SliceIndex other) { return rank.start[other] < rank.start[slice]; });
    for (; at != m_slices.end() && rank.start[*at] == rank.start[slice]; ++at) {
        if (*at == slice)
            return std::size_t(at - m_slices.begin());
    }
    return std::nullopt;
}

SliceIndex Lane::sliceNear(const Rank& rank, Nanos time, Nanos reach) const
{
    SliceIndex nearest = noSlice;
    Nanos least = reach + 1;
    const auto consider = [&](SliceIndex slice) {
        const Nanos last = std::max(rank.start[slice], rank.end(slice) - 1);
        const Nanos distance = std::max({rank.start[slice] - time, time - last, Nanos(0)});
        if (distance < least) {
            least = distance;
            nearest = slice;
        }
    };
    visit(rank, {time - reach, time + reach}, 0, consider, [](const Cluster&) {});
    return nearest;
}

SliceIndex Lane::firstReaching(const Rank& rank, TimeRange range) const
{
    const auto at = std::partition_point(m_slices.begin(), m_slices.end(),
                                         [&](SliceIndex slice) { return rank.start[slice] < range.start; });
    return at != m_slices.end() && rank.start[*at] < range.end ? *at : sliceNear(rank, range.start, 0);
}

} // namespace traceloom
