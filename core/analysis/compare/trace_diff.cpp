#include "core/analysis/compare/trace_diff.h"

#include "core/analysis/engine/kept_answers.h"
#include "core/analysis/ranks/blame.h"
#include "core/analysis/registry.h"
#include "core/base/statistics.h"
#include "core/base/text.h"

#include <utility>

namespace traceloom {
namespace {

constexpr Parameter shortNames{"short_names", "Short names", Parameter::Kind::Flag, "false",
                               "Group GPU work by its name without template arguments"};
const std::vector<std::string> changeNames{"added", "deleted", "increased", "decreased", "unchanged"};

struct NameTotal {
    std::int64_t count = 0;
    Nanos time = 0;

    void operator+=(const NameTotal& other)
    {
        count += other.count;
        time += other.time;
    }
};
auto fieldsOf(MaybeConst<NameTotal> auto& it)
{
    return std::tie(it.count, it.time);
}

using DeviceName = std::pair<std::string, std::string>;
using NameTotals = std::map<DeviceName, NameTotal>;
using NameChanges = std::map<DeviceName, std::array<NameTotal, 2>>; // the control's and the test's

std::optional<DeviceName> comparedNameOf(const SliceType& type, std::string_view name, bool shortens)
{
    if (type.role == Role::Work)
        return DeviceName("gpu", shortens ? shortName(name) : std::string(name));
    return isHostSlice(type.role) ? std::optional(DeviceName("cpu", name)) : std::nullopt;
}

struct RunTotals {
    int rank = 0;
    NameTotals totals;
};

NameTotals fullNameTotalsOf(const ScopedRank& scoped)
{
    if (auto kept = keptWholeAnswer<NameTotals>(scoped, "trace_diff"))
        return std::move(*kept);
    const Rank& rank = scoped.rank();
    std::vector<NameTotal> byType(rank.types.size());
    scoped.forEachSlice([&](SliceId slice, TimeRange range) { byType[rank.type[slice]] += {1, range.length()}; });
    NameTotals totals;
    for (TypeId id = 0; id < byType.size(); ++id) {
        if (const auto name = comparedNameOf(rank.types[id], rank.strings[rank.types[id].name], false);
            name && byType[id].count > 0)
            totals[*name] += byType[id];
    }
    return totals;
}

RunTotals runTotalsOf(const ScopedRank& scoped, const Parameters& parameters)
{
    RunTotals run{scoped.number(), fullNameTotalsOf(scoped)};
    if (parameters.flag(shortNames)) {
        for (const auto& [name, total] : std::exchange(run.totals, {}))
            run.totals[{name.first, name.first == "gpu" ? shortName(name.second) : name.second}] += total;
    }
    return run;
}

NameChanges changesBetweenRuns(const std::vector<std::any>& parts, const Job& job)
{
    NameChanges changes;
    for (const std::any& part : job.comparison ? std::span(parts) : std::span<const std::any>()) {
        const auto& run = std::any_cast<const RunTotals&>(part);
        for (const auto& [name, own] : run.totals)
            changes[name][run.rank >= comparedRankBase ? 1 : 0] += own;
    }
    return changes;
}

const std::string& changeOf(const std::array<NameTotal, 2>& totals)
{
    const auto& [control, test] = totals;
    return changeNames[control.count == 0           ? 0
                       : test.count == 0            ? 1
                       : test.count > control.count ? 2
                       : test.count < control.count ? 3
                                                    : 4];
}

std::vector<Row> changeRows(const NameChanges& changes)
{
    std::vector<Row> rows;
    for (const auto& [name, totals] : changes) {
        const auto& [control, test] = totals;
        const char* verdict = control.count == 0         ? "added"
                              : test.count == 0          ? "removed"
                              : test.time > control.time ? "slower"
                              : test.time < control.time ? "faster"
                                                         : "same";
        rows.push_back({name.first, name.second, control.count, control.time, test.count, test.time,
                        test.count - control.count, test.time - control.time, verdict});
    }
    std::stable_sort(rows.begin(), rows.end(),
                     [](const Row& a, const Row& b) { return std::abs(numberIn(a[7])) > std::abs(numberIn(b[7])); });
    return rows;
}

std::vector<Row> changeCountRows(std::vector<std::any>& parts, AnalysisContext& context)
{
    if (!context.job.comparison)
        return {};
    std::map<DeviceName, std::int64_t> counts;
    for (const auto& [name, totals] : changesBetweenRuns(parts, context.job))
        ++counts[{name.first, changeOf(totals)}];
    std::vector<Row> rows;
    for (const char* device : {"cpu", "gpu"}) {
        for (const std::string& change : changeNames)
            rows.push_back({device, change, counts[{device, change}]});
    }
    return rows;
}

std::vector<Row> peerChangeRows(std::vector<std::any>&, AnalysisContext& context)
{
    const PeerChoice choice = choosePeers(context.job, context.scope, comparedRankIn(context.parameters));
    if (choice.peers.empty())
        return {};
    std::vector<const JobRank*> ranks = choice.peers;
    ranks.push_back(choice.rank);
    std::vector<RunTotals> runs = mapRanks(ranks, context.scope, context.execution, [&](const ScopedRank& scoped) {
        return runTotalsOf(scoped, context.parameters);
    });
    if (runs.size() < 2 || runs.back().rank != choice.rank->number)
        return {};
    NameChanges changes;
    for (const RunTotals& run : runs) {
        for (const auto& entry : run.totals)
            changes.try_emplace(entry.first);
    }
    for (auto& [name, totals] : changes) {
        std::vector<std::int64_t> counts;
        std::vector<Nanos> times;
        for (RunTotals& peer : std::span(runs).first(runs.size() - 1)) {
            counts.push_back(peer.totals[name].count);
            times.push_back(peer.totals[name].time);
        }
        totals = {{{medianOf(std::move(counts)), medianOf(std::move(times))}, runs.back().totals[name]}};
    }
    std::erase_if(changes, [](const auto& entry) { return entry.second[0].count == 0 && entry.second[1].count == 0; });
    std::vector<Row> rows = changeRows(changes);
    for (Row& row : rows)
        row.emplace_back(choice.rank->number);
    return rows;
}

std::vector<Chart> changeCharts(const Table& table, const AnalysisContext&)
{
    const std::string whose =
        table.columns.back().name == "rank" ? rankTitle(int(numberIn(table.rows.front().back()))) + ": " : "";
    std::vector<Chart> charts;
    for (const std::string device : {"gpu", "cpu"}) {
        Bars chart{whose + (device == "gpu" ? "GPU work" : "Host slices"),
                   Unit::Time,
                   {{"More time", Swatch::Slower}, {"Less", Swatch::Faster}}};
        for (const Row& row : table.rows) {
            if (const double change = numberIn(row[7]);
                row[0] == Cell(device) && change != 0 && chart.bars.size() < mostRankedBars / 2)
                chart.bars.push_back({shownText(row[1], table.columns[1]),
                                      {std::max(change, 0.0), std::max(-change, 0.0)},
                                      {{"device", device}, {"name", row[1]}},
                                      numberText(change, Unit::TimeChange),
                                      printable(std::get<std::string>(row[1]))});
        }
        if (!chart.bars.empty())
            charts.emplace_back(std::move(chart));
    }
    return charts;
}

Matches slicesOfChange(const ScopedRank& scoped, const RowRequest& request)
{
    return slicesOfTypes(scoped, [&](const SliceType& type, std::string_view full) {
        const auto name = comparedNameOf(type, full, request.parameters.flag(shortNames));
        return name && request.filter.wants("device", name->first) && request.filter.wants("name", name->second) &&
               (request.names == nullptr || request.names->contains(name->second));
    });
}

std::set<std::string> namesThatChanged(const RowFilter& filter, const AnalysisContext& context)
{
    const std::vector<std::any> parts =
        mapRanks(drawnRanksIn(context.scope, context.job), context.scope, context.execution,
                 [&](const ScopedRank& scoped) { return std::any(runTotalsOf(scoped, context.parameters)); });
    std::set<std::string> names;
    for (const auto& [name, totals] : changesBetweenRuns(parts, context.job)) {
        if (filter.wants("device", name.first) && filter.wants("change", changeOf(totals)))
            names.insert(name.second);
    }
    return names;
}

std::string deviceLabel(std::string_view device)
{
    return device == "gpu" ? "GPU" : "CPU";
}

std::vector<Column> changeColumns(const std::string& control, const std::string& test)
{
    return {{"device", "On", Unit::Text, deviceLabel},
            {"name", "Name", Unit::Name, anyNameLabel},
            {"control_count", control + " calls", Unit::Count},
            {"control_us", control, Unit::Time},
            {"test_count", test + " calls", Unit::Count},
            {"test_us", test, Unit::Time},
            {"diff_count", "More calls", Unit::Count, nullptr, true},
            {"diff_us", "Change", Unit::TimeChange},
            {"change", "It is"}};
}

} // namespace

std::optional<int> comparedRankIn(const Parameters& parameters)
{
    return parameters.text(comparedRank).empty() ? std::nullopt : std::optional(int(parameters.count(comparedRank)));
}

Analysis traceDiffAnalysis()
{
    return {.name = "trace_diff",
            .title = "Changes between two runs",
            .explanation = "The kernels and operators that another run added, removed, slowed down or sped up.",
            .whenEmpty = noSecondRun,
            .columns = changeColumns("Control", "Test"),
            .parameters = {&shortNames},
            .ofRank = runTotalsOf,
            .merge = [](std::vector<std::any>& parts,
                        AnalysisContext& context) { return changeRows(changesBetweenRuns(parts, context.job)); },
            .comparesRuns = true,
            .keep = [](const ScopedRank& whole,
                       RankSummary& summary) { keepAnswer(summary, "trace_diff", fullNameTotalsOf(whole)); },
            .view = {.topic = Topic::Comparison,
                     .tab = "Changes",
                     .howToRead =
                         "The test run less the control, summed over the scope, so choose equally many steps of both.",
                     .keys = {"device", "name"},
                     .charts = changeCharts,
                     .slicesOf = slicesOfChange}};
}

Analysis traceDiffSummaryAnalysis()
{
    return {
        .name = "trace_diff_summary",
        .title = "Changed names",
        .explanation = "How many names another run added, deleted, or calls more or less often.",
        .whenEmpty = noSecondRun,
        .columns = {{"device", "On", Unit::Text, deviceLabel},
                    {"change", "By count", Unit::Text, wordsOfCode},
                    {"names", "Names", Unit::Count}},
        .parameters = {&shortNames},
        .ofRank = runTotalsOf,
        .merge = changeCountRows,
        .comparesRuns = true,
        .view = {.topic = Topic::Comparison,
                 .tab = "Names",
                 .howToRead =
                     "Many added and deleted kernels mean another compiler, library or GPU, not only other timings.",
                 .keys = {"device", "change"},
                 .charts = barCharts({{.title = "Names",
                                       .by = {"device"},
                                       .values = {"names"},
                                       .stack = "change",
                                       .stackOrder = changeNames,
                                       .swatches = {Swatch::Slower, Swatch::Faster, Swatch::Annotation, Swatch::Counter,
                                                    Swatch::Idle}}}),
                 .slicesOf = slicesOfChange,
                 .namesOf = namesThatChanged}};
}

Analysis peerDiffAnalysis()
{
    std::vector<Column> columns = changeColumns("Peers'", "Own");
    columns.push_back(rankColumn);
    return {
        .name = "peer_diff",
        .title = "A rank against its peers",
        .explanation = "One rank's kernels and operators against the median of the ranks that do the same work.",
        .whenEmpty = noPeers,
        .columns = std::move(columns),
        .parameters = {&comparedRank, &shortNames},
        .merge = peerChangeRows,
        .view = {.topic = Topic::Ranks,
                 .tab = "Against peers",
                 .howToRead =
                     "A slow rank has more of its own work and less communication, since it is the others that wait.",
                 .keys = {"device", "name"},
                 .charts = changeCharts,
                 .slicesOf = slicesOfChange}};
}

} // namespace traceloom
