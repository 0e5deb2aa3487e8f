#pragma once

#include "widgets/timeline/painting/timeline_ruler.h"

namespace traceloom {

QRgb backgroundOf(const TimelineRow& row, const Theme& theme);

// What lies behind the rows: their tints, the lines of ticks and steps, and the borders. `image` is as for
// TimelinePainter.
void paintBackgrounds(QPainter& painter, const TimelineGeometry& geometry, const std::vector<RulerTick>& ticks,
                      const Theme& theme, QImage* image);

} // namespace traceloom
