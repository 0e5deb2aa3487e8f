#include "core/model/execution_trace.h"

#include <algorithm>
#include <numeric>

namespace traceloom {
namespace {

bool encloses(const ExecutionTrace& trace, NodeIndex outer, NodeIndex inner)
{
    while (inner != noNode && inner != outer)
        inner = trace.nodes[inner].parent;
    return inner == outer;
}

bool isOutput(const ExecutionTrace& trace, const TensorUse& use)
{
    return use.position >= trace.nodes[use.node].inputCount;
}

NodeIndex makerOf(const ExecutionTrace& trace, std::size_t use)
{
    const TensorUse& asked = trace.uses[use];
    NodeIndex maker = noNode;
    while (use-- > 0 && trace.uses[use].tensor == asked.tensor) {
        const TensorUse& earlier = trace.uses[use];
        if (!isOutput(trace, earlier) || encloses(trace, earlier.node, asked.node))
            continue;
        if (maker == noNode || encloses(trace, earlier.node, maker))
            maker = earlier.node;
    }
    return maker;
}

// Up to the next operator that writes the tensor.
void appendUsers(const ExecutionTrace& trace, std::size_t use, std::vector<NodeIndex>& users)
{
    const TensorUse& asked = trace.uses[use];
    while (++use < trace.uses.size() && trace.uses[use].tensor == asked.tensor) {
        const TensorUse& later = trace.uses[use];
        if (encloses(trace, asked.node, later.node))
            continue;
        if (isOutput(trace, later))
            return;
        if (users.empty() || !encloses(trace, users.back(), later.node))
            users.push_back(later.node);
    }
}

} // namespace

void ExecutionTrace::finish()
{
    std::vector<NodeIndex> order(nodes.size());
    std::iota(order.begin(), order.end(), 0);
    byParent = order;
    std::ranges::stable_sort(order, {}, [&](NodeIndex node) { return nodes[node].id; });
    std::vector<NodeIndex> moved(nodes.size());
    for (NodeIndex node = 0; node < nodes.size(); ++node)
        moved[order[node]] = node;
    for (TensorUse& use : uses)
        use.node = moved[use.node];
    std::sort(uses.begin(), uses.end());
    std::ranges::stable_sort(nodes, {}, &OperatorNode::id);

    // A parent began before its child. Holding to that also keeps a damaged file from making a circle.
    for (OperatorNode& node : nodes) {
        const auto parent = std::ranges::lower_bound(nodes, node.parentId, {}, &OperatorNode::id);
        if (node.parentId < node.id && parent->id == node.parentId)
            node.parent = NodeIndex(parent - nodes.begin());
    }
    std::ranges::stable_sort(byParent, {}, [&](NodeIndex node) { return nodes[node].parent; });
}

std::span<const NodeIndex> ExecutionTrace::childrenOf(NodeIndex parent) const
{
    const auto first = std::partition_point(byParent.begin(), byParent.end(),
                                            [&](NodeIndex node) { return nodes[node].parent < parent; });
    return {first,
            std::partition_point(first, byParent.end(), [&](NodeIndex node) { return nodes[node].parent == parent; })};
}

std::vector<std::vector<NodeIndex>> ExecutionTrace::dataFlowOf(NodeIndex node) const
{
    std::vector<std::vector<NodeIndex>> flow(nodes[node].inputCount + nodes[node].outputCount);
    for (std::size_t use = 0; use < uses.size(); ++use) {
        if (uses[use].node != node)
            continue;
        std::vector<NodeIndex>& others = flow[uses[use].position];
        if (isOutput(*this, uses[use]))
            appendUsers(*this, use, others);
        else if (const NodeIndex maker = makerOf(*this, use); maker != noNode)
            others.push_back(maker);
    }
    for (std::vector<NodeIndex>& others : flow) {
        std::ranges::sort(others);
        others.erase(std::unique(others.begin(), others.end()), others.end());
    }
    return flow;
}

} // namespace traceloom
