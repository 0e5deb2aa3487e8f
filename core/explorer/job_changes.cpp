#include "core/explorer/job_changes.h"

#include "core/explorer/step_agreement.h"
#include "core/layout/rank_layout.h"
#include "core/layout/wait_pictures.h"
#include "core/producers/interpret.h"
#include "core/structure/rank_relations.h"
#include "core/structure/steps/step_finding.h"

namespace traceloom {

namespace {

// The steps that began together may be gone. Then the first ones do.
JobPtr comparedAgain(const Job& job, const JobPtr& run, std::optional<StepPair> steps)
{
    const auto has = [](const Job& own, std::int64_t step) {
        return std::ranges::count(own.steps, step, &Step::number) > 0;
    };
    if (job.steps.empty() || run->steps.empty())
        steps.reset();
    else if (steps && !(has(job, steps->first) && has(*run, steps->second)))
        steps = {job.steps.front().number, run->steps.front().number};
    return comparedWith(job, run, steps);
}

// change(rank) gives the new rank, or nothing if it stays as it is. All that follows from a rank is made anew.
JobPtr withRanksChanged(const Job& job, const std::function<std::optional<Rank>(const Rank&)>& change,
                        const Execution& execution)
{
    auto result = std::make_shared<Job>(job);
    parallelFor(job.ranks.size(), execution, [&](std::size_t i) {
        JobRank& entry = result->ranks[i];
        std::optional<Rank> changed = change(*entry.data);
        if (!changed)
            return;
        entry.data = std::make_shared<const Rank>(std::move(*changed));
        entry.layout = entry.layout ? layOutRank(*entry.data, execution.stop) : nullptr;
        entry.digest = digestOf(*entry.data, execution);
        entry.stepNumbers.clear();
        entry.summary.reset();
        entry.source.reset();
    });
    agreeOnSteps(*result, execution);
    relateRanks(*result);
    drawWaits(*result, execution);
    if (const std::optional<Comparison>& comparison = job.comparison)
        return comparedAgain(*result, withRanksChanged(*comparison->run, change, execution), comparison->steps);
    return result;
}

bool haveSameClasses(const Rank& a, const Rank& b)
{
    const auto classOf = [](const Rank& rank, SliceId slice) {
        const SliceType& type = rank.typeOf(slice);
        return std::tuple(type.role, type.workClass, type.hostClass, type.classReason, type.family);
    };
    bool areSame = a.size() == b.size();
    for (SliceId slice = 0; areSame && slice < a.size(); ++slice)
        areSame = classOf(a, slice) == classOf(b, slice);
    return areSame;
}

} // namespace

JobPtr reclassified(const Job& job, const WorkRules& userRules, const Execution& execution)
{
    const auto change = [&](const Rank& before) {
        Rank after = withRules(before, userRules, execution);
        if (haveSameClasses(before, after))
            return std::optional<Rank>();
        findSteps(after, before.stepMarks.choice);
        return std::optional(std::move(after));
    };
    return withRanksChanged(job, change, execution);
}

JobPtr withStepMarker(const Job& job, const std::string& marker, const Execution& execution)
{
    const auto change = [&](const Rank& before) {
        std::optional<Rank> after = before;
        findSteps(*after, {marker});
        return after;
    };
    return withRanksChanged(job, change, execution);
}

JobPtr withSettings(const Job& job, const JobSettings& settings)
{
    auto changed = std::make_shared<Job>(job);
    changed->settings = settings;
    relateRanks(*changed);
    drawWaits(*changed);
    if (const std::optional<Comparison>& comparison = job.comparison)
        return comparedWith(*changed, withSettings(*comparison->run, settings), comparison->steps);
    return changed;
}

} // namespace traceloom
