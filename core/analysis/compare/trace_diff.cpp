#include "core/analysis/compare/trace_diff.h"

#include "core/analysis/compare/change_words.h"
#include "core/analysis/engine/declare.h"
#include "core/analysis/findings/verdict.h"
#include "core/analysis/ranks/blame.h"
#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/model/names/labels.h"
#include <utility>

namespace traceloom {
namespace {

constexpr Parameter shortNames{"short_names", "Short names", Parameter::Kind::Flag, "false",
                               "Group GPU work by its name without template arguments"};
const std::vector<std::string> changeNames{"added", "deleted", "increased", "decreased", "unchanged"};

constexpr Absence noSecondRun{"There is no second run. Choose one with File > Compare With, or with --against."};

struct CallSum {
    std::int64_t count = 0;
    Total time;
};

using DeviceName = std::pair<std::string, std::string>;
using CallSums = std::map<DeviceName, CallSum>;
using NameChanges = std::map<DeviceName, std::array<CallSum, 2>>; // the control's and the test's

struct ChangeRow {
    std::string device, name;
    std::int64_t controlCount = 0, testCount = 0, moreCalls = 0;
    Total control, test, change;
    std::string verdict;
    std::optional<int> rank; // that is compared with its peers
};

struct ChangeCountRow {
    std::string device, change;
    std::int64_t names = 0;
};

std::optional<DeviceName> comparedNameOf(const SliceType& type, std::string_view name, bool shortens)
{
    if (type.role == Role::Work)
        return DeviceName("gpu", shortens ? shortName(name) : std::string(name));
    return isHostSlice(type.role) ? std::optional(DeviceName("cpu", name)) : std::nullopt;
}

std::vector<NameTotal> nameTotalsOf(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    std::vector<CallSum> byType(rank.types.size());
    scoped.forEachSlice([&](SliceId slice, TimeRange range) {
        CallSum& sum = byType[rank.type[slice]];
        ++sum.count;
        sum.time += range.length();
    });
    std::vector<NameTotal> totals;
    for (TypeId id = 0; id < byType.size(); ++id) {
        if (const auto name = comparedNameOf(rank.types[id], rank.strings[rank.types[id].name], false);
            name && byType[id].count > 0)
            totals.push_back({name->first, name->second, byType[id].count, byType[id].time});
    }
    return totals;
}

CallSums callSumsOf(const ScopedRank& scoped, const Parameters& parameters)
{
    const bool shortens = parameters.flag(shortNames);
    CallSums sums;
    for (const NameTotal& own : nameTotalsPartial(scoped)) {
        CallSum& sum = sums[{own.device, shortens && own.device == "gpu" ? shortName(own.name) : own.name}];
        sum = {sum.count + own.count, sum.time + own.time};
    }
    return sums;
}

void addRank(NameChanges& changes, int rank, const CallSums& sums)
{
    for (const auto& [name, own] : sums) {
        CallSum& sum = changes[name][rank >= comparedRankBase ? 1 : 0];
        sum = {sum.count + own.count, sum.time + own.time};
    }
}

NameChanges changesBetweenRuns(const Parts<CallSums>& parts, const Job& job)
{
    NameChanges changes;
    for (const auto& [rank, sums] : parts) {
        if (job.comparison)
            addRank(changes, rank.number, sums);
    }
    return changes;
}

const std::string& changeOf(const std::array<CallSum, 2>& totals)
{
    const auto& [control, test] = totals;
    return changeNames[control.count == 0           ? 0
                       : test.count == 0            ? 1
                       : test.count > control.count ? 2
                       : test.count < control.count ? 3
                                                    : 4];
}

std::vector<ChangeRow> changeRows(const NameChanges& changes, std::optional<int> rank)
{
    std::vector<ChangeRow> rows;
    for (const auto& [name, totals] : changes) {
        const auto& [control, test] = totals;
        const std::string verdict =
            changeWord({double(control.count), double(control.time)}, {double(test.count), double(test.time)});
        rows.push_back({name.first, name.second, control.count, test.count, test.count - control.count, control.time,
                        test.time, test.time - control.time, verdict, rank});
    }
    return largestFirst(std::move(rows),
                        [](const ChangeRow& row) { return std::max(row.change, Total() - row.change); });
}

std::vector<ChangeRow> runChangeRows(const Parts<CallSums>& parts, AnalysisContext& context)
{
    return changeRows(changesBetweenRuns(parts, context.job), std::nullopt);
}

std::vector<ChangeCountRow> changeCountRows(const Parts<CallSums>& parts, AnalysisContext& context)
{
    if (!context.job.comparison)
        return {};
    std::map<DeviceName, std::int64_t> counts;
    for (const auto& [name, totals] : changesBetweenRuns(parts, context.job))
        ++counts[{name.first, changeOf(totals)}];
    std::vector<ChangeCountRow> rows;
    for (const char* device : {"cpu", "gpu"}) {
        for (const std::string& change : changeNames)
            rows.push_back({device, change, counts[{device, change}]});
    }
    return rows;
}

// The rank itself comes last.
std::vector<const JobRank*> peersAndRank(const AnalysisContext& context)
{
    PeerChoice choice = choosePeers(context.job, context.scope, comparedRankIn(context.parameters), context.execution);
    if (!choice.peers.empty())
        choice.peers.push_back(choice.rank);
    return choice.peers;
}

// An address differs from rank to rank. A name that has no such twin stays as it was recorded.
void mergeLikeNames(const Parts<CallSums>& parts)
{
    std::map<std::string, std::string> stableNames;
    std::map<std::string, int> twinCounts;
    for (const auto& [rank, sums] : parts) {
        for (const auto& entry : sums) {
            if (const auto [own, isNew] = stableNames.try_emplace(entry.first.second); isNew)
                ++twinCounts[own->second = stableName(own->first)];
        }
    }
    for (const auto& [rank, sums] : parts) {
        for (const auto& [name, own] : std::exchange(sums, {})) {
            const std::string& stable = stableNames[name.second];
            CallSum& sum = sums[{name.first, twinCounts[stable] > 1 ? stable : name.second}];
            sum = {sum.count + own.count, sum.time + own.time};
        }
    }
}

std::vector<ChangeRow> peerChangeRows(const Parts<CallSums>& sums, AnalysisContext& context)
{
    if (!sums.empty() && !comparedRankIn(context.parameters))
        noteCulprits(context);
    if (sums.size() < 2 || &sums.back().rank != peersAndRank(context).back())
        return {};
    NameChanges changes;
    mergeLikeNames(sums);
    for (const auto& [rank, own] : sums) {
        for (const auto& entry : own)
            changes.try_emplace(entry.first);
    }
    for (auto& [name, totals] : changes) {
        std::vector<std::int64_t> counts;
        std::vector<Total> times;
        for (const auto& [rank, peer] : std::span(sums).first(sums.size() - 1)) {
            counts.push_back(peer[name].count);
            times.push_back(peer[name].time);
        }
        totals = {{{medianOf(std::move(counts)), medianOf(std::move(times))}, sums.back().part[name]}};
    }
    std::erase_if(changes, [](const auto& entry) { return entry.second[0].count == 0 && entry.second[1].count == 0; });
    return changeRows(changes, sums.back().rank.number);
}

std::vector<Chart> changeCharts(const Rows<ChangeRow>& rows, const AnalysisContext&)
{
    const std::string whose = rows.front().rank ? rankTitle(*rows.front().rank) + ": " : "";
    std::vector<Chart> charts;
    for (const std::string device : {"gpu", "cpu"}) {
        Bars chart{whose + (device == "gpu" ? "GPU work" : "CPU slices"),
                   Unit::Time,
                   {{"More time", Swatch::Slower}, {"Less time", Swatch::Faster}}};
        for (const ChangeRow& row : rows) {
            if (const auto change = double(row.change);
                row.device == device && change != 0 && chart.bars.size() < mostRankedBars / 2)
                chart.bars.push_back({printable(anyNameLabel(row.name)),
                                      {std::max(change, 0.0), std::max(-change, 0.0)},
                                      {{"device", device}, {"name", row.name}},
                                      numberText(change, Unit::TimeChange),
                                      printable(row.name)});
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
        return name && request.filter.wants("device", name->first) &&
               (request.filter.wants("name", name->second) || request.filter.wants("name", stableName(name->second))) &&
               (request.names == nullptr || request.names->contains(name->second));
    });
}

std::set<std::string> namesThatChanged(const RowFilter& filter, const AnalysisContext& context)
{
    NameChanges changes;
    const auto sumsOf = [&](const ScopedRank& scoped) {
        return std::pair(scoped.number(), callSumsOf(scoped, context.parameters));
    };
    for (const auto& [rank, sums] :
         mapRanks(drawnRanksIn(context.scope, context.job), context.scope, context.execution, sumsOf)) {
        if (context.job.comparison)
            addRank(changes, rank, sums);
    }
    std::set<std::string> names;
    for (const auto& [name, totals] : changes) {
        if (filter.wants("device", name.first) && filter.wants("change", changeOf(totals)))
            names.insert(name.second);
    }
    return names;
}

std::string deviceLabel(std::string_view device)
{
    return device == "gpu" ? "GPU" : "CPU";
}

// What the tables of two runs and of a rank and its peers share.
Analysis withChangeColumns(Analysis analysis, const std::string& control, const std::string& test)
{
    using R = ChangeRow;
    const std::initializer_list<ColumnOf<R>> columns{
        {&R::device, "device", "On", Unit::Text, deviceLabel},
        {&R::name, "name", "Name", Unit::Name, anyNameLabel},
        {&R::controlCount, "control_count", control + " calls", Unit::Count},
        {&R::control, "control_us", control, Unit::Time},
        {&R::testCount, "test_count", test + " calls", Unit::Count},
        {&R::test, "test_us", test, Unit::Time},
        {&R::moreCalls, "diff_count", "More calls", Unit::Count, nullptr, true},
        {&R::change, "diff_us", "Change", Unit::TimeChange},
        {&R::verdict, "change", "Mainly"}};
    analysis.columns.insert(analysis.columns.begin(), columns.begin(), columns.end());
    analysis.keys = {"device", "name"};
    return analysis;
}

} // namespace

const Partial<std::vector<NameTotal>> nameTotalsPartial{.key = "name_totals", .ofSlices = nameTotalsOf};

std::optional<int> comparedRankIn(const Parameters& parameters)
{
    return parameters.text(comparedRank).empty() ? std::nullopt : std::optional(int(parameters.count(comparedRank)));
}

Analysis traceDiffAnalysis()
{
    using R = ChangeRow;
    Analysis analysis = AnalysisOf<R>{
        .about = {"trace_diff", "Changes between two runs",
                  "The kernels and operators that another run added, removed, slowed down or sped up.", noSecondRun},
        .parameters = {&shortNames},
        .rows = merged(callSumsOf, runChangeRows),
        .stored = {nameTotalsPartial},
        .comparesRuns = true,
        .page = {Topic::Comparison, "Changes",
                 "Test run minus control run, summed over the scope, so choose the same number of steps in both."},
        .charts = changeCharts,
        .slicesOf = slicesOfChange,
        .isLit = hasLitName};
    return withChangeColumns(std::move(analysis), "Control", "Test");
}

Analysis traceDiffSummaryAnalysis()
{
    using R = ChangeCountRow;
    return AnalysisOf<R>{
        .about = {"trace_diff_summary", "Changed names",
                  "How many kernel and operator names another run added, deleted, or calls more or less often.",
                  noSecondRun},
        .columns = {{&R::device, "device", "On", Unit::Text, deviceLabel},
                    {&R::change, "change", "By count", Unit::Text, wordsOfCode},
                    {&R::names, "names", "Names", Unit::Count}},
        .parameters = {&shortNames},
        .rows = merged(callSumsOf, changeCountRows),
        .stored = {nameTotalsPartial},
        .comparesRuns = true,
        .page = {Topic::Comparison, "Names",
                 "Many added and deleted kernels point to a different compiler, library or GPU, not just different "
                 "timings."},
        .keys = {&R::device, &R::change},
        .bars = {{"Names",
                  {&R::device},
                  &R::names,
                  {Swatch::Slower, Swatch::Faster, Swatch::Annotation, Swatch::Counter, Swatch::Idle},
                  &R::change,
                  changeNames}},
        .slicesOf = slicesOfChange,
        .namesOf = namesThatChanged};
}

Analysis peerDiffAnalysis()
{
    using R = ChangeRow;
    Analysis analysis = AnalysisOf<R>{
        .about = {"peer_diff",
                  "A rank against its peers",
                  "One rank's kernels and operators against the median of the ranks that do the same work.",
                  {"That rank has no peers: no other rank with a trace does the same work in these steps."}},
        .columns = {{&R::rank, rankColumn}},
        .parameters = {&comparedRank, &shortNames},
        .rows = merged(callSumsOf, peerChangeRows),
        .stored = {nameTotalsPartial},
        .ranksOf = peersAndRank,
        .page =
            {Topic::Ranks, "Against peers",
             "A straggler shows more compute time and less communication time, since the other ranks do the waiting."},
        .charts = changeCharts,
        .slicesOf = slicesOfChange,
        .isLit = hasLitName};
    return withChangeColumns(std::move(analysis), "Peers'", "Own");
}

} // namespace traceloom
