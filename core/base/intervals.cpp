#include "core/base/intervals.h"

#include <algorithm>

namespace traceloom {

Intervals::Intervals(std::vector<TimeRange> ranges)
{
    if (!std::ranges::is_sorted(ranges, {}, &TimeRange::start))
        std::ranges::sort(ranges, {}, &TimeRange::start);
    for (const TimeRange range : ranges) {
        if (!m_ranges.empty() && range.start <= m_ranges.back().end)
            m_ranges.back().end = std::max(m_ranges.back().end, range.end);
        else if (range.length() > 0)
            m_ranges.push_back(range);
    }
    Nanos length = 0;
    for (const TimeRange range : m_ranges)
        m_lengthUpTo.push_back(length += range.length());
}

Nanos Intervals::lengthBefore(Nanos time) const
{
    const auto begun = std::size_t(std::ranges::lower_bound(m_ranges, time, {}, &TimeRange::start) - m_ranges.begin());
    return begun == 0 ? 0 : m_lengthUpTo[begun - 1] - TimeRange{time, m_ranges[begun - 1].end}.length();
}

Nanos Intervals::lengthWithin(TimeRange window) const
{
    return window.end > window.start ? lengthBefore(window.end) - lengthBefore(window.start) : 0;
}

Intervals Intervals::without(const Intervals& other) const
{
    std::vector<TimeRange> rest;
    auto hole = other.m_ranges.begin();
    for (TimeRange range : m_ranges) {
        while (hole != other.m_ranges.end() && hole->end <= range.start)
            ++hole;
        for (auto next = hole; next != other.m_ranges.end() && next->start < range.end; ++next) {
            rest.push_back({range.start, next->start});
            range.start = next->end;
        }
        rest.push_back(range);
    }
    return Intervals(std::move(rest));
}

} // namespace traceloom
