#pragma once

#include "core/model/rank.h"

namespace traceloom {

// Slices that are too close together to tell apart at some resolution.
struct Cluster {
    TimeRange range;
    float busy = 0;    // the sum of their durations
    float longest = 0; // the duration of the longest, and its type
    TypeId type = 0;
    float widestGap = 0;

    // An even texture may be a few times wider than the resolution, since there is no detail in it to lose.
    bool isBlurAt(float resolution) const
    {
        const auto length = float(range.end - range.start);
        return (length < resolution) |
               ((length < 4 * resolution) & (widestGap < resolution) & (longest < 2 * resolution));
    }
};

// One row of the timeline: slices in start order under a tree of clusters, about 9 bytes a slice in all.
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
        const auto touches = [&](TimeRange other) { return other.end >= range.start && other.start <= range.end; };
        const auto descend = [&](const auto& self, std::size_t level, std::size_t first) -> void {
            const std::vector<Cluster>& clusters = m_levels[level];
            for (std::size_t i = first; i < std::min(first + fanOut, clusters.size()); ++i) {
                const Cluster& cluster = clusters[i];
                if (!touches(cluster.range))
                    continue;
                if (cluster.isBlurAt(float(resolution))) {
                    onCluster(cluster);
                } else if (level > 0) {
                    self(self, level - 1, i * fanOut);
                } else {
                    for (std::size_t k = i * fanOut; k < std::min((i + 1) * fanOut, m_slices.size()); ++k) {
                        if (touches(rank.range(m_slices[k])))
                            onSlice(m_slices[k]);
                    }
                }
            }
        };
        descend(descend, m_levels.size() - 1, 0);
    }

    // The slice at `time`, else the nearest within `reach`, else noSlice.
    SliceIndex sliceNear(const Rank& rank, Nanos time, Nanos reach) const;
    // The first slice that starts in the range, else the one that reaches into it from before, else noSlice.
    SliceIndex firstReaching(const Rank& rank, TimeRange range) const;

private:
    static constexpr std::size_t fanOut = 8;

    std::vector<SliceIndex> m_slices;
    std::vector<std::vector<Cluster>> m_levels; // finest first; the last has at most fanOut
};

} // namespace traceloom
