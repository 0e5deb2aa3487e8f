#pragma once

#include "core/analysis/table.h"
#include "core/support/time.h"

#include <cmath>

namespace traceloom {

struct DurationStats {
    std::int64_t count = 0;
    Nanos total = 0;
    Nanos min = std::numeric_limits<Nanos>::max();
    Nanos max = 0;
    // Squares are taken about the first value. About zero they would drown a small spread in rounding.
    Nanos pivot = 0;
    double squares = 0;

    double mean() const { return count > 0 ? double(total) / double(count) : 0; }
    double deviation() const
    {
        return count > 1 ? std::sqrt(std::max(squaresAbout(mean() - double(pivot)), 0.0) / double(count - 1)) : 0;
    }

    void add(Nanos duration)
    {
        pivot = count == 0 ? duration : pivot;
        squares += double(duration - pivot) * double(duration - pivot);
        ++count;
        total += duration;
        min = std::min(min, duration);
        max = std::max(max, duration);
    }

    void add(const DurationStats& other)
    {
        pivot = count == 0 ? other.pivot : pivot;
        squares += other.squaresAbout(double(pivot - other.pivot));
        count += other.count;
        total += other.total;
        min = std::min(min, other.min);
        max = std::max(max, other.max);
    }

private:
    double squaresAbout(double offsetFromPivot) const
    {
        const double distances = double(total) - double(count) * double(pivot);
        return squares - 2 * offsetFromPivot * distances + double(count) * offsetFromPivot * offsetFromPivot;
    }
};

} // namespace traceloom
