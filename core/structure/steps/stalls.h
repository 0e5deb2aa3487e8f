#pragma once

#include "core/structure/steps/rank_digest.h"

namespace traceloom {

// A stretch in which the whole device waited for the host to launch `next`, or a host alone for its data.
struct StallStretch {
    Stall cause = Stall::OtherHost;
    TimeRange range;
    Nanos length = 0; // the part of the range that has this cause
    SliceId next = noSlice;
    SliceId culprit = noSlice; // the data loader's slice, the blocking call, or the launch
};

std::vector<StallStretch> stallsOf(const Rank& rank);

} // namespace traceloom
