#include "widgets/flame/flame_scene.h"

#include "core/analysis/engine/table.h"
#include "core/analysis/memory/memory_scope.h"
#include "core/base/format.h"
#include "core/layout/rank_layout.h"
#include "core/producers/advice.h"
#include "widgets/flame/flame_svg.h"

#include "core/analysis/engine/job_words.h"
#include <set>

namespace traceloom {
namespace {

constexpr qreal narrowestFrame = 2;

Swatch swatchOfFrame(const FlameGraph& graph, FrameId index)
{
    return swatchOf(graph.frames[index].role, graph.frames[index].workClass);
}

QString amountText(const FlameGraph& graph, Total amount)
{
    return toQt(numberText(double(amount), graph.bytesTitle      ? Unit::Bytes
                                           : graph.countsSamples ? Unit::Samples
                                                                 : Unit::Time));
}

void paintFrameLabel(QPainter& painter, const QRectF& rect, const FlameGraph& graph, FrameId index, const QColor& color)
{
    const QRectF box = rect.adjusted(4, 0, -3, 0);
    const QString name = frameTitle(graph, index).left(300);
    const QString time = frameTimeText(graph, index);
    const QFontMetricsF metrics(painter.font());
    const qreal timeWidth = metrics.horizontalAdvance(time) + 10;
    const bool showsTime = box.width() > std::min(metrics.horizontalAdvance(name), 220.0) + timeWidth;
    drawName(painter, box.adjusted(0, 0, showsTime ? -timeWidth : 0, 0), name, color);
    if (showsTime)
        drawLine(painter, box, time, color, Qt::AlignRight);
}

QString flameTitle(const FlameOptions& options)
{
    QString title = options.metric == FlameMetric::GpuTime ? QObject::tr("Flame graph of GPU time")
                                                           : QObject::tr("Flame graph of CPU time");
    if (options.baseline == FlameBaseline::Control)
        title += QObject::tr(", test against control");
    else if (options.baseline == FlameBaseline::Peers && options.rank)
        title += QObject::tr(", rank %1 against its peers").arg(*options.rank);
    if (options.focus)
        return title +
               (options.isBottomUp ? QObject::tr(", callers of one frame") : QObject::tr(", callees of one frame"));
    return options.isBottomUp ? title + QObject::tr(", bottom-up") : title;
}

} // namespace

const FlameBox* FlameScene::boxAt(qreal x, int depth) const
{
    const auto found = std::find_if(boxes.begin(), boxes.end(), [&](const FlameBox& box) {
        return box.depth == depth && x >= box.left && x < box.right && !box.isRemainder;
    });
    return found != boxes.end() ? &*found : nullptr;
}

const FlameBox* FlameScene::boxOf(FrameId frame) const
{
    const auto found = std::find_if(boxes.begin(), boxes.end(),
                                    [&](const FlameBox& box) { return box.frame == frame && !box.isRemainder; });
    return found != boxes.end() ? &*found : nullptr;
}

FlameScene layOutFlame(const FlameGraph& graph, FrameId zoom, qreal width)
{
    FlameScene scene;
    if (graph.frames[zoom].total <= 0)
        return scene;
    for (FrameId frame = zoom; frame != 0; frame = graph.frames[frame].parent)
        scene.boxes.push_back({graph.frames[frame].parent, 0, 0, width, true});
    std::reverse(scene.boxes.begin(), scene.boxes.end());
    for (FlameBox& box : scene.boxes)
        box.depth = scene.rows++;

    const qreal scale = width / qreal(graph.frames[zoom].total);
    scene.boxes.push_back({zoom, scene.rows, 0, width});
    for (std::size_t next = scene.boxes.size() - 1; next < scene.boxes.size(); ++next) {
        const FlameBox parent = scene.boxes[next];
        scene.rows = std::max(scene.rows, parent.depth + 1);
        if (parent.isRemainder)
            continue;
        const Frame& frame = graph.frames[parent.frame];
        qreal left = parent.left;
        for (const FrameId child : frame.children) {
            const qreal childWidth = qreal(graph.frames[child].total) * scale;
            if (childWidth < narrowestFrame) {
                const qreal end = parent.left + qreal(frame.total - frame.self) * scale;
                scene.boxes.push_back({parent.frame, parent.depth + 1, left, end, false, true});
                break;
            }
            scene.boxes.push_back({child, parent.depth + 1, left, left + childWidth});
            left += childWidth;
        }
    }
    return scene;
}

QRectF FlameStyle::rectOf(const FlameBox& box) const
{
    const qreal left = std::round(box.left);
    const qreal y = std::round(box.depth * rowHeight);
    const qreal height = std::max(std::round((box.depth + 1) * rowHeight) - y - (rowHeight > 4 ? 1 : 0), 1.0);
    return QRectF(left, y, std::max(std::round(box.right) - left - 1, 1.0), height).translated(origin);
}

void paintFlame(QPainter& painter, const FlameGraph& graph, const FlameScene& scene, const FlameStyle& style,
                const Theme& theme)
{
    painter.setFont(pictureFont(11));
    for (const FlameBox& box : scene.boxes) {
        const QRectF rect = style.rectOf(box);
        if (rect.bottom() < style.top || rect.top() > style.bottom)
            continue;
        if (box.isRemainder) {
            if (box.right - box.left >= 1)
                painter.fillRect(rect, QColor(theme.rgb(Swatch::Idle)));
            continue;
        }
        const Frame& frame = graph.frames[box.frame];
        const QRgb color = frameColor(graph, box.frame, theme);
        // The highlighted share of a frame keeps its colour, and the rest fades.
        const qreal litShare = box.isAboveZoom ? 0 : style.hasHighlight ? qreal(frame.lit) / qreal(frame.total) : 1;
        if (litShare < 1)
            painter.fillRect(rect, QColor(litShare > 0 && theme.isDark ? mixColors(theme.surface.rgb(), color, 150)
                                                                       : theme.dimmed(color)));
        if (litShare > 0) {
            const qreal width = std::min(rect.width(), std::max(std::round(rect.width() * litShare), 2.0));
            painter.fillRect(QRectF(rect.topLeft(), QSizeF(width, rect.height())), QColor(color));
        }
        if (rect.width() > 26 && style.rowHeight >= 12)
            paintFrameLabel(painter, rect, graph, box.frame, litShare > 0 ? theme.onSlice : theme.mutedText);
    }
}

QString frameTitle(const FlameGraph& graph, FrameId frame)
{
    return toQt(frame != 0 ? graph.labelOf(frame) : graph.bytesTitle.value_or(graph.rootTitle));
}

QRgb frameColor(const FlameGraph& graph, FrameId index, const Theme& theme)
{
    if (graph.options.baseline == FlameBaseline::None && graph.isPlain && index != 0)
        return theme.colorForName(graph.nameOf(index));
    if (graph.options.baseline == FlameBaseline::None)
        return theme.shadeFor(swatchOfFrame(graph, index), graph.nameOf(index));
    // The full colour from a factor of two, and the root makes a few percent visible.
    const Frame& frame = graph.frames[index];
    const double change = double(frame.change()) / std::max(double(frame.total), 1.0);
    const double strength = std::sqrt(std::clamp(std::abs(change) * 3 - 0.015, 0.0, 1.0));
    return mixColors(theme.rgb(theme.isDark ? Swatch::OtherHost : Swatch::Idle),
                     theme.rgb(change > 0 ? Swatch::Slower : Swatch::Faster), unsigned(strength * 256));
}

QString frameTimeText(const FlameGraph& graph, FrameId index)
{
    const Frame& frame = graph.frames[index];
    return graph.options.baseline == FlameBaseline::None
               ? amountText(graph, frame.total)
               : toQt(numberText(double(frame.change()), graph.countsSamples ? Unit::SamplesChange : Unit::TimeChange));
}

TooltipFacts frameFacts(const FlameGraph& graph, FrameId index, bool hasHighlight)
{
    const Frame& frame = graph.frames[index];
    if (graph.options.baseline != FlameBaseline::None) {
        const bool isOfRuns = graph.options.baseline == FlameBaseline::Control;
        return {
            {QObject::tr("Change"), frameTimeText(graph, index)},
            {isOfRuns ? QObject::tr("Control") : QObject::tr("Median of the peers"), amountText(graph, frame.baseline)},
            {isOfRuns ? QObject::tr("Test") : QObject::tr("This rank"),
             amountText(graph, frame.total - frame.baseline)}};
    }
    const auto timeAndShare = [&](Total time) {
        return amountText(graph, time) + " · " +
               toQt(formatPercent(100.0 * double(time) / double(graph.frames[0].total)));
    };
    TooltipFacts facts{{QObject::tr("Total"), timeAndShare(frame.total)}};
    if (frame.self > 0 && frame.self < frame.total && !graph.options.isBottomUp)
        facts.emplace_back(QObject::tr("Self"), timeAndShare(frame.self));
    if (frame.calls > 0 && !graph.countsSamples)
        facts.emplace_back(graph.bytesTitle ? QObject::tr("Allocations") : QObject::tr("Calls"),
                           toQt(formatCount(frame.calls)));
    if (hasHighlight)
        facts.emplace_back(QObject::tr("Highlighted"), timeAndShare(frame.lit));
    return facts;
}

Figure flameFigure(const Inputs& inputs, const std::shared_ptr<const FlameGraph>& graph, FrameId zoom)
{
    Figure figure{graph->bytesTitle ? QObject::tr("Flame graph of memory")
                                    : toQt(wordedFor(*inputs.job, flameTitle(graph->options).toStdString())),
                  subtitleFor(inputs)};
    const bool isDifferential = graph->options.baseline != FlameBaseline::None;
    figure.subtitle += graph->bytesTitle      ? QObject::tr(" · width is bytes")
                       : graph->countsSamples ? QObject::tr(" · width is samples")
                       : isDifferential       ? QObject::tr(" · width is the time of both sides, added")
                                              : QObject::tr(" · width is time, summed over the ranks");
    std::set<Swatch> present = isDifferential ? std::set{Swatch::Slower, Swatch::Faster} : std::set<Swatch>();
    for (FrameId frame = 1; frame < graph->frames.size() && !isDifferential && !graph->isPlain; ++frame) {
        if (graph->frames[frame].total > 0)
            present.insert(swatchOfFrame(*graph, frame));
    }
    for (const Swatch swatch : present)
        // A frame may have less time only because it ran less often.
        figure.legend.push_back({swatch, !isDifferential            ? swatchName(swatch)
                                         : swatch == Swatch::Slower ? QObject::tr("More time")
                                                                    : QObject::tr("Less time")});
    figure.bodyHeight = [graph, zoom](int width) {
        return std::max(layOutFlame(*graph, zoom, width).rows, 4) * (flameRowHeight + 1);
    };
    if (graph->frames[zoom].total > 0) {
        figure.svgBodyHeight = [graph, zoom](int width) { return flameSvgHeight(*graph, zoom, width); };
        figure.svgBody = [graph, zoom, hasHighlight = inputs.highlight != nullptr](const QRect& area,
                                                                                   const Theme& theme) {
            return flameSvg(*graph, zoom, hasHighlight, area, theme);
        };
    }
    figure.paintBody = [whenEmpty = toQt(withAdvice(
                            graph->bytesTitle ? noAllocationSites : absenceOfFlame(graph->options), *inputs.job)),
                        graph, zoom, hasHighlight = inputs.highlight != nullptr](QPainter& painter, const QRect& area,
                                                                                 const Theme& theme) {
        const FlameScene scene = layOutFlame(*graph, zoom, area.width());
        if (scene.rows == 0) {
            paintNotice(painter, area, whenEmpty, theme);
            return;
        }
        const qreal rowHeight = qreal(area.height()) / std::max(scene.rows, 4);
        paintFlame(painter, *graph, scene, {area.topLeft(), rowHeight, hasHighlight, 0, qreal(area.bottom())}, theme);
    };
    return figure;
}

} // namespace traceloom
