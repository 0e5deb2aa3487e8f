#pragma once

#include "core/analysis/replay/work_order.h"
#include "core/base/intervals.h"

namespace traceloom {

// A stretch in which the host waits for work. It is empty where the work was over before the host asked.
struct HostWait {
    TimeRange range;
    PieceId awaited = noPiece;
    PieceId alsoAwaited = noPiece;
    SliceId slice = noSlice;
};

// The threads that drive a rank, taken as one: PyTorch's main thread rests while its backward thread launches.
struct HostActivity {
    std::vector<TrackId> threads; // the main one first; none if the trace does not show what drives the work
    TimeRange extent;
    std::vector<Nanos> launches; // ascending, each once
    std::vector<HostWait> waits; // in order, and with no launch of those threads within them
    Intervals waiting;           // those, and the many short waits for room in a full queue
    Intervals operators;         // of a rank that computes on its host
};

std::vector<TrackId> drivingThreadsOf(const Rank& rank);

HostActivity hostActivityOf(const Rank& rank, const WorkOrder& order);

// The time that those threads spend in slices with this text in their names, or with just this name.
std::vector<TimeRange> hostTimeIn(const Rank& rank, std::span<const TrackId> threads, std::string_view text,
                                  bool isWholeName);

} // namespace traceloom
