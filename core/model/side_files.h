#pragma once

#include "core/model/execution_trace.h"
#include "core/model/rank.h"

#include <array>
#include <memory>
#include <variant>

namespace traceloom {

// Files that stand beside a trace, and hold no slices.

inline constexpr std::array<std::string_view, 8> memoryCategories{
    "parameter", "optimizer_state", "input", "temporary", "activation", "gradient", "autograd", "unknown"};

struct MemoryPoint {
    Nanos time = 0; // Unix time
    std::array<std::int64_t, memoryCategories.size()> bytes{};
};

// In file order, and never empty.
using MemoryTimeline = std::vector<MemoryPoint>;

using SideFile =
    std::variant<std::monostate, std::shared_ptr<const MemoryTimeline>, std::shared_ptr<const ExecutionTrace>>;

struct MemoryFile {
    std::string path;
    std::optional<int> rank;
    std::shared_ptr<const MemoryTimeline> points;
};

struct OperatorLinks {
    std::vector<std::pair<SliceId, NodeId>> bySlice;
    std::vector<SliceId> sliceOfNode; // empty if nothing is linked
    std::int64_t operatorCount = 0;   // that could have been linked
    std::int64_t nameMismatches = 0;

    std::optional<NodeId> nodeOf(SliceId slice) const
    {
        const auto found = std::lower_bound(bySlice.begin(), bySlice.end(), std::pair(slice, NodeId(0)));
        return found != bySlice.end() && found->first == slice ? std::optional(found->second) : std::nullopt;
    }
    SliceId sliceOf(NodeId node) const { return node < sliceOfNode.size() ? sliceOfNode[node] : noSlice; }
};

struct ExecutionFile {
    std::string path;
    std::optional<int> rank;
    std::shared_ptr<const ExecutionTrace> trace;
    std::shared_ptr<const OperatorLinks> links = std::make_shared<const OperatorLinks>();
};

} // namespace traceloom
