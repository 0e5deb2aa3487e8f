#pragma once

#include "core/model/rank.h"

namespace traceloom {

struct ValueRange {
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();

    void include(ValueRange other)
    {
        low = std::min(low, other.low);
        high = std::max(high, other.high);
    }
};

// The extremes of a counter, and the highest value in any stretch of time, in logarithmic time.
class CounterExtremes {
public:
    explicit CounterExtremes(const Counter& counter);

    ValueRange extremes() const { return m_extremes; }
    // For each two neighbours among the ascending `borders`: the highest value that the counter has from the one to the
    // other. It is minus infinity before the first sample.
    std::vector<double> highestBetween(const Counter& counter, std::span<const Nanos> borders) const;
    std::size_t bytes() const { return bytesOf(m_blockStarts) + (m_levels.empty() ? 0 : bytesOf(m_levels[0]) / 7 * 8); }

private:
    static constexpr std::size_t fanOut = 8;

    // The number of samples up to each border.
    std::vector<std::size_t> countsUpTo(const Counter& counter, std::span<const Nanos> borders) const;
    double highest(const Counter& counter, std::size_t first, std::size_t last) const;

    ValueRange m_extremes;
    std::vector<Nanos> m_blockStarts;          // of the packed times
    std::vector<std::vector<double>> m_levels; // the highest of each group, finest first
};

} // namespace traceloom
