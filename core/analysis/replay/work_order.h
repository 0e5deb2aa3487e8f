#pragma once

#include "core/analysis/replay/rank_graph.h"

namespace traceloom {

using PieceId = std::uint32_t;
constexpr PieceId noPiece = ~PieceId(0);
constexpr Nanos neverLaunched = -2 * maxTime;
// Two clocks of one machine, or two ends of one wait, may disagree by so much.
constexpr Nanos timeTolerance = 30'000;
constexpr Nanos longestGapInATask = 50'000;

// A kernel, a copy, or a call that meets other ranks.
struct WorkPiece {
    TimeRange range; // without what the piece before it covers
    Nanos launchedAt = neverLaunched;
    SliceId slice = noSlice;
    SliceId launch = noSlice;
    PieceId previous = noPiece; // in its lane
    std::uint32_t lane = 0;     // a stream has one for its calls, and one for the rest
    std::uint32_t site = 0;     // of a call
    bool isCall = false;
};

struct PieceWait {
    PieceId from = noPiece;
    PieceId to = noPiece;
    EdgeKind kind = EdgeKind::StreamWait;
};

struct WorkRun {
    TimeRange range;
    PieceId last = noPiece;
};

// What each piece of a rank's work had to wait for on its device. Waits lead from earlier pieces to later ones.
struct WorkOrder {
    PlainColumn<WorkPiece> pieces; // by start
    std::vector<PieceWait> waits;  // across lanes, by the piece that waits
    std::vector<CallSite> sites;
    std::vector<PieceId> byEnd;
    std::vector<WorkRun> runsOnHost; // only where all work is slices of one thread
    std::uint32_t laneCount = 0;

    // The place in `byEnd` of the first piece that ends after this time.
    std::size_t countEndedBy(Nanos time) const;
};

// Whether the rank's work is slices of its host's threads.
inline bool hasWorkOnHost(const Rank& rank)
{
    return rank.hasWork() && !rank.hasDeviceWork();
}

WorkOrder workOrderOf(const Rank& rank);

} // namespace traceloom
