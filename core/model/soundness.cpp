#include "core/model/soundness.h"

#include <cmath>
#include <utility>

namespace traceloom {
namespace {

using std::ranges::all_of;

bool isSoundGroup(const ProcessGroup& group)
{
    return isRankNumber(group.size) && all_of(group.members, isRankNumber);
}

bool hasSoundTypes(const Rank& rank)
{
    const auto isWellFormed = [&](const SliceType& type) {
        return std::max({type.name, type.frame, type.category, type.spelling, type.classReason, type.module}) <
                   rank.strings.size() &&
               type.role <= Role::DeviceMarker && std::max(type.workClass, type.hostClass) <= WorkClass::None &&
               type.family <= Family::Other;
    };
    const auto isClassed = [&](const SliceType& type) {
        return type.recorded < rank.recorded.types.size() &&
               (type.role == Role::Work) == (type.workClass != WorkClass::None);
    };
    return all_of(rank.types, isWellFormed) && all_of(rank.recorded.types, isWellFormed) &&
           all_of(rank.types, isClassed) && hasIdsBelow(rank.type, rank.size(), rank.types.size());
}

SliceId deviceRowCount(const Rank& rank)
{
    const auto hosts = std::ranges::find(rank.tracks, false, &Track::isOnDevice);
    return hosts != rank.tracks.end() ? hosts->begin : rank.size();
}

bool hasSoundRows(const Rank& rank, const Track& track)
{
    const auto isHosts = [&](SliceId other) {
        return other == noSlice ||
               (other < rank.size() && !isOnDevice(rank.role(other)) && rank.originOf(other) == noSlice);
    };
    bool holds = true;
    Nanos last = -maxTime;
    // No time of a snapshot is added up.
    const auto longest = std::uint64_t(rank.info.isSnapshot() ? maxTime : maxDuration);
    const auto checkTimes = [&](SliceId, Nanos start, Nanos duration) {
        holds &= (start >= last) & (std::uint64_t(duration) <= longest);
        last = start;
    };
    scanColumns(track.begin, track.end, checkTimes, rank.start, rank.duration);
    const auto checkLaunch = [&](SliceId, TypeId type, SliceId launch) {
        holds &= isOnDevice(rank.types[type].role) ? track.isOnDevice && isHosts(launch) : launch == noSlice;
    };
    scanColumns(track.begin, track.end, checkLaunch, rank.type, rank.launch);
    for (SliceId row = track.begin; !rank.origin.empty() && row < track.end; ++row)
        holds &= rank.origin[row] == noSlice
                     ? rank.origin[track.begin] == noSlice
                     : rank.origin[track.begin] != noSlice && isOnDevice(rank.role(row)) && isHosts(rank.origin[row]);
    return holds && last <= maxTime;
}

bool hasSoundTracks(const Rank& rank)
{
    if (rank.start.size() > mostRowsOfARank || rank.duration.size() != rank.size() ||
        rank.launch.size() != rank.size() || (!rank.origin.empty() && rank.origin.size() != rank.size()))
        return false;
    SliceId next = 0;
    for (const Track& track : rank.tracks) {
        if (track.begin != next || track.end <= track.begin || track.end > rank.size() || !hasSoundRows(rank, track))
            return false;
        next = track.end;
    }
    return next == rank.size() && std::ranges::is_partitioned(rank.tracks, &Track::isOnDevice) &&
           (rank.capture.empty() || hasIdsBelow(rank.capture, rank.size(), rank.size()));
}

bool areSoundMarks(const Rank& rank, const StepMarks& marks)
{
    return marks.kind <= StepSource::Period && all_of(marks.marks, [&](const StepMark& own) {
               return isRangeInTime(own.range) && isInTime(own.until.value_or(0)) &&
                      (own.slice == noSlice || (own.slice < rank.size() && rank.originOf(own.slice) == noSlice)) &&
                      isRangeInTime(own.window.value_or(TimeRange()));
           });
}

bool hasSoundLinks(const Rank& rank)
{
    const auto isEvent = [&](SliceId row) { return row < rank.size() && rank.originOf(row) == noSlice; };
    const auto isEventOrNone = [&](SliceId row) { return row == noSlice || isEvent(row); };
    const auto isFlow = [&](const Flow& flow) { return isEvent(flow.from) && isEvent(flow.to); };
    const auto isExchange = [&](const Exchange& own) {
        return isEvent(own.slice) && own.kind <= CallKind::Receive && own.operation < rank.strings.size() &&
               own.group < rank.info.groups.size() && isRankNumber(own.peer.value_or(0));
    };
    const auto isDoubt = [&](const Doubt& own) {
        return own.kind <= Doubt::Kind::MissingGraph && isEvent(own.slice) && isRangeInTime(own.range);
    };
    const ProgramProfile& programs = rank.programs;
    return all_of(rank.flows, isFlow) && all_of(rank.recorded.flows, isFlow) && all_of(rank.exchanges, isExchange) &&
           all_of(rank.recorded.correlations, isEventOrNone, &Correlated::slice) &&
           all_of(rank.meaning.doubts, isDoubt) && areSoundMarks(rank, rank.recorded.steps) &&
           all_of(programs.runs,
                  [&](const OpRun& run) { return isEventOrNone(run.slice) && run.op < programs.ops.size(); }) &&
           all_of(programs.transfers, isEventOrNone, &NetworkTransfer::slice);
}

bool hasSoundCallTable(const Rank& rank)
{
    const PackedCalls& all = rank.meaning.calls;
    const auto isCall = [&](const Call& call) {
        return call.slice < rank.size() && call.track == rank.trackOf(call.slice) && isRangeInTime(call.range) &&
               call.operation < all.operations.size() && (call.group == noGroup || call.group < all.groups.size()) &&
               call.kind <= CallKind::Receive && isRankNumber(call.peer.value_or(0)) && call.lead >= 0 &&
               call.lead <= call.range.length();
    };
    return all_of(all.calls, isCall) && all_of(all.groups, isSoundGroup) &&
           std::ranges::is_sorted(all.calls, {}, [](const Call& call) { return call.range.start; });
}

bool isSoundInfo(const RankInfo& info)
{
    return isRankNumber(info.declaredRank.value_or(0)) && isRankNumber(info.worldSize.value_or(0)) &&
           isInTime(info.baseTime) && info.idling <= Idling::Waits && all_of(info.groups, isSoundGroup) &&
           all_of(info.coordinates.places, [](std::optional<int> place) { return isRankNumber(place.value_or(0)); });
}

bool hasSoundNesting(const Rank& rank)
{
    bool holds = rank.parent.size() == rank.size();
    for (const Track& track : holds ? std::span(rank.tracks) : std::span<const Track>()) {
        const auto check = [&](SliceId row, SliceId parent) {
            holds &= (parent == noSlice) | (parent - track.begin < row - track.begin);
        };
        scanColumns(track.begin, track.end, check, rank.parent);
    }
    const auto hasParent = [&](const SiblingOverlap& own) {
        return own.slice < rank.size() && rank.parent[own.slice] != noSlice && isInTime(own.coveredUntil);
    };
    return holds && all_of(rank.overlaps, hasParent) &&
           std::ranges::is_sorted(rank.overlaps, {}, &SiblingOverlap::slice);
}

bool hasSoundArgs(const Rank& rank)
{
    const ArgStore& store = rank.argStore;
    if (!store.hasSoundSets() || rank.args.size() != rank.size())
        return false;
    bool holds = true;
    std::vector<std::uint64_t> idCounts(store.setCount());
    for (ArgSetId set = 0; set < idCounts.size(); ++set) {
        for (const Arg& arg : store.set(set)) {
            holds &= std::max(arg.key, arg.text) < rank.strings.size();
            idCounts[set] += arg.isId ? 1 : 0;
        }
    }
    const auto check = [&, idCount = store.idCount()](SliceId, ArgsRef args) {
        holds &= args.set < idCounts.size() && args.firstId + idCounts[args.set] <= idCount;
    };
    scanColumns(SliceId(0), rank.size(), check, rank.args);
    return holds;
}

bool hasSoundWork(const Rank& rank)
{
    const SliceId deviceRows = deviceRowCount(rank);
    bool holds = rank.work.size() <= deviceRows;
    Nanos last = -maxTime;
    const auto check = [&](std::size_t, SliceId work) {
        holds = holds && work < deviceRows && rank.role(work) == Role::Work &&
                std::exchange(last, rank.start[work]) <= rank.start[work];
    };
    scanColumns(std::size_t(0), rank.work.size(), check, rank.work);
    return holds && isRangeInTime(rank.extent) && rank.instantCount <= rank.size() &&
           rank.blockEnd.size() == (std::size_t(rank.size()) + Rank::blockSize - 1) / Rank::blockSize;
}

bool hasSoundSteps(const Rank& rank)
{
    const auto isStep = [](const Step& step) {
        return isRangeInTime(step.marked) && isRangeInTime(step.extent) && step.phase <= Phase::Mixed;
    };
    const auto hasStep = [&](const StepMark& mark) {
        return std::ranges::binary_search(rank.steps, mark.number, {}, &Step::number);
    };
    return all_of(rank.steps, isStep) && std::ranges::is_sorted(rank.steps, {}, &Step::number) &&
           areSoundMarks(rank, rank.stepMarks) && all_of(rank.stepMarks.marks, hasStep) &&
           hasIdsBelow(rank.step, rank.size(), rank.steps.size(), true);
}

bool hasSoundMeaning(const Rank& rank)
{
    const Meaning& meaning = rank.meaning;
    const SliceId deviceRows = deviceRowCount(rank);
    const auto isText = [&](StringId text) { return text < rank.strings.size(); };
    const auto isWait = [&](const Synchronisation& own) {
        return own.marker < deviceRows && own.kind <= Synchronisation::Kind::StreamForEvent &&
               (own.eventRecord == noSlice || own.eventRecord < rank.size()) &&
               own.eventStream < meaning.streams.size();
    };
    const auto isCopy = [&](const Copy& own) {
        return own.work < deviceRows && isText(own.kind) && std::isfinite(own.gigabytesPerSecond);
    };
    return hasIdsBelow(meaning.streams.ofSlice, deviceRows, meaning.streams.size()) &&
           all_of(meaning.synchronisations, isWait) && all_of(meaning.copies, isCopy) &&
           all_of(meaning.shapes, isText) && all_of(rank.stackTotals, isText, &StackTotal::name);
}

} // namespace

bool isInTime(Nanos time)
{
    return time >= -maxTime && time <= maxTime;
}

bool isRangeInTime(TimeRange range)
{
    return isInTime(range.start) && range.isValid() && range.end <= maxTime + maxDuration;
}

bool isRankNumber(std::int64_t number)
{
    return number >= 0 && number <= 1'000'000'000;
}

bool hasIdsBelow(const PackedColumn<std::uint32_t>& column, std::size_t rowCount, std::size_t limit, bool allowsNone)
{
    // With 1 added, none is 0.
    std::uint32_t most = 0;
    const std::uint32_t shift = allowsNone ? 1 : 0;
    const auto include = [&](std::size_t, std::uint32_t id) { most = std::max(most, id + shift); };
    scanColumns(std::size_t(0), column.size(), include, column);
    return column.size() == rowCount && (column.empty() || most < limit + shift);
}

bool isSoundCounter(const Counter& counter)
{
    return !counter.times.empty() && counter.times.size() == counter.values.size() && all_of(counter.times, isInTime) &&
           all_of(counter.values, [](double value) { return std::isfinite(value); });
}

bool hasSoundRecords(const Rank& rank)
{
    return isSoundInfo(rank.info) && hasSoundTypes(rank) && hasSoundTracks(rank) && hasSoundLinks(rank) &&
           hasSoundCallTable(rank) && all_of(rank.counters, isSoundCounter);
}

bool isSound(const Rank& rank)
{
    return hasSoundRecords(rank) && hasSoundNesting(rank) && hasSoundArgs(rank) && hasSoundWork(rank) &&
           hasSoundSteps(rank) && hasSoundMeaning(rank) && (!rank.memory || rank.memory->isSound());
}

} // namespace traceloom
