#include "core/index/reclassify.h"

#include "core/crossrank/rank_relations.h"
#include "core/index/rank_index.h"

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
        if (entry.index) {
            auto index = std::make_shared<RankIndex>(*entry.index);
            index->layout.summary = summaryLanes(*rank);
            index->coarse = coarsePictureOf(*rank);
            indexCounters(*rank, *index);
            entry.index = std::move(index);
        }
        entry.digest = digestOf(*rank);
        entry.data = std::move(rank);
        entry.summary.reset();
        entry.source.reset();
    });
    if (job.collectives)
        relateRanks(*result, job.collectives->areClocksAligned);
    if (const std::optional<Comparison>& comparison = job.comparison)
        return comparedWith(*result, reclassified(*comparison->run, userRules, execution), comparison->steps);
    return result;
}

} // namespace traceloom
