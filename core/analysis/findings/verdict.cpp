#include "core/analysis/findings/verdict.h"

#include "core/analysis/findings/step_split.h"
#include "core/analysis/findings/trial.h"
#include "core/base/format.h"

#include <utility>

namespace traceloom {
namespace {

bool isPause(const Suspect& suspect)
{
    return suspect.finding.kind == "pause";
}

// Where several ranks pause in the same place, none of them is to blame.
void joinPauses(Suspects& pauses)
{
    std::map<std::optional<std::string>, Suspects> byName;
    for (Suspect& pause : std::exchange(pauses, {}))
        byName[pause.finding.name].push_back(std::move(pause));
    for (auto& [name, alike] : byName) {
        Suspect& first = pauses.emplace_back(std::move(alike.front()));
        if (alike.size() == 1)
            continue;
        for (const Suspect& other : std::span(alike).subspan(1, std::min(alike.size(), Trial::mostCulprits) - 1)) {
            first.changes.push_back(other.changes.front());
            first.estimate += other.estimate;
        }
        Finding& finding = first.finding;
        finding.shownRank = std::exchange(finding.rank, std::nullopt);
        finding.step.reset();
        finding.message = formatCount(std::ssize(alike)) + " ranks stall at different times. " + finding.message;
    }
}

// One step cannot decide. What the whole job says of it stays in view while the user looks at it.
Suspects suspectRanks(const Inquiry& inquiry)
{
    const Scope& scope = inquiry.scope;
    const bool hasOneStep = std::ranges::all_of(inquiry.blame.steps, [](const auto& own) { return own.size() < 2; });
    const Scope judged = hasOneStep ? Scope() : Scope{std::nullopt, scope.steps, scope.range};
    const Blame whole = hasOneStep ? blameOf(inquiry.job, judged) : Blame();
    const Blame& blame = hasOneStep ? whole : inquiry.blame;
    Suspects suspects = findSlowRanks(inquiry, blame);
    std::ranges::move(findHeavyStages(inquiry, blame), std::back_inserter(suspects));
    for (Suspect& link : findSlowLinks(inquiry, blame, judged)) {
        // Transfers that end late on one rank also count as its own time.
        std::erase_if(suspects, [&](const Suspect& other) {
            return link.finding.rank && other.finding.rank == link.finding.rank && other.estimate < link.estimate;
        });
        if (!link.finding.rank || std::ranges::count(suspects, link.changes, &Suspect::changes) == 0)
            suspects.push_back(std::move(link));
    }
    std::erase_if(suspects, [&](const Suspect& suspect) {
        const Finding& finding = suspect.finding;
        const JobRank* rank = finding.rank ? inquiry.job.findRank(*finding.rank) : nullptr;
        return rank != nullptr &&
               std::ranges::none_of(
                   inquiry.blame.steps[std::size_t(rank - inquiry.job.ranks.data())],
                   [&](const RankStep& step) { return !finding.step || step.step->number == finding.step; });
    });
    return suspects;
}

Suspects takeOut(Suspects& suspects, const std::function<bool(const Suspect&)>& isWanted)
{
    const auto first = std::stable_partition(suspects.begin(), suspects.end(), std::not_fn(isWanted));
    Suspects taken(std::make_move_iterator(first), std::make_move_iterator(suspects.end()));
    suspects.erase(first, suspects.end());
    return taken;
}

// From causes on single ranks, which make all others wait, to what holds for the whole job.
void tryAll(const Inquiry& inquiry, Trial& trial)
{
    Suspects culprits = suspectRanks(inquiry);
    Suspects pauses = takeOut(culprits, isPause);
    Suspects groups = takeOut(culprits, [](const Suspect& suspect) { return !suspect.finding.rank; });
    trial.tryCulprits(std::move(culprits));
    if (inquiry.replayer != nullptr)
        trial.tryEach(findImbalance(inquiry, trial.mended()->times));
    Suspects calls = findSlowCalls(inquiry);
    std::erase_if(pauses, [&](const Suspect& pause) {
        const bool computes = pause.isComputation || !inquiry.job.findRank(*pause.finding.rank)->data->hasWork();
        const auto isOfSeveral = [&](const Suspect& call) {
            return isPause(call) && !call.finding.rank && call.finding.name == pause.finding.name;
        };
        return (computes && trial.hasFound("imbalance")) || std::ranges::any_of(calls, isOfSeveral);
    });
    joinPauses(pauses);
    trial.tryCulprits(std::move(pauses));
    std::erase_if(calls, [&](const Suspect& call) {
        return call.finding.rank && std::ranges::count(trial.findings(), call.finding.rank, &Finding::rank) > 0;
    });
    trial.tryEach(std::move(calls));
    trial.tryEach(findSlowHosts(inquiry, trial.findings()));
    trial.tryEach(std::move(groups));
    trial.tryEach(findExposedWork(inquiry, trial.mended()));
    for (Suspect& loss : inquiry.replayer != nullptr ? findRemainingLosses(inquiry, *trial.mended()) : Suspects())
        trial.keep(std::move(loss));
}

JobVerdict judge(const Job& job, const Scope& scope, const JobGraphPtr& graph, const Execution& execution)
{
    JobVerdict verdict{scope};
    const Blame blame = blameOf(job, scope);
    std::optional<Replayer> replayer;
    if (graph)
        replayer.emplace(job, graph, scope, withoutReading(execution));
    const Inquiry inquiry{job, scope, blame, replayer ? &*replayer : nullptr};
    if (inquiry.steps().empty() || (replayer && replayer->stepTime(replayer->unchanged()) <= 0))
        return verdict;
    Trial trial(inquiry);
    tryAll(inquiry, trial);
    verdict.step = replayer ? trial.step() : 0;
    verdict.findings = trial.findings();
    if (replayer) {
        splitStep(*replayer, *trial.mended(), verdict);
        verdict.error = replayer->error();
        verdict.notes.push_back(replayer->errorNote());
    } else {
        verdict.notes.push_back(
            {Severity::Info, "not-replayed",
             "This index is too old for a simulated replay, so the savings are upper bounds and some kinds of finding "
             "are skipped. Run “traceloom index” again, or open the traces themselves."});
    }
    verdict.hasExamined = verdict.usefulWork > 0 ||
                          std::ranges::any_of(job.ranks, [](const JobRank& rank) { return rank.data->hasWork(); });
    std::ranges::stable_sort(verdict.findings, std::greater(), &Finding::saving);
    const auto isElsewhere = [&](const Finding& finding) { return finding.rank && !scope.hasRank(*finding.rank); };
    std::ranges::copy_if(verdict.findings, std::back_inserter(verdict.elsewhere), isElsewhere);
    std::erase_if(verdict.findings, isElsewhere);
    for (const Finding& culprit : verdict.elsewhere)
        verdict.notes.push_back({Severity::Info, "culprit-out-of-scope", "Outside the scope: " + culprit.message});
    return verdict;
}

} // namespace

std::vector<Finding> JobVerdict::culprits() const
{
    std::vector<Finding> ranked = findings;
    std::erase_if(ranked, [](const Finding& finding) { return !finding.rank; });
    return ranked;
}

std::shared_ptr<const JobVerdict> verdictOn(const Job& job, const Scope& scope, const Execution& execution)
{
    if (!job.collectives || !job.hasTimeAxis())
        return std::make_shared<const JobVerdict>();
    const JobGraphPtr graph = jobGraphAtHand(job, execution);
    if (auto known = graph ? graph->verdict.get<JobVerdict>() : nullptr; known && known->scope == scope)
        return known;
    auto verdict = std::make_shared<const JobVerdict>(judge(job, scope, graph, execution));
    if (graph)
        graph->verdict.set(verdict);
    return verdict;
}

std::optional<int> firstCulpritOf(const Job& job, const Scope& scope, const Execution& execution)
{
    const std::vector<Finding> culprits =
        job.ranks.size() > 1 ? verdictOn(job, scope, execution)->culprits() : std::vector<Finding>();
    return culprits.empty() ? std::nullopt : culprits.front().rank;
}

void noteCulprits(AnalysisContext& context)
{
    if (context.job.ranks.size() < 2 || !context.job.collectives)
        return;
    std::vector<int> ranks;
    const auto verdict = verdictOn(context.job, context.scope, context.execution);
    for (const std::vector<Finding>& culprits : {verdict->culprits(), verdict->elsewhere}) {
        for (const Finding& culprit : culprits)
            ranks.push_back(*culprit.rank);
    }
    context.notes.push_back({Severity::Info, "culprits",
                             ranks.empty() ? "There is no straggler: in a simulated replay, no rank lengthens the step "
                                             "by being slower than its peers."
                                           : "The findings point to " + ranksText(ranks) + "."});
}

} // namespace traceloom
