#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <tuple>

namespace traceloom {

using Nanos = std::int64_t;

// Times stay within about 126 years of zero, so the difference of any two fits.
constexpr Nanos maxTime = 4'000'000'000'000'000'000;

// 100 days. A longer one is an end time written as a duration, and sums of such would overflow.
constexpr Nanos maxDuration = 100 * 86'400 * Nanos(1'000'000'000);

constexpr std::int64_t wrappedSum(std::int64_t a, std::int64_t b)
{
    return std::int64_t(std::uint64_t(a) + std::uint64_t(b));
}

constexpr std::int64_t wrappedDifference(std::int64_t a, std::int64_t b)
{
    return std::int64_t(std::uint64_t(a) - std::uint64_t(b));
}

// Half-open: [start, end).
struct TimeRange {
    Nanos start = 0;
    Nanos end = 0;

    static constexpr auto packedMembers() { return std::tuple(&TimeRange::start, &TimeRange::end); }
    static constexpr TimeRange everything() { return {-2 * maxTime, 2 * maxTime}; }
    // The identity of united().
    static constexpr TimeRange nothing() { return {2 * maxTime, -2 * maxTime}; }

    constexpr bool isValid() const { return start <= end; }
    constexpr Nanos length() const { return end > start ? end - start : 0; }
    constexpr bool contains(Nanos time) const { return time >= start && time < end; }
    // An interval of no length reaches into the range if its instant lies in it.
    constexpr bool isReachedBy(TimeRange other) const
    {
        return other.start < end && (other.end > start || other.start >= start);
    }
    constexpr TimeRange clipped(TimeRange to) const { return {std::max(start, to.start), std::min(end, to.end)}; }
    constexpr TimeRange united(TimeRange with) const { return {std::min(start, with.start), std::max(end, with.end)}; }
    constexpr TimeRange shifted(Nanos by) const { return {start + by, end + by}; }
    constexpr bool operator==(const TimeRange&) const = default;
};

// Decimal text times 10^`exponent`, exactly; digits below the nanosecond round to the nearest.
// Microseconds have the exponent 3. Empty if the text is no number or lies beyond maxTime.
std::optional<Nanos> parseDecimal(std::string_view text, int exponent);

// A number with its unit: "10ms", "1.5 s", "250us", "40ns".
std::optional<Nanos> parseDuration(std::string_view text);

} // namespace traceloom
