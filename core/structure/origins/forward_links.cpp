#include "core/structure/origins/forward_links.h"

#include <map>

namespace traceloom {
namespace {

// Each thread counts for itself, and a node names its forward thread only by a number of the profiler's.
constexpr std::size_t mostThreadsTried = 64;

struct Numbered {
    std::int64_t number = 0;
    SliceId slice = noSlice;

    bool operator<(const Numbered& other) const
    {
        return std::tie(number, slice) < std::tie(other.number, other.slice);
    }
};

// Operators that make no node bear the next one's number, so the last before the node is the one.
SliceId lastBefore(const Rank& rank, const std::vector<Numbered>& operators, const Numbered& node)
{
    const auto after = std::ranges::partition_point(operators, [&](const Numbered& own) {
        return own.number < node.number ||
               (own.number == node.number && rank.start[own.slice] < rank.start[node.slice]);
    });
    return after != operators.begin() && (after - 1)->number == node.number ? (after - 1)->slice : noSlice;
}

// The nodes are of one forward thread, which is the one that has operators for most of them.
std::vector<Flow> linksOfThread(const Rank& rank, const std::vector<Numbered>& nodes,
                                const std::vector<std::vector<Numbered>>& threads)
{
    std::vector<Flow> best;
    for (const std::vector<Numbered>& operators : threads) {
        std::vector<Flow> links;
        for (const Numbered& node : nodes) {
            if (const SliceId forward = lastBefore(rank, operators, node); forward != noSlice)
                links.push_back({forward, node.slice});
        }
        if (links.size() > best.size())
            best = std::move(links);
    }
    return best;
}

std::vector<Flow> linksByNumber(const Rank& rank, const std::function<SliceId(SliceId)>& nodeOf,
                                const std::vector<bool>& isLinked)
{
    std::vector<std::vector<Numbered>> threads;
    std::map<std::pair<const Track*, std::int64_t>, std::vector<Numbered>> nodes;
    for (const Track& track : rank.tracks) {
        std::vector<Numbered> operators;
        for (SliceId slice = track.begin; !track.isOnDevice && slice < track.end; ++slice) {
            const auto number = rank.role(slice) == Role::Operator && !isLinked[slice]
                                    ? rank.integerArg(slice, rank.meaning.sequenceArg)
                                    : std::nullopt;
            if (!number || *number < 0)
                continue;
            const std::int64_t thread = rank.integerArg(slice, rank.meaning.forwardThreadArg).value_or(0);
            if (nodeOf(slice) == slice)
                nodes[{&track, thread}].push_back({*number, slice});
            else if (thread == 0 && !rank.typeOf(slice).has(Trait::Derivative))
                operators.push_back({*number, slice});
        }
        if (!operators.empty())
            threads.push_back(std::move(operators));
    }
    std::ranges::stable_sort(threads, std::greater(), [](const auto& operators) { return operators.size(); });
    threads.resize(nodes.empty() ? 0 : std::min(threads.size(), mostThreadsTried));
    for (std::vector<Numbered>& operators : threads)
        std::sort(operators.begin(), operators.end());
    std::vector<Flow> links;
    for (const auto& entry : nodes)
        std::ranges::copy(linksOfThread(rank, entry.second, threads), std::back_inserter(links));
    return links;
}

} // namespace

std::vector<Flow> forwardLinksOf(const Rank& rank, const std::function<SliceId(SliceId)>& nodeOf)
{
    std::vector<Flow> links;
    std::vector<bool> isLinked(rank.size());
    for (const Flow& flow : rank.flows) {
        const SliceId node = rank.role(flow.to) == Role::Operator ? nodeOf(flow.to) : noSlice;
        if (node != noSlice && !isLinked[node] && isHostSlice(rank.role(flow.from)) &&
            rank.start[flow.from] < rank.start[node]) {
            links.push_back({flow.from, node});
            isLinked[node] = true;
        }
    }
    if (rank.meaning.sequenceArg)
        std::ranges::copy(linksByNumber(rank, nodeOf, isLinked), std::back_inserter(links));
    std::ranges::sort(links, {}, &Flow::to);
    return links;
}

} // namespace traceloom
