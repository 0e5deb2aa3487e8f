#pragma once

#include "core/base/time.h"

#include <vector>

namespace traceloom {

// A set of instants, as ascending ranges that do not touch.
class Intervals {
public:
    Intervals() = default;
    // In any order; they may overlap.
    explicit Intervals(std::vector<TimeRange> ranges);

    const std::vector<TimeRange>& ranges() const { return m_ranges; }
    // In logarithmic time.
    Nanos lengthWithin(TimeRange window) const;
    Intervals without(const Intervals& other) const;

private:
    Nanos lengthBefore(Nanos time) const;

    std::vector<TimeRange> m_ranges;
    std::vector<Nanos> m_lengthUpTo; // the end of each range
};

} // namespace traceloom
