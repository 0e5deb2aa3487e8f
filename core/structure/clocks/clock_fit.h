#pragma once

#include "core/base/time.h"

#include <vector>

namespace traceloom {

// At `time` on one clock, another read `ahead` more.
struct ClockSample {
    Nanos time = 0;
    Nanos ahead = 0;
};

struct ClockFit {
    Nanos offset = 0;     // at the pivot
    double drift = 0;     // 0 unless it stands well out of the scatter
    double deviation = 0; // the median distance of the samples from the line
    double spread = 0;    // the distance within which four fifths of them lie
};

// A line through the samples that a minority of wrong ones does not move. Takes at least one.
ClockFit fitClock(std::vector<ClockSample> samples, Nanos pivot);

} // namespace traceloom
