#pragma once

#include "core/base/string_pool.h"

#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace traceloom {

using NodeId = std::uint32_t;
constexpr NodeId noNode = ~NodeId(0);

// One input or output of an operator.
struct OperatorValue {
    StringId type = 0;
    StringId shape = 0;
    StringId value = 0; // for tensors, their device
};

struct OperatorNode {
    std::int64_t id = 0;
    std::int64_t parentId = 0;
    std::int64_t recordId = 0; // 0 for the nodes that stand for the process and its threads
    std::int64_t thread = 0;
    StringId name = 0;
    StringId schema = 0;
    std::uint32_t firstValue = 0; // the inputs, then the outputs
    std::uint32_t inputCount = 0;
    std::uint32_t outputCount = 0;
    NodeId parent = noNode;
};

struct TensorUse {
    std::pair<std::int64_t, std::int64_t> tensor; // its id and its storage's; an id alone is soon used again
    NodeId node = 0;
    std::uint32_t position = 0; // among the node's values

    bool operator<(const TensorUse& other) const
    {
        return std::tie(tensor, node, position) < std::tie(other.tensor, other.node, other.position);
    }
};

// PyTorch's record of which operator ran with what. It has no times.
struct ExecutionTrace {
    std::string schema;
    std::optional<std::int64_t> process;
    StringPool strings;
    std::vector<OperatorNode> nodes; // by id, which is the order in which they began
    std::vector<OperatorValue> values;
    std::vector<TensorUse> uses;  // ascending
    std::vector<NodeId> byParent; // then by id

    // Sorts what an importer has appended, and derives the tree.
    void finish();

    std::string_view name(NodeId node) const { return strings[nodes[node].name]; }
    // Those of noNode are the roots.
    std::span<const NodeId> childrenOf(NodeId parent) const;
    // For each of the node's values: the operators that made it if it is an input, or else those that use it.
    // Of nested operators that pass a tensor on, only the outermost is given.
    std::vector<std::vector<NodeId>> dataFlowOf(NodeId node) const;
};

} // namespace traceloom
