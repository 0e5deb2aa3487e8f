#pragma once

#include "core/layout/levels.h"

namespace traceloom {

struct LevelStats {
    Nanos active = 0; // the time above zero
    double mean = 0;  // over that time
    double peak = 0;
};

inline LevelStats statsOf(Level& level)
{
    LevelStats stats;
    level.forEachStretch([&](TimeRange range, double sum) {
        stats.active += range.length();
        stats.mean += sum * double(range.length());
        stats.peak = std::max(stats.peak, sum);
    });
    stats.mean /= double(std::max<Nanos>(stats.active, 1));
    return stats;
}

} // namespace traceloom
