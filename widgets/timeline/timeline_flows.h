#pragma once

#include "widgets/theme/theme.h"
#include "widgets/timeline/timeline_geometry.h"

class QPainter;

namespace traceloom {

// The far end of an arrow: a slice on screen, or a tag at the edge that names one which is out of sight.
struct ArrowEnd {
    QRectF box;
    QString tag; // empty for a slice on screen
    bool isOutgoing = false;
};

// From a slice to its launch or its kernels, and between a forward and a backward operator. None while the slice itself
// is out of sight.
std::vector<ArrowEnd> arrowEndsOf(const TimelineGeometry& geometry, SliceRef current);
void paintFlows(QPainter& painter, const TimelineGeometry& geometry, SliceRef current, const Theme& theme);

} // namespace traceloom
