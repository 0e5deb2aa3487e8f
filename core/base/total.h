#pragma once

#include "core/base/time.h"

#include <compare>
#include <concepts>
#include <cstdint>
#include <limits>
#include <tuple>

namespace traceloom {

// A sum of durations. One fits into 64 bits, but a thousand long ones need not, so this has 128 and is exact.
struct Total {
    std::int64_t high = 0; // times 2^64
    std::int64_t low = 0;  // the whole value, while it fits

    constexpr Total(Nanos time = 0) : low(time) {}

    // Of a size below 2^126.
    static Total nearest(double value);

    bool fits() const { return high == 0; }
    // The nearest that fits.
    Nanos capped() const
    {
        return fits() ? low : high > 0 ? std::numeric_limits<Nanos>::max() : std::numeric_limits<Nanos>::min();
    }
    explicit operator double() const { return double(high) * 0x1p64 + double(low); }

    Total& operator+=(Nanos time)
    {
        const std::int64_t sum = wrappedSum(low, time);
        if (((low ^ sum) & (time ^ sum)) < 0) [[unlikely]]
            high = wrappedSum(high, time < 0 ? -1 : 1);
        low = sum;
        return *this;
    }
    Total& operator+=(Total other)
    {
        high = wrappedSum(high, other.high);
        return *this += other.low;
    }
    Total& operator-=(Total other)
    {
        // -x is ~x + 1, and ~low is -low - 1, which always fits.
        high = wrappedDifference(high, other.high);
        return (*this += ~other.low) += 1;
    }
    friend Total operator+(Total a, Total b) { return a += b; }
    friend Total operator-(Total a, Total b) { return a -= b; }
    // Rounds towards zero.
    Total operator/(std::uint32_t divisor) const;
    friend bool operator==(Total a, Total b) = default;
    friend auto operator<=>(Total a, Total b) { return a.high != b.high ? a.high <=> b.high : a.low <=> b.low; }
};

// For the codec.
template <class It>
requires std::same_as<std::remove_const_t<It>, Total>
auto fieldsOf(It& it)
{
    return std::tie(it.low, it.high);
}

} // namespace traceloom
