#include "core/explorer/job_changes.h"

#include "core/layout/rank_layout.h"
#include "core/layout/wait_pictures.h"
#include "core/structure/rank_relations.h"

namespace traceloom {

JobPtr reclassified(const Job& job, const WorkRules& userRules, const Execution& execution)
{
    auto result = std::make_shared<Job>(job);
    parallelFor(job.ranks.size(), execution, [&](std::size_t i) {
        JobRank& entry = result->ranks[i];
        const Rank& before = *entry.data;
        const auto isAsItWas = [&](const SliceType& type) {
            if (type.role != Role::Work)
                return true;
            const Classification now = classifyWork(traitsOf(type, before.strings), userRules);
            return now.workClass == type.workClass && now.reason == before.strings[type.classReason];
        };
        if (before.info.isClassedOnImport || std::ranges::all_of(before.types, isAsItWas))
            return;
        auto rank = std::make_shared<Rank>(before);
        for (SliceType& type : rank->types)
            assignClass(type, rank->strings, userRules);
        if (entry.layout) {
            auto layout = std::make_shared<RankLayout>(*entry.layout);
            layout->lanes.summary = summaryLanes(*rank);
            layout->coarse = coarsePictureOf(*rank);
            layOutCounters(*rank, *layout);
            entry.layout = std::move(layout);
        }
        entry.digest = digestOf(*rank);
        entry.data = std::move(rank);
        entry.summary.reset();
        entry.source.reset();
    });
    if (job.collectives)
        relateRanks(*result, job.collectives->areClocksAligned);
    drawWaits(*result, execution);
    if (const std::optional<Comparison>& comparison = job.comparison)
        return comparedWith(*result, reclassified(*comparison->run, userRules, execution), comparison->steps);
    return result;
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
