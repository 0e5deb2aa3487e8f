#include "core/layout/lane.h"

#include "core/base/columns.h"

#include <algorithm>

namespace traceloom {
namespace {

constexpr std::size_t fewestChildren = 4;
constexpr std::size_t mostChildren = 10;

// A cluster that spans a gap or holds a long slice can never be drawn as one, so each ends at the most telling
// border within reach. Groups of a fixed size would force a descent to the slices at every gap on screen.
template <class ClusterAt>
std::vector<Cluster> groupClusters(std::size_t count, ClusterAt clusterAt)
{
    std::vector<Cluster> groups;
    for (std::size_t first = 0; first < count; first += groups.back().childCount) {
        Cluster group = clusterAt(first);
        group.firstChild = std::uint32_t(first);
        group.childCount = 1;
        Cluster best = group;
        float bestBorder = -1;
        for (std::size_t i = first + 1; i < count && group.childCount <= mostChildren; ++i) {
            const Cluster next = clusterAt(i);
            const auto gap = float(next.range.start - group.range.end);
            if (const float border = std::max(gap, next.longest);
                group.childCount >= fewestChildren && border >= bestBorder) {
                best = group;
                bestBorder = border;
            }
            group.widestGap = std::max({group.widestGap, next.widestGap, gap});
            group.range.end = std::max(group.range.end, next.range.end);
            group.busy += next.busy;
            group.type = next.longest > group.longest ? next.type : group.type;
            group.longest = std::max(group.longest, next.longest);
            ++group.childCount;
        }
        groups.push_back(group.childCount <= mostChildren ? group : best);
    }
    groups.shrink_to_fit();
    return groups;
}

template <class Value>
Value* roomFor(std::vector<Value>& values, std::size_t count)
{
    values.resize(std::max(values.size(), count));
    return values.data();
}

} // namespace

Lane::Lane(const Rank& rank, std::vector<SliceId> byStart) : m_slices(std::move(byStart))
{
    if (m_slices.empty())
        return;
    m_slices.shrink_to_fit();
    m_levels.push_back(groupClusters(m_slices.size(), [&](std::size_t i) {
        const SliceId slice = m_slices[i];
        return Cluster{rank.range(slice), float(rank.duration[slice]), float(rank.duration[slice]), rank.type[slice]};
    }));
    while (m_levels.back().size() > 1) {
        const std::vector<Cluster>& below = m_levels.back();
        m_levels.push_back(groupClusters(below.size(), [&](std::size_t i) { return below[i]; }));
    }
}

// Level by level and without branches: in a large job nearly every step down misses the cache, and this
// way the misses of a whole level are waited for together.
void Lane::find(const Rank& rank, TimeRange range, Nanos resolution, Found& found) const
{
    constexpr std::size_t lookahead = 6;
    const auto touches = [range](TimeRange other) {
        return std::size_t((other.end >= range.start) & (other.start <= range.end));
    };
    found.clusterCount = found.sliceCount = 0;
    if (m_levels.empty())
        return;
    std::size_t openCount = 1;
    *roomFor(found.open, 1) = &m_levels.back().front();
    for (std::size_t level = m_levels.size() - 1; level-- > 0;) {
        const Cluster* const children = m_levels[level].data();
        const Cluster** const first = roomFor(found.nextOpen, openCount * mostChildren);
        const Cluster** const firstBlur = roomFor(found.clusters, found.clusterCount + openCount * mostChildren);
        const Cluster** open = first;
        const Cluster** blur = firstBlur + found.clusterCount;
        for (std::size_t i = 0; i < openCount; ++i) {
            const Cluster& later = *found.open[std::min(i + lookahead, openCount - 1)];
            for (std::size_t child = 0; child < 6; ++child)
                prefetch(children + later.firstChild + child * (later.childCount - 1) / 5);
            for (const Cluster& child : std::span(children + found.open[i]->firstChild, found.open[i]->childCount)) {
                const std::size_t isTouched = touches(child.range);
                const auto isBlur = std::size_t(child.isBlurAt(float(resolution)));
                *open = *blur = &child;
                open += isTouched & ~isBlur;
                blur += isTouched & isBlur;
            }
        }
        openCount = std::size_t(open - first);
        found.clusterCount = std::size_t(blur - firstBlur);
        std::swap(found.open, found.nextOpen);
    }

    SliceId* const slices = roomFor(found.slices, (openCount + 1) * mostChildren);
    std::size_t count = 0;
    for (std::size_t i = 0; i < openCount; ++i) {
        prefetch(&m_slices[found.open[std::min(i + lookahead, openCount - 1)]->firstChild]);
        std::copy_n(&m_slices[found.open[i]->firstChild], found.open[i]->childCount, slices + count);
        count += found.open[i]->childCount;
    }
    for (std::size_t i = 0; i < count; ++i) {
        const SliceId later = slices[std::min(i + 4 * lookahead, count - 1)];
        prefetch(&rank.start[later]);
        prefetch(&rank.duration[later]);
        prefetch(&rank.type[later]);
        slices[found.sliceCount] = slices[i];
        found.sliceCount += touches(rank.range(slices[i]));
    }
}

std::optional<std::size_t> Lane::positionOf(const Rank& rank, SliceId slice) const
{
    auto at = std::partition_point(m_slices.begin(), m_slices.end(),
                                   [&](SliceId other) { return rank.start[other] < rank.start[slice]; });
    for (; at != m_slices.end() && rank.start[*at] == rank.start[slice]; ++at) {
        if (*at == slice)
            return std::size_t(at - m_slices.begin());
    }
    return std::nullopt;
}

SliceId Lane::sliceNear(const Rank& rank, Nanos time, Nanos reach) const
{
    SliceId nearest = noSlice;
    Nanos least = reach + 1;
    const auto consider = [&](SliceId slice) {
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

SliceId Lane::firstReaching(const Rank& rank, TimeRange range) const
{
    const auto at = std::partition_point(m_slices.begin(), m_slices.end(),
                                         [&](SliceId slice) { return rank.start[slice] < range.start; });
    return at != m_slices.end() && rank.start[*at] < range.end ? *at : sliceNear(rank, range.start, 0);
}

} // namespace traceloom
