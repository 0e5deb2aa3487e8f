#pragma once

#include "core/base/time.h"

#include <cmath>

namespace traceloom {

// The stretch of job time on screen. A double cannot hold a date to the nanosecond, so the left edge
// is a whole number plus a fraction. A *share* runs from 0 at that edge to 1 at the right one.
struct Viewport {
    static constexpr double narrowestSpan = 10;

    Nanos start = 0;
    double fraction = 0;
    double span = 1;

    // `margin` is the share of the range to add on each side.
    static Viewport showing(TimeRange range, double margin = 0)
    {
        const double length = double(range.length());
        const double span = std::max(length * (1 + 2 * margin), narrowestSpan);
        return Viewport{range.start, 0, span}.panned((length - span) / 2 / span);
    }

    double shareOf(Nanos time) const { return (double(time - start) - fraction) / span; }
    Nanos timeAt(double share) const { return start + Nanos(std::floor(fraction + share * span)); }
    TimeRange range() const { return {start, timeAt(1) + 1}; }

    Viewport panned(double share) const
    {
        const double offset = fraction + share * span;
        return {start + Nanos(std::floor(offset)), offset - std::floor(offset), span};
    }

    // The time at `anchor` stays where it is.
    Viewport withSpan(double newSpan, double anchor) const
    {
        newSpan = std::max(newSpan, narrowestSpan);
        Viewport moved = panned(anchor * (1 - newSpan / span));
        moved.span = newSpan;
        return moved;
    }

    Viewport keptWithin(const Viewport& bounds) const
    {
        const double left = double(start - bounds.start) + fraction - bounds.fraction;
        if (span >= bounds.span)
            return bounds;
        if (left >= 0 && left + span <= bounds.span)
            return *this;
        return bounds.withSpan(span, left < 0 ? 0 : 1);
    }

    bool operator==(const Viewport&) const = default;
};

// All of a job, with a little room on either side.
inline Viewport wholeViewport(TimeRange extent)
{
    return Viewport::showing(extent, 0.006);
}

} // namespace traceloom
