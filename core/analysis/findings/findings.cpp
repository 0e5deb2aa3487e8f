#include "core/analysis/engine/declare.h"
#include "core/analysis/findings/suspect.h"
#include "core/analysis/findings/verdict.h"
#include "core/analysis/ranks/collective_charts.h"
#include "core/base/format.h"

namespace traceloom {
namespace {

const Column kindColumn{"kind", "Kind", Unit::Text, wordsOfCode};
const Column savingColumn{"saving_us", "Saves", Unit::Time};
const Column messageColumn{"message", "Finding", Unit::Text};
const Column peerColumn{"peer", "Peer", Unit::Id, nullptr, true};
const Column shownStepColumn{"shown_step", "Shown step", Unit::Id, nullptr, true};
const Column culpritNameColumn{"name", "Name", Unit::Name, anyNameLabel, true};
const Column whereColumn{"where", "Where", Unit::Name, nullptr, true};
const Column changeColumn{"change", "Change", Unit::Name, nullptr, true};
const Column shownRankColumn{"shown_rank", "Shown rank", Unit::Id, nullptr, true};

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
             "To see this on the timeline, copy " + shortList(files, mostFiles) + " next to the index.",
             std::ssize(files)});
}

std::vector<Finding> culpritRows(AnalysisContext& context)
{
    const auto verdict = verdictOn(context.job, context.scope, context.execution);
    std::vector<Finding> culprits = verdict->culprits();
    if (!culprits.empty() || !verdict->elsewhere.empty())
        std::ranges::copy(verdict->notes, std::back_inserter(context.notes));
    if (const auto imbalance = std::ranges::find(verdict->findings, "imbalance", &Finding::kind);
        imbalance != verdict->findings.end())
        context.notes.push_back({Severity::Info, "imbalance", imbalance->message});
    if (const std::optional<std::string> doubt = doubtOf(context.job, !culprits.empty()))
        context.notes.push_back({Severity::Info, "undecided", *doubt});
    else if (culprits.empty() && context.job.ranks.size() > 1 && !canJudgeLinks(context.job))
        context.notes.push_back({Severity::Info, "undecided", linksNotJudged});
    noteFilesToFetch(culprits, context);
    return culprits;
}

std::vector<Finding> findingRows(AnalysisContext& context)
{
    if (context.job.isOfSnapshots())
        return {{.kind = "undecided",
                 .message = "A memory snapshot does not show where time is lost. For findings about memory, see the "
                            "table memory_findings."}};
    const auto verdict = verdictOn(context.job, context.scope, context.execution);
    std::vector<Finding> findings = verdict->findings;
    if (verdict->hasExamined)
        std::ranges::copy(verdict->notes, std::back_inserter(context.notes));
    const bool isPartial =
        !context.job.ranks.empty() && context.job.ranks.front().data->info.worldSize > std::ssize(context.job.ranks);
    if (findings.empty() && !verdict->hasExamined && (context.job.collectives || context.job.ranks.empty()) &&
        !isPartial && context.job.runs.empty())
        findings.push_back(
            {.kind = "undecided",
             .message = "There are no kernels, operators or messages in this scope, so there is nothing to analyse."});
    else if (const std::optional<std::string> doubt = doubtOf(context.job, !findings.empty()))
        findings.push_back({.kind = "undecided", .message = *doubt});
    noteFilesToFetch(findings, context);
    const auto ranOut = [](const JobRank& rank) { return rank.data->hasTypeWith(Trait::OutOfMemory); };
    if (!context.job.snapshots.empty() || std::ranges::any_of(context.job.ranks, ranOut))
        context.notes.push_back({Severity::Info, "memory-findings",
                                 "Findings about GPU memory are listed separately, in the table memory_findings."});
    return findings;
}

std::vector<Chart> culpritCharts(const Rows<Finding>& rows, const AnalysisContext& context)
{
    std::vector<Chart> charts = excessHeatMap(context);
    charts.insert(charts.begin(), statementsOf(rows));
    return charts;
}

} // namespace

Analysis culpritsAnalysis()
{
    using R = Finding;
    return AnalysisOf<R>{
        .about =
            {"culprits",
             "Stragglers",
             "The stragglers: which ranks make the others wait, why, and what fixing each would save.",
             {"No rank stands out from its peers. Finding a straggler needs two or more ranks that do the same work."}},
        .columns = {{&R::kind, kindColumn},
                    {&R::rank, rankColumn},
                    {&R::step, "step", "Step", Unit::Id},
                    {&R::name, culpritNameColumn},
                    {&R::saving, savingColumn},
                    {&R::message, messageColumn},
                    {&R::peer, peerColumn},
                    {&R::shownStep, shownStepColumn},
                    {&R::where, whereColumn},
                    {&R::change, changeColumn}},
        .parameters = {&alignClocks},
        .rows = ofJob(culpritRows),
        .page = {Topic::Ranks, "Stragglers",
                 "Wait time is excluded, so a rank that is late only because of another is not listed. Click a "
                 "straggler to see it next to a peer."},
        .keys = {&R::kind, &R::rank, &R::name, &R::peer, &R::shownStep, &R::where, &R::change},
        .charts = culpritCharts,
        .slicesOf = slicesOfFinding,
        .setsScope = true};
}

auto fieldsOf(MaybeConst<Finding> auto& it)
{
    return std::tie(it.kind, it.rank, it.step, it.name, it.where, it.change, it.saving, it.message, it.shownRank,
                    it.peer, it.shownStep, it.loss, it.mendedCalls);
}

static void vetFinding(Finding& finding)
{
    requireSense(std::isfinite(finding.loss + finding.saving.value_or(0)));
}

Analysis findingsAnalysis()
{
    using R = Finding;
    Analysis analysis = AnalysisOf<R>{
        .about = {"findings",
                  "Findings",
                  "Stragglers and job-wide bottlenecks, sorted by the time that fixing each would save.",
                  {"No bottleneck was found that costs 2 % of the step time or more."}},
        .columns = {{&R::kind, kindColumn},
                    {&R::rank, rankColumn},
                    {&R::saving, savingColumn},
                    {&R::message, messageColumn},
                    {&R::name, culpritNameColumn},
                    {&R::peer, peerColumn},
                    {&R::shownStep, shownStepColumn},
                    {&R::where, whereColumn},
                    {&R::change, changeColumn},
                    {&R::shownRank, shownRankColumn}},
        .parameters = {&alignClocks},
        .rows = ofJob(findingRows),
        .page = {Topic::Ranks, "Findings",
                 "Each saving is estimated by a simulated replay of the job, and the savings do not add up. Click a "
                 "finding to see its slices."},
        .keys = {&R::kind, &R::rank, &R::name, &R::peer, &R::shownStep, &R::shownRank, &R::where, &R::change},
        .charts = [](const Rows<R>& rows, const AnalysisContext&) { return std::vector<Chart>{statementsOf(rows)}; },
        .slicesOf = slicesOfFinding,
        .setsScope = true};
    analysis.rowCodec = rowCodecOf<R, vetFinding>();
    return analysis;
}

} // namespace traceloom
