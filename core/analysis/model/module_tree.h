#pragma once

#include "core/base/codec.h"
#include "core/base/total.h"
#include "core/structure/origins/work_origins.h"

namespace traceloom {

struct ModuleNode {
    std::uint32_t parent = 0;
    std::string name;
    Total forward; // of its own work, without that of the modules within
    Total backward;
};

auto fieldsOf(MaybeConst<ModuleNode> auto& it)
{
    return std::tuple(Field{1, it.parent}, Field{2, it.name}, Field{3, it.forward}, Field{4, it.backward});
}

// The modules of a model by the path that leads to them. Node 0 is the root, and a parent precedes its children.
class ModuleTree {
public:
    std::vector<ModuleNode> nodes = std::vector<ModuleNode>(1);

    std::uint32_t child(std::uint32_t parent, std::string_view name);
    // Adds the times of another tree's nodes.
    void add(std::span<const ModuleNode> others);

private:
    std::map<std::pair<std::uint32_t, std::string>, std::uint32_t> m_known;
};

// Places the calls of a rank's modules in a tree, by their class or their instance.
class ModulePlacer {
public:
    ModulePlacer(const Rank& rank, bool isByInstance) : m_rank(rank), m_origins(rank), m_isByInstance(isByInstance) {}

    ModuleTree tree;

    const WorkOrigins& origins() const { return m_origins; }
    std::uint32_t nodeOfCall(SliceId call);
    // The root if it has no module.
    std::uint32_t nodeOfWork(SliceId work) { return nodeOfCall(m_origins.moduleOf(work)); }

private:
    const Rank& m_rank;
    WorkOrigins m_origins;
    bool m_isByInstance;
    std::unordered_map<SliceId, std::uint32_t> m_nodesOfCalls;
};

// The same nodes, each with the times of those within it.
std::vector<ModuleNode> withInnerTimes(std::vector<ModuleNode> nodes);
// For each node, whether none above it has its name.
std::vector<bool> outermostOfTheirName(std::span<const ModuleNode> nodes);

} // namespace traceloom
