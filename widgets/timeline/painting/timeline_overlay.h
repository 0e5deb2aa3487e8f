#pragma once

#include "widgets/selection/selection.h"
#include "widgets/theme/theme.h"
#include "widgets/timeline/timeline_geometry.h"

class QPainter;

namespace traceloom {

// What is drawn over the lanes. It changes with every move of the pointer, and they do not.
struct TimelineOverlay {
    std::optional<TimeRange> scope; // the rest is veiled
    TrackChoice scopeTracks;
    std::optional<SliceRef> current;
    std::optional<SliceRef> hovered;
    std::optional<TimeRange> gap;
    std::optional<GapPlace> gapPlace;
    std::vector<Mark> marks;
};

TimelineOverlay overlayFor(const Selection& selection, std::vector<Mark> marks);
std::optional<TimeRange> veiledOutside(const Scope& scope, const Job& job);
void paintTimelineOverlay(QPainter& painter, const TimelineGeometry& geometry, const TimelineOverlay& overlay,
                          const Theme& theme);

// A mark's flag on the ruler; empty if it is off screen.
QRectF flagOf(const Mark& mark, const TimelineGeometry& geometry);

} // namespace traceloom
