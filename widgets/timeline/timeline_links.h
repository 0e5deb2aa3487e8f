#pragma once

#include "core/analysis/highlight/highlight.h"
#include "widgets/theme/theme.h"
#include "widgets/timeline/timeline_geometry.h"

class QPainter;

namespace traceloom {

// The lines that tie slices together.

// The same call on the other ranks, and the one that came last.
void paintCounterparts(QPainter& painter, const TimelineGeometry& geometry, SliceRef current, const Theme& theme);
// From each send to its receive, while they are few enough to be told apart.
void paintMessages(QPainter& painter, const TimelineGeometry& geometry, const Theme& theme);
// A highlight's paths, along the top of the tracks that they run on.
void paintPaths(QPainter& painter, const TimelineGeometry& geometry, const Highlight& highlight, const Theme& theme);

} // namespace traceloom
