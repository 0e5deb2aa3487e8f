#pragma once

#include "core/model/rank.h"

// The passes that derive a rank's relations from its sorted columns, in the order in which they run.
namespace traceloom {

struct Correlated {
    std::int64_t correlation;
    SliceIndex slice;
};

// The start and the finish of a flow share `kind` and `id`.
struct FlowEnd {
    StringId kind;
    std::int64_t id;
    TrackIndex track;
    Nanos time;
    bool isStart;
};

bool trackPrecedes(const Track& a, const Track& b);

void nestSlices(Rank& rank);
// `apiCalls` is in file order: the first call with a correlation is the launch.
void linkLaunches(Rank& rank, std::span<const Correlated> apiCalls, std::span<const Correlated> deviceSlices);
void linkFlows(Rank& rank, std::vector<FlowEnd> ends);
void assignSteps(Rank& rank);
// Fills `work`, `blockEnd`, `extent` and the steps' extents, and sorts the counters' samples.
void orderByTime(Rank& rank);

} // namespace traceloom
