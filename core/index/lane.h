#pragma once

#include "core/model/rank.h"

#include <bit>

namespace traceloom {

// Slices that are too close together to tell apart at some resolution.
struct Cluster {
    TimeRange range;
    float busy = 0;    // the sum of their durations
    float longest = 0; // the duration of the longest, and its type
    TypeId type = 0;
    float widestGap = 0;
    std::uint32_t firstChild = 0; // on the level below, or among the slices
    std::uint32_t childCount = 0;

    // An even texture may be a few times wider than the resolution, since there is no detail in it to lose.
    bool isBlurAt(float resolution) const
    {
        const auto length = float(range.end - range.start);
        return (length < resolution) |
               ((length < 4 * resolution) & (widestGap < resolution) & (longest < 2 * resolution));
    }
};

// One row of the timeline: slices in start order under a tree of clusters, about 11 bytes a slice in all.
// A query's cost follows the pixels that it covers, not the slices.
class Lane {
public:
    Lane() = default;
    Lane(const Rank& rank, std::vector<SliceIndex> byStart);

    std::span<const SliceIndex> slices() const { return m_slices; }
    // Where the slice stands in slices(), if it is on this lane.
    std::optional<std::size_t> positionOf(const Rank& rank, SliceIndex slice) const;

    // Reports, in start order and once each, all slices that touch `range`: by onCluster(cluster) where a
    // cluster is a blur at `resolution`, else by onSlice(slice). A cluster may reach over the edge.
    template <class OnSlice, class OnCluster>
    void visit(const Rank& rank, TimeRange range, Nanos resolution, OnSlice&& onSlice, OnCluster&& onCluster) const
    {
        if (m_levels.empty())
            return;
        const auto touches = [&](TimeRange other) { return (other.end >= range.start) & (other.start <= range.end); };
        const auto descend = [&](const auto& self, std::size_t level, const Cluster& parent) -> void {
            if (level == 0) {
                // Fetched together first, since each is likely to miss the cache.
                const std::span<const SliceIndex> own = slices().subspan(parent.firstChild, parent.childCount);
                std::uint32_t touching = 0;
                for (std::size_t i = 0; i < own.size(); ++i)
                    touching |= std::uint32_t(touches(rank.range(own[i]))) << i;
                for (; touching != 0; touching &= touching - 1)
                    onSlice(own[std::size_t(std::countr_zero(touching))]);
                return;
            }
            for (const Cluster& cluster :
                 std::span(m_levels[level - 1]).subspan(parent.firstChild, parent.childCount)) {
                if (!touches(cluster.range))
                    continue;
                if (cluster.isBlurAt(float(resolution)))
                    onCluster(cluster);
                else
                    self(self, level - 1, cluster);
            }
        };
        descend(descend, m_levels.size() - 1, m_levels.back().front());
    }

    // The slice at `time`, else the nearest within `reach`, else noSlice.
    SliceIndex sliceNear(const Rank& rank, Nanos time, Nanos reach) const;
    // The first slice that starts in the range, else the one that reaches into it from before, else noSlice.
    SliceIndex firstReaching(const Rank& rank, TimeRange range) const;

private:
    std::vector<SliceIndex> m_slices;
    std::vector<std::vector<Cluster>> m_levels; // finest first; the last has one cluster
};

} // namespace traceloom
