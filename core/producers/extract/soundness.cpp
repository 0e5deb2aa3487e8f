#include "core/producers/extract/soundness.h"

#include "core/model/soundness.h"

#include <cmath>

namespace traceloom {
namespace {

bool isInfoOfExtract(const RankInfo& info)
{
    constexpr double fastestDrift = 0.1;
    return info.extract && info.hasTimeAxis && !info.isSnapshot() && info.declaredRank && info.baseTime >= 0 &&
           std::abs(info.extract->drift) < fastestDrift && isInTime(info.extract->driftPivot) &&
           isInTime(info.extract->profilerStart) && isRankNumber(info.extract->worldBase) &&
           isRangeInTime(info.extract->range.value_or(TimeRange()));
}

} // namespace

bool isSoundExtract(const Rank& rank)
{
    return isInfoOfExtract(rank.info) && hasSoundRecords(rank) &&
           std::ranges::all_of(rank.start, [&](Nanos start) { return isInTime(start + rank.info.baseTime); }) &&
           (!rank.counters.empty() ||
            std::ranges::any_of(rank.type, [&](TypeId type) { return rank.types[type].role != Role::Instant; }));
}

} // namespace traceloom
