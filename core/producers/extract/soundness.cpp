#include "core/producers/extract/soundness.h"

#include <cmath>

namespace traceloom {
namespace {

using std::ranges::all_of;

bool isInTime(Nanos time)
{
    return time >= -maxTime && time <= maxTime;
}

bool isRange(TimeRange range)
{
    return isInTime(range.start) && isInTime(range.end) && range.isValid();
}

bool isRankNumber(std::int64_t number)
{
    return number >= 0 && number <= 1'000'000'000;
}

bool isSoundGroup(const ProcessGroup& group)
{
    return isRankNumber(group.size) && all_of(group.members, isRankNumber);
}

bool hasSoundTypes(const Rank& rank)
{
    const auto isSound = [&](const SliceType& type) {
        return std::max({type.name, type.frame, type.category, type.spelling, type.classReason, type.module}) <
                   rank.strings.size() &&
               type.role <= Role::DeviceMarker && std::max(type.workClass, type.hostClass) <= WorkClass::None &&
               type.family <= Family::Other;
    };
    const auto isClassed = [&](const SliceType& type) {
        return type.recorded < rank.recorded.types.size() &&
               (type.role == Role::Work) == (type.workClass != WorkClass::None);
    };
    return all_of(rank.types, isSound) && all_of(rank.recorded.types, isSound) && all_of(rank.types, isClassed) &&
           all_of(rank.type, [&](TypeId type) { return type < rank.types.size(); });
}

bool hasSoundRows(const Rank& rank, const Track& track)
{
    const auto isHosts = [&](SliceId other) {
        return other == noSlice ||
               (other < rank.size() && !isOnDevice(rank.role(other)) && rank.originOf(other) == noSlice);
    };
    for (SliceId row = track.begin; row < track.end; ++row) {
        const bool isDevices = isOnDevice(rank.role(row));
        if (!isInTime(rank.start[row]) || !isInTime(rank.start[row] + rank.info.baseTime) || rank.duration[row] < 0 ||
            rank.duration[row] > maxDuration || (row > track.begin && rank.start[row] < rank.start[row - 1]) ||
            (isDevices && !track.isOnDevice) || !isHosts(rank.launch[row]) || !isHosts(rank.originOf(row)) ||
            (!isDevices && (rank.launch[row] != noSlice || rank.originOf(row) != noSlice)) ||
            (rank.originOf(row) == noSlice) != (rank.originOf(track.begin) == noSlice))
            return false;
    }
    return true;
}

bool hasSoundTracks(const Rank& rank)
{
    SliceId next = 0;
    for (const Track& track : rank.tracks) {
        if (track.begin != next || track.end <= track.begin || track.end > rank.size() || !hasSoundRows(rank, track))
            return false;
        next = track.end;
    }
    return next == rank.size() && std::ranges::is_partitioned(rank.tracks, &Track::isOnDevice) &&
           (rank.capture.empty() ||
            (rank.capture.size() == rank.size() && std::ranges::max(rank.capture) < rank.size()));
}

bool hasSoundLinks(const Rank& rank)
{
    const auto isRow = [&](SliceId row) { return row < rank.size(); };
    const auto isEvent = [&](SliceId row) { return isRow(row) && rank.originOf(row) == noSlice; };
    const auto isFlow = [&](const Flow& flow) { return isEvent(flow.from) && isEvent(flow.to); };
    const auto isExchange = [&](const Exchange& own) {
        return isEvent(own.slice) && own.kind <= CallKind::Receive && own.operation < rank.strings.size() &&
               own.group < rank.info.groups.size() && isRankNumber(own.peer.value_or(0));
    };
    const auto isDoubt = [&](const Doubt& own) {
        return own.kind <= Doubt::Kind::MissingGraph && isEvent(own.slice) && isRange(own.range);
    };
    const auto isMark = [&](const StepMark& own) {
        return isRange(own.range) && (own.slice == noSlice || isEvent(own.slice)) && isInTime(own.until.value_or(0)) &&
               isRange(own.window.value_or(TimeRange()));
    };
    const ProgramProfile& programs = rank.programs;
    return all_of(rank.flows, isFlow) && all_of(rank.recorded.flows, isFlow) && all_of(rank.exchanges, isExchange) &&
           all_of(rank.recorded.correlations, isEvent, &Correlated::slice) && all_of(rank.meaning.doubts, isDoubt) &&
           all_of(rank.recorded.steps.marks, isMark) && rank.recorded.steps.kind <= StepSource::Period &&
           all_of(programs.runs,
                  [&](const OpRun& run) { return isEvent(run.slice) && run.op < programs.ops.size(); }) &&
           all_of(programs.transfers, isEvent, &NetworkTransfer::slice);
}

bool hasSoundCallTable(const Rank& rank)
{
    const RankCalls& all = rank.meaning.calls;
    const auto isSound = [&](const Call& call) {
        return call.slice < rank.size() && call.track == rank.trackOf(call.slice) && isRange(call.range) &&
               call.operation < all.operations.size() && (call.group == noGroup || call.group < all.groups.size()) &&
               call.kind <= CallKind::Receive && isRankNumber(call.peer.value_or(0)) && call.lead >= 0 &&
               call.lead <= call.range.length();
    };
    return all_of(all.calls, isSound) && all_of(all.groups, isSoundGroup) &&
           std::ranges::is_sorted(all.calls, {}, [](const Call& call) { return call.range.start; });
}

bool isSoundCounter(const Counter& counter)
{
    return !counter.times.empty() && counter.times.size() == counter.values.size() && all_of(counter.times, isInTime) &&
           all_of(counter.values, [](double value) { return std::isfinite(value); });
}

bool isSoundInfo(const RankInfo& info)
{
    constexpr double fastestDrift = 0.1;
    return info.extract && info.hasTimeAxis && isRankNumber(info.declaredRank.value_or(-1)) &&
           isRankNumber(info.worldSize.value_or(0)) && info.baseTime >= 0 && isInTime(info.baseTime) &&
           info.idling <= Idling::Waits && all_of(info.groups, isSoundGroup) &&
           all_of(info.coordinates.places, [](std::optional<int> place) { return isRankNumber(place.value_or(0)); }) &&
           std::abs(info.extract->drift) < fastestDrift && isInTime(info.extract->driftPivot) &&
           isInTime(info.extract->profilerStart) && isRankNumber(info.extract->worldBase) &&
           isRange(info.extract->range.value_or(TimeRange()));
}

} // namespace

bool isSoundExtract(const Rank& rank)
{
    return isSoundInfo(rank.info) && hasSoundTypes(rank) && hasSoundTracks(rank) && hasSoundLinks(rank) &&
           hasSoundCallTable(rank) && all_of(rank.counters, isSoundCounter) &&
           (!rank.counters.empty() ||
            std::ranges::any_of(rank.type, [&](TypeId type) { return rank.types[type].role != Role::Instant; }));
}

} // namespace traceloom
