#pragma once

#include "core/analysis/stacks/flame_graph.h"
#include "widgets/figures/figure.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"

namespace traceloom {

constexpr int flameRowHeight = 19;

struct FlameBox {
    FrameId frame = 0;
    int depth = 0;
    qreal left = 0;
    qreal right = 0;
    bool isAboveZoom = false;
    bool isRemainder = false; // stands for all children of `frame` that are too narrow to draw
};

// The boxes of a flame graph at one width, root at the top. There are at most a few for each pixel of a row.
struct FlameScene {
    std::vector<FlameBox> boxes;
    int rows = 0;

    const FlameBox* boxAt(qreal x, int depth) const;
    const FlameBox* boxOf(FrameId frame) const;
};

FlameScene layOutFlame(const FlameGraph& graph, FrameId zoom, qreal width);

struct FlameStyle {
    QPointF origin;
    qreal rowHeight = flameRowHeight;
    bool hasHighlight = false;
    qreal top = 0; // rows outside these are skipped
    qreal bottom = 0;

    QRectF rectOf(const FlameBox& box) const;
};

void paintFlame(QPainter& painter, const FlameGraph& graph, const FlameScene& scene, const FlameStyle& style,
                const Theme& theme);

QString frameTitle(const FlameGraph& graph, FrameId frame);
QRgb frameColor(const FlameGraph& graph, FrameId index, const Theme& theme);
// Its time, or in a differential graph the change.
QString frameTimeText(const FlameGraph& graph, FrameId index);
TooltipFacts frameFacts(const FlameGraph& graph, FrameId index, bool hasHighlight);

Figure flameFigure(const Inputs& inputs, const std::shared_ptr<const FlameGraph>& graph, FrameId zoom = 0);

} // namespace traceloom
