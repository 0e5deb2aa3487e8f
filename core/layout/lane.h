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
    Lane(const Rank& rank, std::vector<SliceId> byStart);

    std::span<const SliceId> slices() const { return m_slices; }
    // Where the slice stands in slices(), if it is on this lane.
    std::optional<std::size_t> positionOf(const Rank& rank, SliceId slice) const;

    // Reports once each all slices that touch `range`: by onCluster(cluster) where a cluster is a blur at
    // `resolution`, and after those by onSlice(slice), in start order. A cluster may reach over the edge.
    template <class OnSlice, class OnCluster>
    void visit(const Rank& rank, TimeRange range, Nanos resolution, OnSlice&& onSlice, OnCluster&& onCluster) const
    {
        thread_local Found found; // kept for its capacity
        find(rank, range, resolution, found);
        for (const Cluster* cluster : std::span(found.clusters).first(found.clusterCount))
            onCluster(*cluster);
        for (const SliceId slice : std::span(found.slices).first(found.sliceCount))
            onSlice(slice);
    }

    // The slice at `time`, else the nearest within `reach`, else noSlice.
    SliceId sliceNear(const Rank& rank, Nanos time, Nanos reach) const;
    // The first slice that starts in the range, else the one that reaches into it from before, else noSlice.
    SliceId firstReaching(const Rank& rank, TimeRange range) const;

private:
    struct Found {
        std::vector<const Cluster*> clusters;
        std::vector<SliceId> slices;
        std::size_t clusterCount = 0;
        std::size_t sliceCount = 0;
        std::vector<const Cluster*> open;
        std::vector<const Cluster*> nextOpen;
    };

    void find(const Rank& rank, TimeRange range, Nanos resolution, Found& found) const;

    std::vector<SliceId> m_slices;
    std::vector<std::vector<Cluster>> m_levels; // finest first; the last has one cluster
};

} // namespace traceloom
