#pragma once

#include "widgets/timeline/timeline_geometry.h"

namespace traceloom {

// HTML for what lies under the pointer, or empty.
QString timelineTooltip(const TimelineGeometry& geometry, const TimelineHit& hit, QPointF position);

} // namespace traceloom
