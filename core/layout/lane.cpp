#include "core/layout/lane.h"

#include "core/base/columns.h"

#include <algorithm>
#include <cmath>

namespace traceloom {
namespace {

constexpr std::size_t fewestChildren = 4;
constexpr std::size_t mostChildren = 10;

// A cluster, with all that the level above needs to know of it.
struct Group {
    TimeRange range;
    float busy = 0;
    float longest = 0;
    TypeId type = 0;
    float widestGap = 0;
    std::uint32_t firstChild = 0; // on the level below
    std::uint32_t childCount = 0;

    Cluster asCluster(std::uint32_t firstOfLevelBelow) const
    {
        const auto length = float(range.end - range.start);
        return {range, busy, std::min(length, std::max({length / 4, widestGap, longest / 2})),
                firstOfLevelBelow + firstChild, type << 4 | childCount};
    }
};

// A cluster that spans a gap or holds a long slice can never be drawn as one, so each ends at the most telling
// border within reach. Groups of a fixed size would force a descent to the slices at every gap on screen.
template <class GroupAt>
PlainColumn<Group> levelAbove(std::size_t count, GroupAt groupAt)
{
    PlainColumn<Group> groups;
    groups.reserve(count / fewestChildren + 1);
    for (std::size_t first = 0; first < count; first += groups.back().childCount) {
        Group group = groupAt(first);
        group.firstChild = std::uint32_t(first);
        group.childCount = 1;
        Group best = group;
        float bestBorder = -1;
        for (std::size_t i = first + 1; i < count && group.childCount <= mostChildren; ++i) {
            const Group next = groupAt(i);
            const auto gap = float(next.range.start - group.range.end);
            if (const float border = std::max(gap, next.longest);
                group.childCount >= fewestChildren && border >= bestBorder) {
                best = group;
                bestBorder = border;
            }
            group.widestGap = std::max({group.widestGap, next.widestGap, gap});
            // Streams overlap on a summary lane, and the time that they share counts once.
            const Nanos shared = std::min(group.range.end, next.range.end) - next.range.start;
            group.busy += shared > 0 ? next.busy * (1 - float(shared) / float(next.range.length())) : next.busy;
            group.range.end = std::max(group.range.end, next.range.end);
            group.type = next.longest > group.longest ? next.type : group.type;
            group.longest = std::max(group.longest, next.longest);
            ++group.childCount;
        }
        groups.push_back(group.childCount <= mostChildren ? group : best);
    }
    return groups;
}

template <class Value>
Value* roomFor(std::vector<Value>& values, std::size_t count)
{
    values.resize(std::max(values.size(), count));
    return values.data();
}

} // namespace

Lane::Lane(const Rank& rank, std::span<const SliceId> byStart) : m_slices(byStart)
{
    if (byStart.empty())
        return;
    std::vector<PlainColumn<Group>> levels;
    levels.push_back(levelAbove(byStart.size(), [&](std::size_t i) {
        const TimeRange range = rank.range(byStart[i]);
        return Group{range, float(range.length()), float(range.length()), rank.type[byStart[i]]};
    }));
    std::size_t count = levels.back().size();
    while (levels.back().size() > 1) {
        levels.push_back(levelAbove(levels.back().size(), [&](std::size_t i) { return levels.back()[i]; }));
        count += levels.back().size();
    }
    const auto clusters = std::make_shared<PlainColumn<Cluster>>();
    clusters->reserve(count);
    std::uint32_t firstOfLevelBelow = 0;
    for (const PlainColumn<Group>& level : levels) {
        for (const Group& group : level)
            clusters->push_back(group.asCluster(firstOfLevelBelow));
        firstOfLevelBelow = m_levelEnds.empty() ? 0 : m_levelEnds.back();
        m_levelEnds.push_back(std::uint32_t(clusters->size()));
    }
    m_clusters = {*clusters, clusters};
}

bool Lane::isSoundFor(const Rank& rank) const
{
    const std::span<const Cluster> clusters = m_clusters.values;
    if (m_levelEnds.empty())
        return m_slices.empty();
    bool isSound = m_levelEnds.back() == clusters.size() && std::ranges::is_sorted(m_levelEnds);
    scanColumns(
        std::size_t(0), m_slices.size(), [&](std::size_t, SliceId slice) { isSound &= slice < rank.size(); }, m_slices);
    // Each level shares out the one below, in its order.
    std::pair<std::size_t, std::size_t> below(0, m_slices.size());
    std::size_t first = 0;
    for (auto end = m_levelEnds.begin(); isSound && end != m_levelEnds.end(); first = *end++) {
        std::size_t next = below.first;
        for (const Cluster& own : clusters.subspan(first, *end - first)) {
            isSound &= own.firstChild == next && own.childCount() > 0 && own.childCount() <= mostChildren &&
                       own.type() < rank.types.size() && own.range.isValid() && own.range.start >= -maxTime &&
                       own.range.end <= maxTime + maxDuration && own.busy >= 0 && std::isfinite(own.busy);
            next += own.childCount();
        }
        isSound &= next == below.second;
        below = {first, *end};
    }
    return isSound && below.second - below.first == 1;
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
    if (m_levelEnds.empty())
        return;
    const Cluster* const children = m_clusters.values.data();
    std::size_t openCount = 1;
    *roomFor(found.open, 1) = &m_clusters.values.back();
    for (std::size_t level = m_levelEnds.size() - 1; level-- > 0;) {
        const Cluster** const first = roomFor(found.nextOpen, openCount * mostChildren);
        const Cluster** const firstBlur = roomFor(found.clusters, found.clusterCount + openCount * mostChildren);
        const Cluster** open = first;
        const Cluster** blur = firstBlur + found.clusterCount;
        for (std::size_t i = 0; i < openCount; ++i) {
            const Cluster& later = *found.open[std::min(i + lookahead, openCount - 1)];
            for (std::size_t child = 0; child < 6; ++child)
                prefetch(children + later.firstChild + child * (later.childCount() - 1) / 5);
            for (const Cluster& child : std::span(children + found.open[i]->firstChild, found.open[i]->childCount())) {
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

    // Each pass asks for what the next will read.
    const std::span<const Cluster* const> leaves(found.open.data(), openCount);
    for (const Cluster* leaf : leaves)
        prefetch(m_slices.parts.front().valueAddress(leaf->firstChild));
    const std::array columns{&rank.start.parts.front(), &rank.duration.parts.front(), &rank.type.parts.front()};
    SliceId* const slices = roomFor(found.slices, openCount * mostChildren);
    std::size_t count = 0;
    for (const Cluster* leaf : leaves) {
        const auto add = [&](std::uint32_t, SliceId slice) { slices[count++] = slice; };
        scanColumns(leaf->firstChild, leaf->firstChild + leaf->childCount(), add, m_slices);
        for (const PackedIntegers* column : columns)
            prefetch(column->blockAddress(slices[count - 1]));
    }
    for (std::size_t i = 0; i < count; i += 2) {
        for (const PackedIntegers* column : columns)
            prefetch(column->valueAddress(slices[i]));
    }
    found.sliceCount = count;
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
    const auto consider = [&](SliceId slice, TimeRange range, TypeId) {
        const Nanos last = std::max(range.start, range.end - 1);
        const Nanos distance = std::max({range.start - time, time - last, Nanos(0)});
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
