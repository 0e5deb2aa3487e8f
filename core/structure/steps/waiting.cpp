#include "core/structure/steps/waiting.h"

namespace traceloom {
namespace {

// A blocking call of gloo leaves no slice on the caller's thread. That thread starts the call, and then starts nothing
// until the call is done.
void addWaitsAfterStarts(const Rank& rank, const Intervals& running, std::vector<TimeRange>& waits)
{
    const std::vector<char> starts = rank.typesWith(Trait::PeerWait);
    for (const Track& track : rank.tracks) {
        for (SliceId slice = track.begin; !track.isOnDevice && slice < track.end; ++slice) {
            if (starts[rank.type[slice]] == 0)
                continue;
            SliceId next = rank.firstFrom(track, rank.end(slice));
            while (next < track.end && rank.role(next) != Role::Operator && rank.role(next) != Role::ApiCall)
                ++next;
            const TimeRange silence{rank.end(slice), next < track.end ? rank.start[next] : rank.extent.end};
            const auto call = std::ranges::upper_bound(running.ranges(), silence.start, {}, &TimeRange::end);
            waits.push_back(rank.range(slice));
            if (call != running.ranges().end() && call->end <= silence.end)
                waits.push_back({silence.start, call->end});
        }
    }
}

// Without a device, operators are the computation, but for the waits within them.
Intervals computationOf(const Rank& rank, const Intervals& waits)
{
    const std::vector<char> computes = rank.typesWhere([&](const SliceType& type, auto) {
        return rank.work.empty()
                   ? type.role == Role::Operator && !type.has(Trait::PeerWait) && !type.has(Trait::HostCollective)
                   : type.workClass == WorkClass::Computation;
    });
    std::vector<TimeRange> ranges;
    for (std::size_t i = 0; i < (rank.work.empty() ? rank.size() : rank.work.size()); ++i) {
        if (const SliceId slice = rank.work.empty() ? SliceId(i) : rank.work[i]; computes[rank.type[slice]] != 0)
            ranges.push_back(rank.range(slice));
    }
    Intervals computation(std::move(ranges));
    return rank.work.empty() ? computation.without(waits) : computation;
}

} // namespace

Intervals hostWaitsOf(const Rank& rank)
{
    if (!rank.hasTypeWith(Trait::Waiting) && !rank.hasTypeWith(Trait::HostCollective))
        return {};
    // A helper thread may sit in a receive all the time.
    std::vector<bool> launches(rank.tracks.size());
    for (const SliceId work : rank.work) {
        if (rank.launch[work] != noSlice)
            launches[rank.trackOf(rank.launch[work])] = true;
    }
    const bool takesAnyThread = std::ranges::count(launches, true) == 0;
    std::vector<TimeRange> waits;
    std::vector<TimeRange> running;
    for (TrackId track = 0; track < rank.tracks.size(); ++track) {
        for (SliceId slice = rank.tracks[track].begin; slice < rank.tracks[track].end; ++slice) {
            const SliceType& type = rank.typeOf(slice);
            if (type.has(Trait::Waiting) && (takesAnyThread || launches[track]))
                waits.push_back(rank.range(slice));
            else if (type.has(Trait::HostCollective))
                running.push_back(rank.range(slice));
        }
    }
    if (running.empty())
        return Intervals(std::move(waits));
    // Only while a call runs: the same operators also start NCCL's, and return at once.
    const Intervals calls(std::move(running));
    std::vector<TimeRange> silences;
    addWaitsAfterStarts(rank, calls, silences);
    const Intervals waited = calls.without(calls.without(Intervals(std::move(silences))));
    waits.insert(waits.end(), waited.ranges().begin(), waited.ranges().end());
    return Intervals(std::move(waits));
}

Intervals exposedTimeOf(const Rank& rank)
{
    const Intervals waits = hostWaitsOf(rank);
    std::vector<TimeRange> ranges = waits.ranges();
    for (const Call& call : rank.meaning.calls.calls)
        ranges.push_back(call.range);
    Nanos busyUntil = rank.extent.start;
    for (const SliceId work : rank.work) {
        const bool waitsBefore = rank.info.idling == Idling::WaitsBeforeCalls && busyUntil < rank.start[work];
        if (rank.typeOf(work).workClass == WorkClass::Communication)
            ranges.push_back({waitsBefore ? busyUntil : rank.start[work], rank.end(work)});
        busyUntil = std::max(busyUntil, rank.end(work));
    }
    if (rank.info.idling == Idling::Waits)
        ranges.push_back(rank.extent);
    return ranges.empty() ? Intervals() : Intervals(std::move(ranges)).without(computationOf(rank, waits));
}

} // namespace traceloom
