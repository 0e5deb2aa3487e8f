#include "core/analysis/findings/verdict.h"
#include "core/analysis/ranks/blame.h"
#include "core/base/format.h"
#include "core/producers/advice.h"

namespace traceloom {

std::optional<std::string> doubtOf(const Job& job, bool hasFindings)
{
    if (!job.runs.empty())
        return "These traces come from several runs, so their ranks are not compared. Open a single run.";
    if (!job.collectives)
        return std::nullopt;
    const int worldSize = std::max(job.ranks.front().data->info.worldSize.value_or(0), int(job.ranks.size()));
    const std::string seen = "Only " + formatCount(std::ssize(job.ranks)) + " of " + formatCount(worldSize) +
                             " ranks " + (job.ranks.size() == 1 ? "has" : "have") +
                             " a trace, so the straggler may be a rank that was not recorded. Record every rank.";
    if (worldSize > std::ssize(job.ranks))
        return seen;
    const Blame blame = blameOf(job, {});
    const std::size_t stepCount = std::ranges::max(blame.steps, {}, &std::vector<RankStep>::size).size();
    if (job.steps.empty() && worldSize > 1)
        return "The traces mark no steps, so a straggler is hard to tell from noise. Record three or more marked "
               "steps, or choose as the step marker an event that occurs once per step (the setting step_marker).";
    if (!job.steps.empty() && stepCount < 3 && (hasFindings || (stepCount < 2 && worldSize > 1)))
        return withAdvice({stepCount < 2 ? "Only one step was recorded, so the results may not be typical."
                                         : "Only two steps were recorded, so the results may not be typical.",
                           Recording::SeveralSteps},
                          job);
    if (worldSize == 1)
        return std::nullopt;
    NumberSet lone;
    for (std::size_t rank = 0; rank < job.ranks.size(); ++rank) {
        const auto isSound = [](const RankStep& step) { return !step.step->isDoubtful; };
        if (blame.steps[rank].size() >= 2 && std::ranges::count_if(blame.steps[rank], isSound) < 2)
            return "The GPU events of rank " + std::to_string(job.ranks[rank].number) +
                   " are unreliable in the recorded steps (see the warnings), so a problem on that rank may go "
                   "unnoticed.";
        if (std::ranges::count_if(blame.steps[rank], [](const RankStep& step) { return step.peerSet.has_value(); }) < 2)
            lone.insert(job.ranks[rank].number);
    }
    if (!lone.isEmpty())
        return std::string("No other rank does the same work as ") + (lone.isSingle() ? "rank " : "ranks ") +
               lone.toString() +
               " in at least two complete steps, so a straggler there may go unnoticed. Record more steps, or a run "
               "with two data-parallel replicas.";
    if (std::ranges::any_of(job.collectives->groups, &CollectiveGroup::mayHideRanks))
        return withAdvice({"The traces name no process groups and the ranks' collectives do not end together, so the "
                           "straggler may not be the rank shown.",
                           Recording::ProcessGroups},
                          job);
    return std::nullopt;
}

} // namespace traceloom
