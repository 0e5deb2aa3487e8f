#include "core/analysis/findings/finding.h"
#include "core/analysis/ranks/collective_charts.h"
#include "core/analysis/registry.h"
#include "core/base/format.h"

#include <map>

namespace traceloom {
namespace {

const std::vector<std::string> findingKeys{"kind", "rank", "name", "peer", "shown_step"};
const Column kindColumn{"kind", "Kind", Unit::Text, wordsOfCode};
const Column savingColumn{"saving_us", "Saves up to", Unit::Time};
const Column messageColumn{"message", "Finding", Unit::Text};
const Column peerColumn{"peer", "Peer", Unit::Id, nullptr, true};
const Column shownStepColumn{"shown_step", "Shown step", Unit::Id, nullptr, true};
const Column culpritNameColumn{"name", "Name", Unit::Name, anyNameLabel, true};

// "Rank 7 came last at 3 of 8 collectives, where the others waited 8.7 ms in all. "
std::string whoCameLast(const Job& job, const Scope& scope)
{
    std::map<int, std::pair<Nanos, std::int64_t>> waits;
    std::int64_t count = 0;
    for (const Collective& collective : job.collectives->list) {
        if (collective.memberCount < 2 || !isInScope(job, collective, scope))
            continue;
        ++count;
        auto& [time, times] = waits[job.ranks[collective.last.rank].number];
        time += collective.wait;
        ++times;
    }
    if (waits.empty())
        return {};
    const auto& [rank, sum] = *std::ranges::max_element(waits, {}, [](const auto& entry) { return entry.second; });
    return rankTitle(rank) + " came last at " + formatCount(sum.second) + " of " + counted(count, "collective") + ", " +
           roughDuration(double(sum.first)) + " after the first in all. ";
}

// Why the traces cannot name a culprit, or cannot rule one out.
std::optional<std::string> doubtOf(const Job& job, const Scope& scope)
{
    if (!job.runs.empty())
        return "These traces are of several runs, so their ranks are not compared. Open one run's folder.";
    if (!job.collectives)
        return std::nullopt;
    const int worldSize = std::max(job.ranks.front().data->info.worldSize.value_or(0), int(job.ranks.size()));
    const std::string seen = "Only " + formatCount(std::ssize(job.ranks)) + " of " + formatCount(worldSize) +
                             " ranks " + (job.ranks.size() == 1 ? "has" : "have") +
                             " a trace, so the late one may be a rank that cannot be seen. Record every rank.";
    if (worldSize > std::ssize(job.ranks))
        return seen;
    if (worldSize == 1)
        return std::nullopt;
    const Blame blame = blameOf(job, {});
    if (std::ranges::all_of(blame.steps, [](const auto& steps) { return steps.size() < 2; }))
        return whoCameLast(job, scope) +
               (job.steps.empty() ? "Without steps, a slow rank cannot be told from chance. Mark three or more."
                                  : "One step cannot tell a slow rank from chance. Record three or more, with the "
                                    "profiler's schedule.");
    NumberSet lone;
    for (std::size_t rank = 0; rank < job.ranks.size(); ++rank) {
        if (std::ranges::count_if(blame.steps[rank], [](const RankStep& step) { return step.peerSet.has_value(); }) < 2)
            lone.insert(job.ranks[rank].number);
    }
    if (!lone.isEmpty())
        return whoCameLast(job, scope) + "No other rank does the same work as " +
               (lone.isSingle() ? "rank " : "ranks ") + lone.toString() +
               " in two whole steps, so a fault there may go unnoticed. Record more steps, or a run with two "
               "data-parallel replicas.";
    if (std::ranges::any_of(job.collectives->groups, &CollectiveGroup::mayHideRanks))
        return "The traces name no process groups and the ranks' calls do not end together, so the late rank may not "
               "be the one shown. PyTorch names them from version 2.2 on.";
    return std::nullopt;
}

std::vector<Row> culpritRows(std::vector<std::any>&, AnalysisContext& context)
{
    std::vector<Row> rows;
    for (const Finding& own : findCulprits(context.job, context.scope))
        rows.push_back({own.kind, cellOf(own.rank), cellOf(own.step), cellOf(own.name), cellOf(own.saving), own.message,
                        cellOf(own.peer), cellOf(own.shownStep)});
    if (const std::optional<std::string> doubt = doubtOf(context.job, context.scope))
        context.notes.push_back({Severity::Info, "undecided", *doubt});
    else if (rows.empty() && context.job.ranks.size() > 1 && !canJudgeLinks(context.job))
        context.notes.push_back({Severity::Info, "undecided", linksNotJudged});
    return rows;
}

std::vector<Row> findingRows(std::vector<std::any>&, AnalysisContext& context)
{
    std::vector<Finding> findings = findCulprits(context.job, context.scope);
    std::ranges::move(findJobWideLosses(context.job, context.scope, blameOf(context.job, context.scope)),
                      std::back_inserter(findings));
    std::ranges::stable_sort(findings, std::greater(), &Finding::saving);
    if (const std::optional<std::string> doubt = doubtOf(context.job, context.scope))
        findings.push_back({.kind = "undecided", .message = *doubt});
    std::vector<Row> rows;
    rows.reserve(findings.size());
    for (const Finding& own : findings)
        rows.push_back({own.kind, cellOf(own.rank), cellOf(own.saving), own.message, cellOf(own.name), cellOf(own.peer),
                        cellOf(own.shownStep)});
    return rows;
}

std::vector<Chart> findingCharts(const Table& table, const AnalysisContext& context)
{
    std::vector<Chart> charts = table.name == "culprits" ? excessHeatMap(context) : std::vector<Chart>();
    charts.insert(charts.begin(), statementsOf(table));
    return charts;
}

} // namespace

Statements statementsOf(const Table& findings)
{
    Statements chart;
    for (const Row& row : findings.rows) {
        const Cell& saving = row[findings.columnIndex("saving_us")];
        chart.lines.push_back({numberIn(saving) > 0 ? roughDuration(numberIn(saving)) : "?",
                               std::get<std::string>(row[findings.columnIndex("message")]),
                               !std::holds_alternative<std::monostate>(row[findings.columnIndex("rank")]),
                               filterOfRow(findings, row, findingKeys)});
    }
    return chart;
}

Analysis culpritsAnalysis()
{
    return {.name = "culprits",
            .title = "Culprits",
            .explanation = "The ranks that hold the others up, why, and what mending each would save.",
            .whenEmpty = "No rank stands out from its peers. A verdict takes two or more steps, from two or more ranks "
                         "that do the same work.",
            .columns = {kindColumn,
                        rankColumn,
                        {"step", "Step", Unit::Id},
                        culpritNameColumn,
                        savingColumn,
                        messageColumn,
                        peerColumn,
                        shownStepColumn},
            .parameters = {&alignClocks},
            .merge = culpritRows,
            .view = {.topic = Topic::Ranks,
                     .tab = "Culprits",
                     .howToRead = "Waiting is taken out, so a rank that is only late because of another is not named; "
                                  "a click shows it beside a peer.",
                     .keys = findingKeys,
                     .charts = findingCharts,
                     .slicesOf = slicesOfFinding,
                     .setsScope = true}};
}

Analysis findingsAnalysis()
{
    return {
        .name = "findings",
        .title = "Findings",
        .explanation = "The culprits and what slows the whole job, the largest saving first.",
        .whenEmpty = "Nothing was found that would save 2 % of a step.",
        .columns = {kindColumn, rankColumn, savingColumn, messageColumn, culpritNameColumn, peerColumn,
                    shownStepColumn},
        .parameters = {&alignClocks},
        .merge = findingRows,
        .view = {.topic = Topic::Ranks,
                 .tab = "Findings",
                 .howToRead =
                     "Each saving is an upper bound for one step, and they do not add up; a click shows the slices.",
                 .keys = findingKeys,
                 .charts = findingCharts,
                 .slicesOf = slicesOfFinding,
                 .setsScope = true}};
}

} // namespace traceloom
