#pragma once

#include "core/analysis/flame_graph.h"
#include "widgets/export/figure.h"
#include "widgets/support/qt_text.h"

namespace traceloom {

constexpr int flameRowHeight = 19;

struct FlameBox {
    FrameIndex frame = 0;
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
    const FlameBox* boxOf(FrameIndex frame) const;
};

FlameScene layOutFlame(const FlameGraph& graph, FrameIndex zoom, qreal width);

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

QString frameTitle(const FlameGraph& graph, FrameIndex frame);
QRgb frameColor(const FlameGraph& graph, FrameIndex index, const Theme& theme);
// Its time, or in a differential graph the change.
QString frameTimeText(const FlameGraph& graph, FrameIndex index);
TooltipFacts frameFacts(const FlameGraph& graph, FrameIndex index, bool hasHighlight);
QString emptyFlameNotice(const FlameOptions& options);

// GPU time where there is any.
FlameMetric defaultFlameMetric(const Job& job);
Figure flameFigure(const Inputs& inputs, std::shared_ptr<const FlameGraph> graph, FrameIndex zoom = 0);

} // namespace traceloom
