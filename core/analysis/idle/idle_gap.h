#pragma once

#include "core/model/job.h"

namespace traceloom {

enum class GapCause : std::uint8_t {
    HostWait,    // the next work was not launched until after the gap began
    OtherStream, // it was queued, and started as work on another stream ended
    BackToBack,  // it was queued, and the gap is the usual one between two kernels
    Unknown,
};

// A stretch without work on some streams of one rank, and what the work after it was waiting for.
struct IdleGap {
    int rank = 0;
    TimeRange range; // on the rank's clock
    SliceId previous = noSlice;
    SliceId next = noSlice;
    GapCause cause = GapCause::Unknown;
    SliceId awaited = noSlice; // the work on the other stream
    // For a host wait: the slices with the most self time on the launching thread until the launch, with that time.
    std::vector<std::pair<SliceId, Nanos>> hostActivity;
};

// The longest gap that reaches into `within`, which is on the rank's clock. No tracks means all streams.
// The time before the first work and after the last is no gap.
std::optional<IdleGap> longestIdleGap(const JobRank& rank, std::span<const TrackId> tracks, TimeRange within);

} // namespace traceloom
