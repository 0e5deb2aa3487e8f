#include "core/base/intervals.h"

#include <algorithm>

namespace traceloom {

Intervals::Intervals(std::vector<TimeRange> ranges)
{
    if (!std::ranges::is_sorted(ranges, {}, &TimeRange::start))
        std::ranges::sort(ranges, {}, &TimeRange::start);
    // Joined in place, since there may be one for each slice.
    std::size_t count = 0;
    for (const TimeRange range : ranges) {
        if (count > 0 && range.start <= ranges[count - 1].end)
            ranges[count - 1].end = std::max(ranges[count - 1].end, range.end);
        else if (range.length() > 0)
            ranges[count++] = range;
    }
    m_ranges = std::move(ranges);
    m_ranges.resize(count);
    if (count < m_ranges.capacity() / 2)
        m_ranges.shrink_to_fit();
    m_lengthUpTo.reserve(count);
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
