#pragma once

#include "core/base/codec.h"
#include "core/model/rank.h"

// The fields that summaries, files of slices and extracts have in common. No tag may get another type or meaning.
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

template <class Table>
requires MaybeConst<Table, RankCalls> || MaybeConst<Table, PackedCalls>
auto fieldsOf(Table& it)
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

// A summary stores less of a track.
struct WholeTrack : Track {};

auto fieldsOf(MaybeConst<WholeTrack> auto& it)
{
    return std::tuple(Field{1, it.process}, Field{2, it.thread}, Field{3, it.title}, Field{4, it.isOnDevice},
                      Field{5, it.begin}, Field{6, it.end}, Field{7, it.name}, Field{8, it.processName},
                      Field{9, it.processLabel}, Field{10, it.order}, Field{11, it.isTitled}, Field{12, it.isDerived});
}

auto fieldsOf(MaybeConst<SliceType> auto& it)
{
    return std::tuple(Field{1, it.name}, Field{2, it.frame}, Field{3, it.category}, Field{4, it.spelling},
                      Field{5, it.role}, Field{6, it.workClass}, Field{7, it.hostClass}, Field{8, it.family},
                      Field{9, it.classReason}, Field{10, it.module}, Field{11, it.traits}, Field{12, it.hasUsersClass},
                      Field{13, it.recorded});
}

auto fieldsOf(MaybeConst<Flow> auto& it)
{
    return std::tuple(Field{1, it.from}, Field{2, it.to});
}

auto fieldsOf(MaybeConst<Correlated> auto& it)
{
    return std::tuple(Field{1, it.correlation}, Field{2, it.slice});
}

auto fieldsOf(MaybeConst<StepMark> auto& it)
{
    return std::tuple(Field{1, it.number}, Field{2, it.range}, Field{3, it.slice}, Field{4, it.until},
                      Field{5, it.window});
}

auto fieldsOf(MaybeConst<StepMarks> auto& it)
{
    return std::tuple(Field{1, it.source}, Field{2, it.marks}, Field{3, it.kind}, Field{4, it.areSamples});
}

auto fieldsOf(MaybeConst<Counter> auto& it)
{
    return std::tuple(Field{1, it.name}, Field{2, it.isBytes}, Field{3, it.times}, Field{4, it.values},
                      Field{5, it.process}, Field{6, it.owner}, Field{7, it.isAccumulated});
}

auto fieldsOf(MaybeConst<Exchange> auto& it)
{
    return std::tuple(Field{1, it.slice}, Field{2, it.kind}, Field{3, it.operation}, Field{4, it.group},
                      Field{5, it.peer}, Field{6, it.sequence}, Field{7, it.bytes});
}

auto fieldsOf(MaybeConst<Doubt> auto& it)
{
    return std::tuple(Field{1, it.kind}, Field{2, it.slice}, Field{3, it.range});
}

auto fieldsOf(MaybeConst<DeviceModel> auto& it)
{
    return std::tuple(Field{1, it.id}, Field{2, it.name}, Field{3, it.architecture}, Field{4, it.processors},
                      Field{5, it.memoryBytes});
}

auto fieldsOf(MaybeConst<OpCosts> auto& it)
{
    return std::tuple(Field{1, it.use}, Field{2, it.modelFlops}, Field{3, it.bytes}, Field{4, it.hasTraffic});
}

auto fieldsOf(MaybeConst<CompiledOp> auto& it)
{
    return std::tuple(Field{1, it.program}, Field{2, it.name}, Field{3, it.category}, Field{4, it.frameworkName},
                      Field{5, it.text}, Field{6, it.costs});
}

auto fieldsOf(MaybeConst<OpRun> auto& it)
{
    return std::tuple(Field{1, it.slice}, Field{2, it.op}, Field{3, it.occurrences}, Field{4, it.start},
                      Field{5, it.duration}, Field{6, it.self}, Field{7, it.stall});
}

auto fieldsOf(MaybeConst<NetworkTransfer> auto& it)
{
    return std::tuple(Field{1, it.slice}, Field{2, it.name}, Field{3, it.receiveOp}, Field{4, it.sendOp},
                      Field{5, it.slack}, Field{6, it.observed}, Field{7, it.stall}, Field{8, it.bytes});
}

auto fieldsOf(MaybeConst<ProgramProfile> auto& it)
{
    return std::tuple(Field{1, it.ops}, Field{2, it.runs}, Field{3, it.transfers}, Field{4, it.span},
                      Field{5, it.peaks});
}

auto fieldsOf(MaybeConst<RecordedState> auto& it)
{
    return std::tuple(Field{1, it.types}, Field{2, it.rulesFindWork}, Field{3, it.correlations}, Field{4, it.flows},
                      Field{5, it.steps});
}

auto fieldsOf(MaybeConst<Step> auto& it)
{
    return std::tuple(Field{1, it.number}, Field{2, it.marked}, Field{3, it.extent}, Field{4, it.phase});
}

} // namespace traceloom
