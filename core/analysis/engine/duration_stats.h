#pragma once

#include "core/base/time.h"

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
    Nanos total = 0;
    Nanos min = std::numeric_limits<Nanos>::max();
    Nanos max = 0;
    WideSum squares;

    double mean() const { return count > 0 ? double(total) / double(count) : 0; }

    double deviation() const
    {
        if (count <= 1)
            return 0;
        // About the whole part of the mean, in integers. About zero, rounding would drown a small spread.
        const auto rest = std::uint64_t(total % count);
        WideSum spread = squares;
        spread += -WideSum::product(std::uint64_t(total / count), std::uint64_t(total) + rest);
        return std::sqrt(std::max(spread.value() - double(rest) * double(rest) / double(count), 0.0) /
                         double(count - 1));
    }

    void add(Nanos duration)
    {
        add({1, duration, duration, duration, WideSum::product(std::uint64_t(duration), std::uint64_t(duration))});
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

} // namespace traceloom
