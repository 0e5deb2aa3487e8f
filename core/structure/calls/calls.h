#pragma once

#include "core/model/rank.h"

namespace traceloom {

using GroupId = std::uint32_t;
constexpr GroupId noGroup = ~GroupId(0);

// One rank's part in a collective or a message.
struct Call {
    TimeRange range; // on the rank's clock
    SliceId slice = noSlice;
    StepId step = noStep;
    TrackId track = 0;
    StringId operation = 0;
    GroupId group = noGroup;
    CallKind kind = CallKind::Collective;
    std::optional<int> peer;
    std::optional<std::int64_t> sequence; // a count of the group's calls
    std::optional<std::int64_t> bytes;
};

// A rank's communication kernels or, if it has none, its collectives on the host.
struct RankCalls {
    StringPool operations;
    std::vector<ProcessGroup> groups;
    std::vector<Call> calls; // by start
    bool areOnHost = false;
    bool areCertain = false; // their sequence numbers pair them, whatever their times
};

RankCalls callsOf(const Rank& rank);

// In a broadcast, a reduce, a gather or a scatter, members leave when they please.
bool endsTogether(std::string_view operation);

// Bus bandwidth over algorithm bandwidth; unknown where it depends on a size that is not.
std::optional<double> busFactor(std::string_view operation, int groupSize);

} // namespace traceloom
