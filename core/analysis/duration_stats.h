#pragma once

#include "core/analysis/table.h"
#include "core/support/time.h"

#include <cmath>

namespace traceloom {

// The spread is kept as squared distances from the mean, which stays accurate where sums of squares do not.
struct DurationStats {
    std::int64_t count = 0;
    Nanos total = 0;
    Nanos min = std::numeric_limits<Nanos>::max();
    Nanos max = 0;
    double squaredDistances = 0;

    double mean() const { return count > 0 ? double(total) / double(count) : 0; }
    double deviation() const { return count > 1 ? std::sqrt(squaredDistances / double(count - 1)) : 0; }

    void add(Nanos duration) { add({1, duration, duration, duration, 0}); }
    void add(const DurationStats& other)
    {
        if (count > 0 && other.count > 0) {
            const double gap = other.mean() - mean();
            squaredDistances += gap * gap * double(count) * double(other.count) / double(count + other.count);
        }
        squaredDistances += other.squaredDistances;
        count += other.count;
        total += other.total;
        min = std::min(min, other.min);
        max = std::max(max, other.max);
    }
};

} // namespace traceloom
