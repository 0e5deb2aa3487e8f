#include "core/analysis/model/module_tree.h"

namespace traceloom {

std::uint32_t ModuleTree::child(std::uint32_t parent, std::string_view name)
{
    const auto [entry, isNew] = m_known.try_emplace({parent, std::string(name)}, std::uint32_t(nodes.size()));
    if (isNew)
        nodes.push_back({parent, std::string(name)});
    return entry->second;
}

void ModuleTree::add(std::span<const ModuleNode> others)
{
    std::vector<std::uint32_t> places(others.size());
    for (std::size_t i = 0; i < others.size(); ++i) {
        places[i] = i > 0 ? child(places[others[i].parent], others[i].name) : 0;
        nodes[places[i]].forward += others[i].forward;
        nodes[places[i]].backward += others[i].backward;
    }
}

std::uint32_t ModulePlacer::nodeOfCall(SliceId call)
{
    std::vector<SliceId> missing;
    for (; call != noSlice && !m_nodesOfCalls.contains(call); call = m_origins.outerModuleOf(call))
        missing.push_back(call);
    std::uint32_t node = call != noSlice ? m_nodesOfCalls[call] : 0;
    for (auto own = missing.rbegin(); own != missing.rend(); ++own) {
        const std::string_view instance = m_rank.strings[m_rank.typeOf(*own).module];
        node = m_nodesOfCalls[*own] = tree.child(node, m_isByInstance ? instance : classOfModule(instance));
    }
    return node;
}

std::vector<ModuleNode> withInnerTimes(std::vector<ModuleNode> nodes)
{
    for (std::size_t i = nodes.size(); i-- > 1;) {
        nodes[nodes[i].parent].forward += nodes[i].forward;
        nodes[nodes[i].parent].backward += nodes[i].backward;
    }
    return nodes;
}

std::vector<bool> outermostOfTheirName(std::span<const ModuleNode> nodes)
{
    std::vector<std::vector<std::uint32_t>> children(nodes.size());
    for (std::uint32_t i = 1; i < nodes.size(); ++i)
        children[nodes[i].parent].push_back(i);
    std::vector<bool> isOutermost(nodes.size());
    std::unordered_map<std::string_view, int> openOfName;
    for (std::vector<std::uint32_t> path(nodes.empty() ? 0 : 1); !path.empty();) {
        if (std::vector<std::uint32_t>& waiting = children[path.back()]; !waiting.empty()) {
            path.push_back(waiting.back());
            waiting.pop_back();
            isOutermost[path.back()] = openOfName[nodes[path.back()].name]++ == 0;
        } else {
            --openOfName[nodes[path.back()].name];
            path.pop_back();
        }
    }
    return isOutermost;
}

} // namespace traceloom
