#include "core/analysis/engine/declare.h"
#include "core/analysis/model/module_tree.h"
#include "core/base/format.h"
#include "core/base/text.h"

#include <numeric>

namespace traceloom {
namespace {

constexpr Parameter byInstance{"by_instance",
                               "Each instance",
                               Parameter::Kind::Flag,
                               "false",
                               "List each instance of a module class separately, to see which layer costs most",
                               {},
                               true};
constexpr std::size_t mostModulesInTree = 48;
constexpr char pathSeparator = '\n';

struct RankModules {
    std::vector<ModuleNode> nodes; // none if no work has a module
    std::map<std::string, std::int64_t> instanceCounts;
};

auto fieldsOf(MaybeConst<RankModules> auto& it)
{
    return std::tuple(Field{1, it.nodes}, Field{2, it.instanceCounts});
}

struct ModuleRow {
    int rank = 0;
    std::string module;
    std::int64_t instances = 0;
    Total forward, backward;
    bool isInstance = false;
};

RankModules modulesOf(const ScopedRank& scoped, bool isByInstance)
{
    const Rank& rank = scoped.rank();
    if (!rank.hasTypeWith(Trait::Module))
        return {};
    ModulePlacer placer(rank, isByInstance);
    // The host runs ahead, so a scope may hold a module's work and not its call.
    std::set<SliceId> calls;
    scoped.forEachWork([&](SliceId work, TimeRange range) {
        const SliceId innermost = placer.origins().moduleOf(work);
        const std::uint32_t place = placer.nodeOfCall(innermost);
        ModuleNode& node = placer.tree.nodes[place];
        (placer.origins().passOf(work) == ModelPass::Backward ? node.backward : node.forward) += range.length();
        for (SliceId call = innermost; call != noSlice && calls.insert(call).second;)
            call = placer.origins().outerModuleOf(call);
    });
    if (calls.empty())
        return {};
    std::set<std::string_view> instances;
    for (const SliceId call : calls)
        instances.insert(rank.strings[rank.typeOf(call).module]);
    for (const SliceId call : slicesOfTypes(
             scoped, [](const SliceType&type, auto) { return type.has(Trait::Module) && isHostSlice(type.role); }))
        instances.insert(rank.strings[rank.typeOf(call).module]);
    RankModules modules{std::move(placer.tree.nodes)};
    for (const std::string_view instance : instances)
        ++modules.instanceCounts[std::string(isByInstance ? instance : classOfModule(instance))];
    return modules;
}

const Partial<RankModules> modulesPartial{.key = "modules",
                                          .ofSlices = [](const ScopedRank& scoped) { return modulesOf(scoped, false); },
                                          .isSound =
                                              [](const RankModules& modules) {
                                                  for (std::size_t i = 1; i < modules.nodes.size(); ++i) {
                                                      if (modules.nodes[i].parent >= i)
                                                          return false;
                                                  }
                                                  return true;
                                              }};

RankModules modulesOfRank(const ScopedRank& scoped, const Parameters& parameters)
{
    return parameters.flag(byInstance) ? modulesOf(scoped, true) : modulesPartial(scoped);
}

// No module has more time than the one around it, so the largest ones are a tree again.
Tree treeChartOf(const std::vector<ModuleNode>& ownTimes, bool hasSeveralRanks)
{
    const std::vector<ModuleNode> nodes = withInnerTimes(ownTimes);
    const auto timeOf = [](const ModuleNode& node) { return node.forward + node.backward; };
    std::vector<std::uint32_t> order(nodes.size() - 1);
    std::iota(order.begin(), order.end(), 1);
    order = largestFirst(std::move(order), [&](std::uint32_t node) { return timeOf(nodes[node]); });
    Tree chart{
        hasSeveralRanks ? "GPU time, all ranks" : "GPU time",
        {{"Forward", Swatch::Forward, {{"pass", "forward"}}}, {"Backward", Swatch::Backward, {{"pass", "backward"}}}}};
    if (order.size() > mostModulesInTree) {
        chart.title += ": the " + std::to_string(mostModulesInTree) + " largest of " + formatCount(std::ssize(order));
        order.resize(mostModulesInTree);
    }
    const auto branchOf = [&](const ModuleNode& node, int depth, const std::string& label, RowFilter filter) {
        return Branch{depth,
                      {label,
                       {double(node.forward), double(node.backward)},
                       std::move(filter),
                       formatDuration(double(timeOf(node))) + " · " +
                           formatPercent(percentOf(timeOf(node), timeOf(nodes.front())).value_or(0))}};
    };
    const std::function<void(std::uint32_t, int, const std::string&)> addChildren = [&](std::uint32_t parent, int depth,
                                                                                        const std::string& path) {
        for (const std::uint32_t node : order) {
            if (nodes[node].parent != parent)
                continue;
            const std::string name = printable(nodes[node].name);
            const std::string own = path + name + pathSeparator;
            chart.branches.push_back(branchOf(nodes[node], depth, name, {{"module", nodes[node].name}, {"path", own}}));
            addChildren(node, depth + 1, own);
        }
    };
    addChildren(0, 0, {});
    // Without a bar, since the pass of much of it is not known.
    if (timeOf(ownTimes.front()) > 0) {
        chart.branches.push_back(branchOf(ownTimes.front(), 0, "(no module)", {{"module", ""}, {"path", ""}}));
        chart.branches.back().bar.values = {0, 0};
    }
    if (nodes.front().backward == 0) {
        chart.series.pop_back();
        for (Branch& branch : chart.branches)
            branch.bar.values.pop_back();
    }
    return chart;
}

std::vector<ModuleRow> moduleRows(const Parts<RankModules>& parts, AnalysisContext& context)
{
    std::vector<ModuleRow> rows;
    ModuleTree all;
    for (const auto& [rank, modules] : parts) {
        std::map<std::string, ModuleRow> byName;
        for (const auto& [name, count] : modules.instanceCounts)
            byName[name] = {rank.number, name, count, 0, 0, context.parameters.flag(byInstance)};
        const std::vector<ModuleNode> nodes = withInnerTimes(modules.nodes);
        const std::vector<bool> isOutermost = outermostOfTheirName(nodes);
        for (std::size_t i = 1; i < nodes.size(); ++i) {
            if (const auto row = byName.find(nodes[i].name); isOutermost[i] && row != byName.end()) {
                row->second.forward += nodes[i].forward;
                row->second.backward += nodes[i].backward;
            }
        }
        const auto timeOf = [](const ModuleRow& row) { return row.forward + row.backward; };
        std::ranges::move(largestFirst(rowsIn(std::move(byName)), timeOf), std::back_inserter(rows));
        all.add(modules.nodes);
    }
    if (!rows.empty())
        context.charts.emplace_back(treeChartOf(all.nodes, rows.front().rank != rows.back().rank));
    return rows;
}

// By node, whether it is one that the filter names or lies within one.
std::vector<bool> wantedNodes(const std::vector<ModuleNode>& nodes, const RowFilter& filter)
{
    const std::optional<std::string_view> path = filter.text("path");
    std::vector<bool> isWanted(nodes.size());
    isWanted.front() = path == "";
    std::vector<std::optional<std::string_view>> restOfPath(nodes.size());
    restOfPath.front() = path;
    for (std::size_t i = 1; i < nodes.size() && path != ""; ++i) {
        const std::string step = printable(nodes[i].name) + pathSeparator;
        if (const std::optional<std::string_view> rest = restOfPath[nodes[i].parent]; rest && rest->starts_with(step))
            restOfPath[i] = rest->substr(step.size());
        isWanted[i] = isWanted[nodes[i].parent] || (path ? restOfPath[i] == "" : filter.wants("module", nodes[i].name));
    }
    return isWanted;
}

Matches workOfModules(const ScopedRank& scoped, const RowRequest& request)
{
    ModulePlacer placer(scoped.rank(), request.parameters.flag(byInstance));
    std::vector<std::pair<SliceId, std::uint32_t>> placed;
    scoped.forEachWork([&](SliceId work, TimeRange) {
        if (request.filter.wants("pass", placer.origins().passOf(work) == ModelPass::Backward ? "backward" : "forward"))
            placed.emplace_back(work, placer.nodeOfWork(work));
    });
    const std::vector<bool> isWanted = wantedNodes(placer.tree.nodes, request.filter);
    Matches found;
    for (const auto& [work, node] : placed) {
        if (isWanted[node])
            found.slices.push_back(work);
    }
    return found;
}

bool isModuleLit(const ModuleRow& row, const LitSlices& lit)
{
    const auto namesOf = [&](const RankHighlight& own) {
        ModulePlacer placer(*own.place.data, row.isInstance);
        for (const SliceId work : own.place.data->work) {
            if (own.isLit(work))
                placer.nodeOfWork(work);
        }
        std::set<std::string> names;
        for (const ModuleNode& node : placer.tree.nodes)
            names.insert(node.name);
        return names;
    };
    return lit.hasKey(row.rank, row.module, namesOf);
}

} // namespace

Analysis moduleBreakdownAnalysis()
{
    using R = ModuleRow;
    return AnalysisOf<R>{.about = {"module_breakdown",
                                   "Modules",
                                   "Forward and backward GPU time of each part of the model.",
                                   {"No GPU work in this scope was launched within a module.", Recording::Modules}},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::module, "module", "Module", Unit::Name},
                                     {&R::instances, "instances", "Instances", Unit::Count},
                                     {&R::forward, "forward_us", "Forward", Unit::Time},
                                     {&R::backward, "backward_us", "Backward", Unit::Time}},
                         .parameters = {&byInstance},
                         .rows = merged(modulesOfRank, moduleRows),
                         .stored = {modulesPartial},
                         .page = {Topic::Model, "Modules", "A module's time includes that of the modules within it."},
                         .keys = {&R::rank, &R::module},
                         .slicesOf = workOfModules,
                         .isLit = isModuleLit};
}

} // namespace traceloom
