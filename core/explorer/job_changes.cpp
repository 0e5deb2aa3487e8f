#include "core/explorer/job_changes.h"

#include "core/layout/rank_layout.h"
#include "core/layout/wait_pictures.h"
#include "core/producers/interpret.h"
#include "core/structure/rank_relations.h"

namespace traceloom {

namespace {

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
        entry.summary.reset();
        entry.source.reset();
    });
    if (job.collectives)
        relateRanks(*result, job.collectives->areClocksAligned);
    drawWaits(*result, execution);
    if (const std::optional<Comparison>& comparison = job.comparison)
        return comparedWith(*result, withRanksChanged(*comparison->run, change, execution), comparison->steps);
    return result;
}

bool haveSameClasses(const Rank& a, const Rank& b)
{
    const auto classOf = [](const Rank& rank, SliceId slice) {
        const SliceType& type = rank.typeOf(slice);
        return std::tuple(type.role, type.workClass, type.hostClass, type.classReason);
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
        return haveSameClasses(before, after) ? std::nullopt : std::optional(std::move(after));
    };
    return withRanksChanged(job, change, execution);
}

JobPtr withSteps(const Job& job, const std::function<StepMarks(const Rank&)>& findMarks, const Execution& execution)
{
    const auto change = [&](const Rank& before) {
        std::optional<Rank> after = before;
        setSteps(*after, findMarks(before));
        return after;
    };
    return withRanksChanged(job, change, execution);
}

JobPtr withClocksAligned(const Job& job, bool alignsClocks)
{
    auto changed = std::make_shared<Job>(job);
    relateRanks(*changed, alignsClocks);
    drawWaits(*changed);
    if (const std::optional<Comparison>& comparison = job.comparison)
        return comparedWith(*changed, withClocksAligned(*comparison->run, alignsClocks), comparison->steps);
    return changed;
}

} // namespace traceloom
