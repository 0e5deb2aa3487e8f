#include "core/layout/counter_extremes.h"

namespace traceloom {

CounterExtremes::CounterExtremes(const Counter& counter)
{
    for (std::size_t count = counter.values.size() / fanOut; count > 0; count /= fanOut) {
        std::vector<ValueRange> level(count);
        for (std::size_t i = 0; i < count * fanOut; ++i)
            level[i / fanOut].include(m_levels.empty() ? ValueRange{counter.values[i], counter.values[i]}
                                                       : m_levels.back()[i]);
        m_levels.push_back(std::move(level));
    }
}

ValueRange CounterExtremes::extremes(const Counter& counter, std::size_t first, std::size_t end) const
{
    ValueRange found;
    for (std::size_t depth = 0; first < end; ++depth, first /= fanOut, end /= fanOut) {
        const auto include = [&](std::size_t i) {
            found.include(depth == 0 ? ValueRange{counter.values[i], counter.values[i]} : m_levels[depth - 1][i]);
        };
        while (first < end && first % fanOut != 0)
            include(first++);
        while (first < end && end % fanOut != 0)
            include(--end);
    }
    return found;
}

} // namespace traceloom
