#pragma once

#include "core/model/rank.h"

// The passes that derive a rank's relations. Those that take the rank need its columns sorted.
namespace traceloom {

enum class FlowPhase : std::uint8_t {
    Start,
    Link, // a step, or a start if the flow is not open
    Step,
    Finish,       // one start may have several
    FinishAtNext, // on the next slice of its track
    Close,        // a finish that frees the id
};

// The parts of a flow share `kind` and `id`.
struct FlowEnd {
    StringId kind;
    std::int64_t id;
    TrackId track;
    Nanos time;
    FlowPhase phase;
    SliceId slice = noSlice; // if unset, the innermost one at that time
    StringId category = 0;
};

bool trackPrecedes(const Track& a, const Track& b);

void nestSlices(Rank& rank);
// `apiCalls` is in file order, and gets sorted. The first call with a correlation is the launch.
PackedColumn<Flow> matchLaunches(std::span<Correlated> apiCalls, const PackedColumn<Correlated>& deviceSlices);
void linkFlows(Rank& rank, PlainColumn<FlowEnd> ends);
// A flow from an API call to work that has no launch becomes its launch.
void takeLaunchesFromFlows(Rank& rank);
// Fills `work`, `blockEnd` and `extent`, and sorts the counters' samples.
void orderByTime(Rank& rank);

} // namespace traceloom
