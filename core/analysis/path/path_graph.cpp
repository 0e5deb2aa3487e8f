#include "core/analysis/path/path_graph.h"

#include "core/base/total.h"

#include <numeric>
#include <utility>

namespace traceloom {

void PathGraph::addNodes(SliceId slice)
{
    m_numbers[slice] = m_sliceCount++;
}

Nanos PathGraph::timeOf(PathNode node) const
{
    const Rank& rank = m_scoped.rank();
    return std::clamp(node.isEnd ? rank.end(node.slice) : rank.start[node.slice], m_scoped.range().start,
                      m_scoped.range().end);
}

void PathGraph::addEdge(PathNode from, PathNode to, Bucket bucket, SliceId owner)
{
    m_edges.push_back(
        {from, to, bucket == Bucket::Free ? 0 : TimeRange{timeOf(from), timeOf(to)}.length(), bucket, owner});
}

std::optional<std::vector<PathEdge>> PathGraph::heaviestPath() const
{
    const std::size_t nodeCount = 2 * std::size_t(m_sliceCount);
    std::vector<std::uint32_t> firstOut(nodeCount + 2);
    std::vector<std::uint32_t> unmet(nodeCount);
    for (const PathEdge& edge : m_edges) {
        ++firstOut[numberOf(edge.from) + 2];
        ++unmet[numberOf(edge.to)];
    }
    std::partial_sum(firstOut.begin(), firstOut.end(), firstOut.begin());
    std::vector<const PathEdge*> outgoing(m_edges.size());
    for (const PathEdge& edge : m_edges)
        outgoing[firstOut[numberOf(edge.from) + 1]++] = &edge;

    std::vector<std::size_t> ready;
    for (std::size_t node = 0; node < nodeCount; ++node) {
        if (unmet[node] == 0)
            ready.push_back(node);
    }
    std::vector<Total> lengths(nodeCount);
    std::vector<const PathEdge*> arrivals(nodeCount);
    std::vector<std::size_t> lastSource(nodeCount, nodeCount);
    for (std::size_t done = 0; done < ready.size(); ++done) {
        const std::size_t node = ready[done];
        // Backwards, so that of two edges to one node the later counts.
        for (std::size_t i = firstOut[node + 1]; i-- > firstOut[node];) {
            const PathEdge& edge = *outgoing[i];
            const std::size_t to = numberOf(edge.to);
            if (std::exchange(lastSource[to], node) != node &&
                (arrivals[to] == nullptr || lengths[node] + edge.weight > lengths[to])) {
                lengths[to] = lengths[node] + edge.weight;
                arrivals[to] = &edge;
            }
            if (--unmet[to] == 0)
                ready.push_back(to);
        }
    }
    if (ready.size() < nodeCount)
        return std::nullopt;

    std::vector<PathEdge> path;
    const auto last = std::size_t(std::ranges::max_element(lengths) - lengths.begin());
    for (const PathEdge* edge = last < nodeCount ? arrivals[last] : nullptr; edge != nullptr;
         edge = arrivals[numberOf(edge->from)])
        path.push_back(*edge);
    std::ranges::reverse(path);
    return path;
}

} // namespace traceloom
