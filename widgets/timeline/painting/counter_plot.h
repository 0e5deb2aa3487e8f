#pragma once

#include "widgets/theme/theme.h"
#include "widgets/timeline/timeline_geometry.h"

class QPainter;

namespace traceloom {

// A counter holds each value until the next. A pixel shows the highest within it, so that no peak is lost.
void paintCounter(QPainter& painter, const TimelineGeometry& geometry, const PlacedRow& placed, const Theme& theme,
                  qreal scale);

QString counterValueText(const Counter& counter, double value);
std::string counterScaleText(const TimelineRow& row);
std::optional<double> counterValueAt(const TimelineRow& row, Nanos jobTime);

} // namespace traceloom
