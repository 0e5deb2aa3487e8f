#pragma once

#include "core/structure/calls/collectives.h"

#include <functional>

namespace traceloom {

// One rank's calls of a channel, by start.
struct CallSeries {
    std::uint32_t rank = 0;
    std::vector<std::uint32_t> calls;
};

// Calls that can only match each other: those of one group and operation, or of one direction of a pair.
struct Channel {
    GroupId group = 0;
    StringId operation = 0;
    bool isMessage = false;
    bool isGuess = false;           // nothing but equal counts says that these ranks form a group
    std::vector<CallSeries> series; // one for each member
    bool isNamed = false;           // the traces tell its members
};

// Sorts the job's calls into channels, and fills the groups and operations of `out`. Where a trace names no
// groups, ranks whose calls keep ending together are one. Calls that lack a partner are in no channel.
std::vector<Channel> findChannels(const Job& job, Collectives& out);

// visit(one call of each series) for the calls that have the same sequence number, or else the same place in a
// step in which all made equally many. Clocks play no part.
void forEachCounterpart(const Job& job, std::span<const CallSeries* const> series, bool trustsSequence,
                        const std::function<void(std::span<const CallRef>)>& visit);
void forEachCounterpart(const Job& job, const Channel& channel,
                        const std::function<void(std::span<const CallRef>)>& visit);

// On the trace's own clock, counted from the Unix epoch.
inline TimeRange recordedRange(const Job& job, CallRef ref)
{
    return callOf(job, ref).range.shifted(job.ranks[ref.rank].data->info.baseTime);
}

} // namespace traceloom
