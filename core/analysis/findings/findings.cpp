#include "core/analysis/engine/declare.h"
#include "core/analysis/findings/finding.h"
#include "core/analysis/ranks/collective_charts.h"
#include "core/base/format.h"

#include <map>

namespace traceloom {
namespace {

const Column kindColumn{"kind", "Kind", Unit::Text, wordsOfCode};
const Column savingColumn{"saving_us", "Saves up to", Unit::Time};
const Column messageColumn{"message", "Finding", Unit::Text};
const Column peerColumn{"peer", "Peer", Unit::Id, nullptr, true};
const Column shownStepColumn{"shown_step", "Shown step", Unit::Id, nullptr, true};
const Column culpritNameColumn{"name", "Name", Unit::Name, anyNameLabel, true};

// "Rank 7 came last at 3 of 8 collectives, where the others waited 8.7 ms in all. "
std::string whoCameLast(const Job& job, const Scope& scope)
{
    std::map<int, std::pair<Total, std::int64_t>> waits;
    std::int64_t count = 0;
    for (const Collective& collective : job.collectives->list) {
        if (collective.memberCount < 2 || collective.awaitsProfiler || !isInScope(job, collective, scope))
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
        return "These traces are of several runs, so their ranks are not compared. Open one run.";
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
               (job.steps.empty()
                    ? "Without steps, a slow rank cannot be told from chance. Mark three or more, or name a slice that "
                      "comes once in each with the setting step_marker."
                    : withAdvice({"One step cannot tell a slow rank from chance.", Recording::SeveralSteps}, job));
    NumberSet lone;
    for (std::size_t rank = 0; rank < job.ranks.size(); ++rank) {
        const auto isSound = [](const RankStep& step) { return !step.step->isDoubtful; };
        if (blame.steps[rank].size() >= 2 && std::ranges::count_if(blame.steps[rank], isSound) < 2)
            return whoCameLast(job, scope) + "The record of rank " + std::to_string(job.ranks[rank].number) +
                   "'s GPU cannot be trusted in its steps, as a warning says, so a fault there may go unnoticed.";
        if (std::ranges::count_if(blame.steps[rank], [](const RankStep& step) { return step.peerSet.has_value(); }) < 2)
            lone.insert(job.ranks[rank].number);
    }
    if (!lone.isEmpty())
        return whoCameLast(job, scope) + "No other rank does the same work as " +
               (lone.isSingle() ? "rank " : "ranks ") + lone.toString() +
               " in two whole steps, so a fault there may go unnoticed. Record more steps, or a run with two "
               "data-parallel replicas.";
    if (std::ranges::any_of(job.collectives->groups, &CollectiveGroup::mayHideRanks))
        return withAdvice({"The traces name no process groups and the ranks' calls do not end together, so the late "
                           "rank may not be the one shown.",
                           Recording::ProcessGroups},
                          job);
    return std::nullopt;
}

void noteFilesToFetch(const std::vector<Finding>& findings, AnalysisContext& context)
{
    constexpr std::size_t mostFiles = 6;
    std::vector<std::string> files;
    for (const Finding& finding : findings) {
        for (const std::optional<int> number : {finding.rank, finding.peer}) {
            if (const JobRank* rank = number ? context.job.findRank(*number) : nullptr)
                std::ranges::copy_if(absentFilesOf(*rank), std::back_inserter(files),
                                     [&](const std::string& file) { return std::ranges::count(files, file) == 0; });
        }
    }
    if (!files.empty())
        context.notes.push_back(
            {Severity::Info, "files-to-fetch",
             "To see this on the timeline, copy " + shortList(files, mostFiles) + " beside the index.",
             std::ssize(files)});
}

std::vector<Finding> culpritRows(AnalysisContext& context)
{
    std::vector<Finding> culprits = findCulprits(context.job, context.scope);
    if (const auto imbalance = std::ranges::find(culprits, "imbalance", &Finding::kind); imbalance != culprits.end()) {
        context.notes.push_back({Severity::Info, "imbalance", imbalance->message});
        culprits.erase(imbalance);
    }
    if (const std::optional<std::string> doubt = doubtOf(context.job, context.scope))
        context.notes.push_back({Severity::Info, "undecided", *doubt});
    else if (culprits.empty() && context.job.ranks.size() > 1 && !canJudgeLinks(context.job))
        context.notes.push_back({Severity::Info, "undecided", linksNotJudged});
    noteFilesToFetch(culprits, context);
    return culprits;
}

std::vector<Finding> findingRows(AnalysisContext& context)
{
    std::vector<Finding> findings = findCulprits(context.job, context.scope);
    std::ranges::move(findJobWideLosses(context.job, context.scope, blameOf(context.job, context.scope)),
                      std::back_inserter(findings));
    std::ranges::stable_sort(findings, std::greater(), &Finding::saving);
    if (const std::optional<std::string> doubt = doubtOf(context.job, context.scope))
        findings.push_back({.kind = "undecided", .message = *doubt});
    noteFilesToFetch(findings, context);
    return findings;
}

std::vector<Chart> culpritCharts(const Rows<Finding>& rows, const AnalysisContext& context)
{
    std::vector<Chart> charts = excessHeatMap(context);
    charts.insert(charts.begin(), statementsOf(rows));
    return charts;
}

} // namespace

Statements statementsOf(std::span<const Finding> findings)
{
    Statements chart;
    for (const Finding& own : findings) {
        chart.lines.push_back({own.saving > 0.0 ? roughDuration(*own.saving) : "?", own.message, own.rank.has_value(),
                               RowFilter{{"kind", own.kind},
                                         {"rank", cellOf(own.rank)},
                                         {"name", cellOf(own.name)},
                                         {"peer", cellOf(own.peer)},
                                         {"shown_step", cellOf(own.shownStep)}}});
    }
    return chart;
}

Analysis culpritsAnalysis()
{
    using R = Finding;
    return AnalysisOf<R>{.about = {"culprits",
                                   "Culprits",
                                   "The ranks that hold the others up, why, and what mending each would save.",
                                   {"No rank stands out from its peers. A verdict takes two or more steps, from two or "
                                    "more ranks that do the same work."}},
                         .columns = {{&R::kind, kindColumn},
                                     {&R::rank, rankColumn},
                                     {&R::step, "step", "Step", Unit::Id},
                                     {&R::name, culpritNameColumn},
                                     {&R::saving, savingColumn},
                                     {&R::message, messageColumn},
                                     {&R::peer, peerColumn},
                                     {&R::shownStep, shownStepColumn}},
                         .parameters = {&alignClocks},
                         .rows = ofJob(culpritRows),
                         .page = {Topic::Ranks, "Culprits",
                                  "Waiting is taken out, so a rank that is only late because of another is not named; "
                                  "a click shows it beside a peer."},
                         .keys = {&R::kind, &R::rank, &R::name, &R::peer, &R::shownStep},
                         .charts = culpritCharts,
                         .slicesOf = slicesOfFinding,
                         .setsScope = true};
}

Analysis findingsAnalysis()
{
    using R = Finding;
    return AnalysisOf<R>{
        .about = {"findings",
                  "Findings",
                  "The culprits and what slows the whole job, the largest saving first.",
                  {"Nothing was found that would save 2 % of a step."}},
        .columns = {{&R::kind, kindColumn},
                    {&R::rank, rankColumn},
                    {&R::saving, savingColumn},
                    {&R::message, messageColumn},
                    {&R::name, culpritNameColumn},
                    {&R::peer, peerColumn},
                    {&R::shownStep, shownStepColumn}},
        .parameters = {&alignClocks},
        .rows = ofJob(findingRows),
        .page = {Topic::Ranks, "Findings",
                 "Each saving is an upper bound for one step, and they do not add up; a click shows the slices."},
        .keys = {&R::kind, &R::rank, &R::name, &R::peer, &R::shownStep},
        .charts = [](const Rows<R>& rows, const AnalysisContext&) { return std::vector<Chart>{statementsOf(rows)}; },
        .slicesOf = slicesOfFinding,
        .setsScope = true};
}

} // namespace traceloom
