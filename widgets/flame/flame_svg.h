#pragma once

#include "widgets/flame/flame_scene.h"

namespace traceloom {

// The flame graph as SVG that a browser can zoom and search. It also holds frames that are too narrow to see until
// then.

int flameSvgHeight(const FlameGraph& graph, FrameId zoom, int width);

// One group. Names are only ever text and attributes in it, and its script is the same for every graph.
QString flameSvg(const FlameGraph& graph, FrameId zoom, bool hasHighlight, const QRect& area, const Theme& theme);

} // namespace traceloom
