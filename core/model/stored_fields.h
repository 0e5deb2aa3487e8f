#pragma once

#include "core/base/codec.h"
#include "core/model/rank.h"

// The fields that both indexes and extracts store. No tag may get another type or meaning.
namespace traceloom {

auto fieldsOf(MaybeConst<ProcessGroup> auto& it)
{
    return std::tuple(Field{1, it.name}, Field{2, it.description}, Field{3, it.size}, Field{4, it.members});
}

auto fieldsOf(MaybeConst<Call> auto& it)
{
    return std::tuple(Field{1, it.range}, Field{2, it.slice}, Field{3, it.step}, Field{4, it.track},
                      Field{5, it.operation}, Field{6, it.group}, Field{7, it.kind}, Field{8, it.peer},
                      Field{9, it.sequence}, Field{10, it.bytes}, Field{11, it.lead}, Field{12, it.isShare},
                      Field{13, it.isReplayed}, Field{14, it.hasLaunch});
}

auto fieldsOf(MaybeConst<RankCalls> auto& it)
{
    return std::tuple(Field{1, it.operations}, Field{2, it.groups}, Field{3, it.calls}, Field{4, it.areOnHost},
                      Field{5, it.areCertain}, Field{6, it.lackGroups});
}

auto fieldsOf(MaybeConst<KnownMatches::Group> auto& it)
{
    return std::tuple(Field{1, it.id}, Field{2, it.name}, Field{3, it.description}, Field{4, it.size},
                      Field{5, it.place}, Field{6, it.traceCount}, Field{7, it.mayHideRanks});
}

auto fieldsOf(MaybeConst<KnownMatches::Match> auto& it)
{
    return std::tuple(Field{1, it.call}, Field{2, it.collective}, Field{3, it.group}, Field{4, it.operation},
                      Field{5, it.place}, Field{6, it.memberCount}, Field{7, it.isMessage});
}

auto fieldsOf(MaybeConst<KnownMatches> auto& it)
{
    return std::tuple(Field{1, it.matches}, Field{2, it.groups}, Field{3, it.operations});
}

auto fieldsOf(MaybeConst<ExtractInfo> auto& it)
{
    return std::tuple(Field{1, it.isOfSteps}, Field{2, it.range}, Field{3, it.isAligned}, Field{4, it.drift},
                      Field{5, it.driftPivot}, Field{6, it.worldBase}, Field{7, it.matches}, Field{8, it.runs},
                      Field{9, it.profilerStart}, Field{10, it.warnings});
}

auto fieldsOf(MaybeConst<RankInfo> auto& it)
{
    return std::tuple(Field{1, it.producer}, Field{2, it.declaredRank}, Field{3, it.worldSize}, Field{4, it.host},
                      Field{5, it.device}, Field{6, it.groups}, Field{7, it.baseTime}, Field{8, it.isSimulated},
                      Field{9, it.recordsLaunches}, Field{10, it.isNumberedByOrder}, Field{11, it.hasTimeAxis},
                      Field{12, it.countsSamples}, Field{13, it.coordinates.places}, Field{14, it.sharesFile},
                      Field{15, it.idling}, Field{16, it.mainDevice}, Field{17, it.extract}, Field{18, it.snapshot});
}

} // namespace traceloom
