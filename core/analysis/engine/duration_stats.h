#pragma once

#include "core/base/total.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace traceloom {

// An unsigned sum of products that wraps at 2^128. Being exact, it is the same in whatever order it is added up.
struct WideSum {
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    static WideSum product(std::uint64_t a, std::uint64_t b)
    {
        constexpr std::uint64_t half = 0xFFFFFFFF;
        if ((a | b) <= half)
            return {a * b};
        WideSum sum{(a & half) * (b & half), (a >> 32) * (b >> 32)};
        for (const std::uint64_t cross : {(a & half) * (b >> 32), (a >> 32) * (b & half)})
            sum += {cross << 32, cross >> 32};
        return sum;
    }

    WideSum& operator+=(WideSum other)
    {
        low += other.low;
        high += other.high + (low < other.low ? 1 : 0);
        return *this;
    }

    WideSum operator-() const { return WideSum{~low, ~high} += {1}; }
    double value() const { return std::ldexp(double(high), 64) + double(low); }
};

struct DurationStats {
    std::int64_t count = 0;
    Total total;
    Nanos min = std::numeric_limits<Nanos>::max();
    Nanos max = 0;
    WideSum squares;

    double mean() const { return count > 0 ? double(total) / double(count) : 0; }

    double deviation() const
    {
        if (count <= 1)
            return 0;
        // About the whole part of the mean, in integers. About zero, rounding would drown a small spread.
        const auto centre = std::uint64_t(total.fits() ? total.low / count
                                                       : Nanos(std::clamp(mean() * (1 - 1e-15), 0.0, double(maxTime))));
        const std::uint64_t rest = std::uint64_t(total.low) - centre * std::uint64_t(count);
        const Total factor = total + Nanos(rest);
        WideSum spread = squares;
        spread += -(WideSum::product(centre, std::uint64_t(factor.low)) +=
                    {0, centre * (std::uint64_t(factor.high) - (factor.low < 0 ? 1 : 0))});
        return std::sqrt(std::max(spread.value() - double(rest) * double(rest) / double(count), 0.0) /
                         double(count - 1));
    }

    void add(Nanos duration)
    {
        squares += WideSum::product(std::uint64_t(duration), std::uint64_t(duration));
        ++count;
        total += duration;
        min = std::min(min, duration);
        max = std::max(max, duration);
    }

    void add(const DurationStats& other)
    {
        squares += other.squares;
        count += other.count;
        total += other.total;
        min = std::min(min, other.min);
        max = std::max(max, other.max);
    }
};

// The part of a row that gives them.
struct DurationFigures {
    std::int64_t count = 0;
    Total total;
    Nanos min = 0;
    Nanos max = 0;
    double mean = 0;
    double deviation = 0;
};

inline DurationFigures figuresOf(const DurationStats& stats)
{
    return {stats.count, stats.total, stats.min, stats.max, stats.mean(), stats.deviation()};
}

} // namespace traceloom
