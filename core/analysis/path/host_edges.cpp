#include "core/analysis/path/path_graph.h"

#include <map>
#include <utility>

namespace traceloom {
namespace {

class HostEdges {
public:
    HostEdges(PathGraph& graph, const Rank& rank, const std::vector<char>& isDataLoading)
        : m_graph(graph), m_rank(rank), m_isDataLoading(isDataLoading)
    {
    }

    void addLockEdges(const std::vector<SliceId>& calls)
    {
        std::vector<std::tuple<Nanos, std::int64_t, SliceId, bool>> nodes;
        for (const SliceId call : calls) {
            if (!takesLock(call))
                continue;
            for (const bool isEnd : {false, true})
                nodes.emplace_back(m_graph.timeOf({call, isEnd}), m_rank.launchId(call).value_or(0), call, isEnd);
        }
        std::ranges::sort(nodes);
        std::vector<SliceId> started;
        PathNode previous;
        for (const auto& [time, order, call, isEnd] : nodes) {
            const PathNode node{call, isEnd};
            if (!isEnd)
                started.push_back(call);
            for (const SliceId other : isEnd ? std::exchange(started, {}) : std::vector<SliceId>())
                m_graph.addEdge({other}, node, other == call ? bucketOf(call) : Bucket::Free, call);
            if (isEnd && previous.isEnd)
                m_graph.addEdge(previous, node);
            previous = node;
        }
    }

    // Takes the calls by start, the longer first.
    void addThreadEdges(const std::vector<SliceId>& calls)
    {
        m_previous.reset();
        for (const SliceId call : calls) {
            while (!m_open.empty() && m_rank.end(m_open.back()) < m_rank.end(call))
                leave();
            reach({call});
            m_open.push_back(call);
        }
        while (!m_open.empty())
            leave();
    }

private:
    bool takesLock(SliceId call) const { return m_rank.typeOf(call).has(Trait::DriverLock); }
    Bucket bucketOf(SliceId call) const
    {
        return m_isDataLoading[m_rank.type[call]] != 0 ? Bucket::DataLoading : Bucket::Cpu;
    }

    void leave()
    {
        reach({m_open.back(), true});
        m_open.pop_back();
    }

    void reach(PathNode node)
    {
        const std::optional<PathNode> from = std::exchange(m_previous, node);
        if (!from || (takesLock(from->slice) && takesLock(node.slice) && !(from->isEnd && !node.isEnd)))
            return;
        if (m_open.empty() || (node.isEnd && m_rank.typeOf(node.slice).has(Trait::MayBlock)))
            m_graph.addEdge(*from, node);
        else
            m_graph.addEdge(*from, node, bucketOf(m_open.back()), m_open.back());
    }

    PathGraph& m_graph;
    const Rank& m_rank;
    const std::vector<char>& m_isDataLoading;
    std::vector<SliceId> m_open;
    std::optional<PathNode> m_previous;
};

std::optional<TrackId> onlyThreadWith(const Rank& rank, TimeRange window, Trait trait)
{
    const std::vector<char> marked = rank.typesWith(trait);
    std::vector<TrackId> found;
    for (TrackId index = 0; index < rank.tracks.size(); ++index) {
        const Track& track = rank.tracks[index];
        if (std::any_of(rank.type.begin() + rank.firstFrom(track, window.start),
                        rank.type.begin() + rank.firstFrom(track, window.end + 1),
                        [&](TypeId type) { return marked[type] != 0; }))
            found.push_back(index);
    }
    return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

} // namespace

void addHostEdges(PathGraph& graph, const Rank& rank, TimeRange window, const std::vector<SliceId>& calls,
                  const std::vector<char>& isDataLoading)
{
    HostEdges edges(graph, rank, isDataLoading);
    edges.addLockEdges(calls);

    const std::optional<TrackId> forward = onlyThreadWith(rank, window, Trait::Forward);
    const std::optional<TrackId> backward = onlyThreadWith(rank, window, Trait::Autograd);
    std::map<TrackId, std::vector<SliceId>> threads;
    for (const SliceId call : calls) {
        const TrackId track = rank.trackOf(call);
        threads[forward && track == backward ? *forward : track].push_back(call);
    }
    for (auto& [track, own] : threads) {
        if (track == forward)
            std::ranges::stable_sort(own, {},
                                     [&](SliceId call) { return std::pair(rank.start[call], -rank.duration[call]); });
        edges.addThreadEdges(own);
    }
}

} // namespace traceloom
