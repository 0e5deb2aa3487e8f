#include "core/model/execution_trace.h"

#include <algorithm>
#include <numeric>

namespace traceloom {
namespace {

bool encloses(const ExecutionTrace& trace, NodeId outer, NodeId inner)
{
    while (inner != noNode && inner != outer)
        inner = trace.nodes[inner].parent;
    return inner == outer;
}

bool isOutput(const ExecutionTrace& trace, const TensorUse& use)
{
    return use.position >= trace.nodes[use.node].inputCount;
}

NodeId makerOf(const ExecutionTrace& trace, std::size_t use)
{
    const TensorUse& asked = trace.uses[use];
    NodeId maker = noNode;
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
void appendUsers(const ExecutionTrace& trace, std::size_t use, std::vector<NodeId>& users)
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
    std::vector<NodeId> order(nodes.size());
    std::iota(order.begin(), order.end(), 0);
    byParent = order;
    std::ranges::stable_sort(order, {}, [&](NodeId node) { return nodes[node].id; });
    std::vector<NodeId> moved(nodes.size());
    for (NodeId node = 0; node < nodes.size(); ++node)
        moved[order[node]] = node;
    for (TensorUse& use : uses)
        use.node = moved[use.node];
    std::sort(uses.begin(), uses.end());
    std::ranges::stable_sort(nodes, {}, &OperatorNode::id);

    // A parent began before its child. Holding to that also keeps a damaged file from making a circle.
    for (OperatorNode& node : nodes) {
        const auto parent = std::ranges::lower_bound(nodes, node.parentId, {}, &OperatorNode::id);
        if (node.parentId < node.id && parent->id == node.parentId)
            node.parent = NodeId(parent - nodes.begin());
    }
    std::ranges::stable_sort(byParent, {}, [&](NodeId node) { return nodes[node].parent; });
}

std::span<const NodeId> ExecutionTrace::childrenOf(NodeId parent) const
{
    const auto first = std::partition_point(byParent.begin(), byParent.end(),
                                            [&](NodeId node) { return nodes[node].parent < parent; });
    return {first,
            std::partition_point(first, byParent.end(), [&](NodeId node) { return nodes[node].parent == parent; })};
}

std::vector<std::vector<NodeId>> ExecutionTrace::dataFlowOf(NodeId node) const
{
    std::vector<std::vector<NodeId>> flow(nodes[node].inputCount + nodes[node].outputCount);
    for (std::size_t use = 0; use < uses.size(); ++use) {
        if (uses[use].node != node)
            continue;
        std::vector<NodeId>& others = flow[uses[use].position];
        if (isOutput(*this, uses[use]))
            appendUsers(*this, use, others);
        else if (const NodeId maker = makerOf(*this, use); maker != noNode)
            others.push_back(maker);
    }
    for (std::vector<NodeId>& others : flow) {
        std::ranges::sort(others);
        others.erase(std::unique(others.begin(), others.end()), others.end());
    }
    return flow;
}

} // namespace traceloom
