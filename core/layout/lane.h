#pragma once

#include "core/model/rank.h"

namespace traceloom {

// Slices that are too close together to tell apart at some resolution.
// Files of slices hold it as it is.
struct Cluster {
    TimeRange range;
    float busy = 0; // the time in which one of them runs; an estimate if they overlap
    // An even texture may be a few times wider than the resolution, since there is no detail in it to lose.
    float finestDetail = 0;
    std::uint32_t firstChild = 0;        // among the lane's clusters, or its slices
    std::uint32_t typeAndChildCount = 0; // the count in the last four bits

    // Of the longest.
    TypeId type() const { return typeAndChildCount >> 4; }
    std::uint32_t childCount() const { return typeAndChildCount & 15; }
    bool isBlurAt(float resolution) const { return finestDetail < resolution; }
};

// One row of the timeline: slices in start order under a tree of clusters, about 7 bytes a slice in all.
// A query's cost follows the pixels that it covers, not the slices.
class Lane {
public:
    Lane() = default;
    Lane(const Rank& rank, std::span<const SliceId> byStart);

    const PackedColumn<SliceId>& slices() const { return m_slices; }
    std::size_t bytes() const { return sizeof(Lane) + bytesOf(m_slices) + m_clusters.values.size_bytes(); }
    // For storing it, and for what was stored.
    static auto members(auto& lane) { return std::tie(lane.m_slices, lane.m_clusters, lane.m_levelEnds); }
    bool isSoundFor(const Rank& rank) const;

    // Where the slice stands in slices(), if it is on this lane.
    std::optional<std::size_t> positionOf(const Rank& rank, SliceId slice) const;

    // Reports once each all slices that touch `range`: by onCluster(cluster) where a cluster is a blur at
    // `resolution`, and after those by onSlice(slice, its range, its type), in start order. A cluster may reach over
    // the edge.
    template <class OnSlice, class OnCluster>
    void visit(const Rank& rank, TimeRange range, Nanos resolution, OnSlice&& onSlice, OnCluster&& onCluster) const
    {
        thread_local Found found; // kept for its capacity
        find(rank, range, resolution, found);
        for (const Cluster* cluster : std::span(found.clusters).first(found.clusterCount))
            onCluster(*cluster);
        for (const SliceId slice : std::span(found.slices).first(found.sliceCount)) {
            if (const TimeRange own = rank.range(slice); own.end >= range.start && own.start <= range.end)
                onSlice(slice, own, rank.type[slice]);
        }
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

    PackedColumn<SliceId> m_slices;
    SharedArray<Cluster> m_clusters; // level by level, finest first; the last level has one
    std::vector<std::uint32_t> m_levelEnds;
};

} // namespace traceloom
