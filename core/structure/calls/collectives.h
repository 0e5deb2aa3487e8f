#pragma once

#include "core/base/memo.h"
#include "core/model/job.h"
#include "core/structure/steps/rank_digest.h"

#include <map>

namespace traceloom {

using CollectiveId = std::uint32_t;
constexpr CollectiveId noCollective = ~CollectiveId(0);

struct CallRef {
    std::uint32_t rank = 0; // its position in the job
    std::uint32_t call = 0;

    bool operator==(const CallRef&) const = default;
};

inline const Call& callOf(const Job& job, CallRef ref)
{
    return job.ranks[ref.rank].digest->calls.calls[ref.call];
}

struct CollectiveGroup {
    std::string name; // empty where the trace names none, and the ranks' times told the group
    std::string description;
    int size = 0;                     // with the members that have no trace; 0 if it is not known
    std::vector<std::uint32_t> ranks; // the positions of those that have, in the group's order
    bool mayHideRanks = false;        // the late one need not be among them
};

// One call from each member that has a trace, or a send with its receive.
struct Collective {
    GroupId group = 0;
    StringId operation = 0;
    std::uint32_t firstMember = 0;
    std::uint32_t memberCount = 0;
    bool isMessage = false; // then the sender is the first member
    CallRef last;           // to start
    std::optional<std::int64_t> step;
    std::optional<std::int64_t> bytes;
    TimeRange range; // in job time, from the first start to the last end
    Nanos wait = 0;  // from the first start to the last
    Nanos transfer = 0;
    bool awaitsProfiler = false; // its wait comes from profilers that started at different times
};

// How far a rank's clock is ahead of the lowest rank's.
struct ClockOffset {
    Nanos offset = 0; // when the lowest rank's trace begins
    double drift = 0;
    std::int64_t collectives = 0; // that the estimate rests on
};

// A rank's call within its collective.
struct Arrival {
    SliceId slice = noSlice;
    CollectiveId collective = noCollective;
    Nanos waited = 0; // until the last member started
    Nanos lead = 0;   // the idle time before its slice, with which that wait began

    Nanos waitedInSlice() const { return std::max<Nanos>(waited - lead, 0); }
};

// What the calls of a job's ranks have to do with each other.
struct Collectives {
    StringPool operations;
    std::vector<CollectiveGroup> groups;
    std::vector<Collective> list; // by start
    std::vector<CallRef> members;
    std::vector<ClockOffset> clocks;            // by the rank's position
    std::vector<std::vector<Arrival>> arrivals; // by the rank's position, then by slice

    std::map<std::pair<std::size_t, StepId>, Nanos>
        startWaits; // for profilers that started later, by position and step
    bool areClocksAligned = true;
    Memo graph; // for replays; whatever changes that makes new Collectives too

    std::span<const CallRef> membersOf(const Collective& collective) const
    {
        return std::span(members).subspan(collective.firstMember, collective.memberCount);
    }
    // In 10^9 bytes a second.
    std::optional<double> busBandwidth(const Collective& collective) const;
};

// Those of a rank of the job, or of the run that it is compared with.
std::span<const Arrival> arrivalsOf(const Job& job, int rankNumber);
const Arrival* arrivalIn(std::span<const Arrival> arrivals, SliceId slice);

// The collective that a slice of the job takes part in, or null.
const Collective* collectiveOf(const Job& job, SliceRef slice);
SliceRef sliceOf(const Job& job, CallRef ref);

} // namespace traceloom
