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

// The extremes of any run of a counter's samples, in logarithmic time.
class CounterExtremes {
public:
    explicit CounterExtremes(const Counter& counter);

    ValueRange extremes(const Counter& counter, std::size_t first, std::size_t end) const;
    std::size_t bytes() const { return m_levels.empty() ? 0 : bytesOf(m_levels.front()) * fanOut / (fanOut - 1); }

private:
    static constexpr std::size_t fanOut = 8;

    std::vector<std::vector<ValueRange>> m_levels; // of whole groups only, finest first
};

} // namespace traceloom
