#include "core/producers/pytorch/operator_links.h"

#include "core/base/sequence_match.h"
#include "core/base/text.h"

#include <map>

namespace traceloom {
namespace {

using KeyedItem = std::pair<std::int64_t, std::uint32_t>; // a slice or a node, under its id
using ItemsByThread = std::vector<std::vector<KeyedItem>>;

bool isOfProcess(const Track& track, const ExecutionTrace& trace)
{
    return !track.isOnDevice && trace.process && parseInteger(track.process) == trace.process;
}

void sortByLowestId(ItemsByThread& threads)
{
    std::erase_if(threads, [](const auto& items) { return items.empty(); });
    for (std::vector<KeyedItem>& items : threads)
        std::ranges::sort(items);
    std::ranges::sort(threads, {}, [](const auto& items) { return items.front(); });
}

ItemsByThread keyedOperators(const Rank& rank, const ExecutionTrace& trace)
{
    ItemsByThread threads;
    for (const char* name : {"Record function id", "External id", "external id"}) {
        const std::optional<StringId> key = rank.strings.find(name);
        for (const Track& track : rank.tracks) {
            threads.emplace_back();
            for (SliceId slice = track.begin; key && isOfProcess(track, trace) && slice < track.end; ++slice) {
                const bool isOperator = rank.role(slice) == Role::Operator || rank.role(slice) == Role::Annotation;
                if (const auto id = isOperator ? rank.integerArg(slice, key) : std::nullopt)
                    threads.back().emplace_back(*id, slice);
            }
        }
        sortByLowestId(threads);
        if (!threads.empty())
            break;
    }
    return threads;
}

ItemsByThread keyedNodes(const ExecutionTrace& trace)
{
    std::map<std::int64_t, std::vector<KeyedItem>> byThread;
    for (NodeId node = 0; node < trace.nodes.size(); ++node) {
        if (trace.nodes[node].recordId != 0)
            byThread[trace.nodes[node].thread].emplace_back(trace.nodes[node].recordId, node);
    }
    ItemsByThread threads;
    for (auto& entry : byThread)
        threads.push_back(std::move(entry.second));
    sortByLowestId(threads);
    return threads;
}

std::vector<std::pair<SliceId, NodeId>> linksByOrder(const Rank& rank, const ExecutionTrace& trace,
                                                     const ItemsByThread& operators, const ItemsByThread& nodes)
{
    std::vector<std::pair<SliceId, NodeId>> links;
    for (std::size_t thread = 0; thread < std::min(operators.size(), nodes.size()); ++thread) {
        std::vector<std::uint32_t> operatorNames;
        std::vector<std::uint32_t> nodeNames;
        for (const KeyedItem& item : operators[thread])
            operatorNames.push_back(trace.strings.find(rank.name(item.second)).value_or(noNode));
        for (const KeyedItem& item : nodes[thread])
            nodeNames.push_back(trace.nodes[item.second].name);
        for (const auto& [ofOperator, ofNode] : matchSequences(operatorNames, nodeNames))
            links.emplace_back(operators[thread][ofOperator].second, nodes[thread][ofNode].second);
    }
    return links;
}

} // namespace

bool sharesProcess(const Rank& rank, const ExecutionTrace& trace)
{
    return std::ranges::any_of(rank.tracks, [&](const Track& track) { return isOfProcess(track, trace); });
}

OperatorLinks linkOperators(const Rank& rank, const ExecutionTrace& trace)
{
    const ItemsByThread operators = keyedOperators(rank, trace);
    const ItemsByThread nodes = keyedNodes(trace);
    std::vector<KeyedItem> allNodes;
    for (const std::vector<KeyedItem>& items : nodes)
        allNodes.insert(allNodes.end(), items.begin(), items.end());
    std::ranges::sort(allNodes);

    OperatorLinks links;
    for (const std::vector<KeyedItem>& items : operators) {
        links.operatorCount += std::ssize(items);
        for (const auto& [id, slice] : items) {
            const auto node = std::ranges::lower_bound(allNodes, id, {}, &KeyedItem::first);
            if (node == allNodes.end() || node->first != id)
                continue;
            if (trace.name(node->second) == rank.name(slice))
                links.bySlice.emplace_back(slice, node->second);
            else
                ++links.nameMismatches;
        }
    }
    if (links.nameMismatches * 10 > links.nameMismatches + std::ssize(links.bySlice)) {
        links.bySlice = linksByOrder(rank, trace, operators, nodes);
        if (links.bySlice.size() * 10 >= allNodes.size() * 9)
            links.nameMismatches = 0;
        else
            links.bySlice.clear();
    }
    std::ranges::sort(links.bySlice);
    links.sliceOfNode.assign(links.bySlice.empty() ? 0 : trace.nodes.size(), noSlice);
    for (const auto& [slice, node] : links.bySlice)
        links.sliceOfNode[node] = slice;
    return links;
}

} // namespace traceloom
