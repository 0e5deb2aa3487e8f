#pragma once

#include "core/model/scope.h"

namespace traceloom {

// What an edge's time is spent on.
enum class Bucket : std::uint8_t { Cpu, DataLoading, GpuCompute, GpuCommunication, LaunchOverhead, KernelGap, Free };

// The start or the end of a slice.
struct PathNode {
    SliceId slice = noSlice;
    bool isEnd = false;
};

struct PathEdge {
    PathNode from;
    PathNode to;
    Nanos weight = 0;
    Bucket bucket = Bucket::Free;
    SliceId owner = noSlice; // the slice that the time belongs to
};

// What has to wait for what, among the calls of a window and their work.
class PathGraph {
public:
    explicit PathGraph(const ScopedRank& scoped) : m_scoped(scoped), m_numbers(scoped.rank().size(), noSlice) {}

    void addNodes(SliceId slice);
    bool hasNodes(SliceId slice) const { return slice != noSlice && m_numbers[slice] != noSlice; }
    Nanos timeOf(PathNode node) const;
    // It replaces an earlier edge between the same nodes.
    void addEdge(PathNode from, PathNode to, Bucket bucket = Bucket::Free, SliceId owner = noSlice);

    // The edges of the heaviest path, in its order; nothing if the graph has a cycle.
    std::optional<std::vector<PathEdge>> heaviestPath() const;

private:
    std::size_t numberOf(PathNode node) const { return 2 * std::size_t(m_numbers[node.slice]) + (node.isEnd ? 1 : 0); }

    const ScopedRank& m_scoped;
    std::vector<SliceId> m_numbers;
    SliceId m_sliceCount = 0;
    std::vector<PathEdge> m_edges;
};

// The edges through the runtime's lock, and then those along each thread. `calls` are in row order, and
// `isDataLoading` is by type.
void addHostEdges(PathGraph& graph, const Rank& rank, TimeRange window, const std::vector<SliceId>& calls,
                  const std::vector<char>& isDataLoading);

// The edges through the device's work, and from it back to the calls that wait. The work has its nodes already.
// Longer gaps between two kernels than `longestGap` get no edge.
void addDeviceEdges(PathGraph& graph, const Rank& rank, Nanos longestGap);

} // namespace traceloom
