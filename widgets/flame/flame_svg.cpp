#include "widgets/flame/flame_svg.h"

#include "widgets/support/qt_text.h"
#include "widgets/theme/picture_text.h"

#include <QFile>
#include <QFontMetricsF>
#include <QObject>
#include <QRegularExpression>

namespace traceloom {
namespace {

constexpr std::size_t mostSvgFrames = 20'000;

struct FineScene {
    FlameScene scene;
    qreal width = 0;
};

FineScene layOutFinely(const FlameGraph& graph, FrameId zoom, int width)
{
    for (int factor = 64;; factor /= 2) {
        FineScene fine{layOutFlame(graph, zoom, qreal(width) * factor), qreal(width) * factor};
        if (factor == 1 || fine.scene.boxes.size() <= mostSvgFrames)
            return fine;
    }
}

QString svgNumber(qreal value, int decimals = 2)
{
    return QString::number(value, 'f', decimals).remove(QRegularExpression(R"(\.?0+$)")).leftJustified(1, '0');
}

QString describeFrame(const FlameGraph& graph, FrameId frame)
{
    QString text = frame == 0 ? frameTitle(graph, 0) : printableText(graph.nameOf(frame).substr(0, 1000));
    for (const auto& [name, value] : frameFacts(graph, frame, false))
        text += '\n' + name + ": " + value;
    return text;
}

} // namespace

int flameSvgHeight(const FlameGraph& graph, FrameId zoom, int width)
{
    return std::max(layOutFinely(graph, zoom, width).scene.rows, 4) * (flameRowHeight + 1);
}

QString flameSvg(const FlameGraph& graph, FrameId zoom, bool hasHighlight, const QRect& area, const Theme& theme)
{
    const auto [scene, fineWidth] = layOutFinely(graph, zoom, area.width());
    const qreal pitch = qreal(area.height()) / std::max(scene.rows, 4);
    const QFont font = pictureFont(11);
    const QFontMetricsF metrics(font);
    QString svg =
        QString(
            R"re(<g class="flame" transform="translate(%1 %2)" data-width="%3" data-top="%2" data-height="%4" data-text="%5" )re"
            R"re(data-surface="%6" data-accent="%7" font-family="%8, Helvetica, Arial, sans-serif" font-size="11" stroke="none">)re")
            .arg(area.left())
            .arg(area.top())
            .arg(area.width())
            .arg(area.height())
            .arg(theme.text.name(), theme.surface.name(), theme.accent.name(), font.family().toHtmlEscaped());
    for (const FlameBox& box : scene.boxes) {
        if (box.isRemainder)
            continue;
        const Frame& frame = graph.frames[box.frame];
        const qreal left = box.left / fineWidth;
        const qreal share = (box.right - box.left) / fineWidth;
        const qreal width = share * area.width() - (share * area.width() > 3 ? 1 : 0);
        const qreal lit = box.isAboveZoom ? 0 : hasHighlight ? qreal(frame.lit) / qreal(frame.total) : 1;
        const QRgb color = frameColor(graph, box.frame, theme);
        const QString label = frameTitle(graph, box.frame).left(300);
        const QString time = frameTimeText(graph, box.frame);
        const auto rect = [&](qreal part, QRgb fill) {
            return "<rect x=\"" + svgNumber(left * area.width()) + "\" y=\"" + svgNumber(box.depth * pitch) +
                   "\" width=\"" + svgNumber(width * part) + "\" height=\"" + svgNumber(pitch > 4 ? pitch - 1 : pitch) +
                   "\" fill=\"" + QColor(fill).name() + (part < 1 ? "\" data-part=\"" + svgNumber(part, 4) : "") +
                   "\"/>";
        };
        const bool hasRoom = width > 26 && pitch >= 12;
        const QString shown = metrics.horizontalAdvance(label + "  " + time) < width - 8
                                  ? label + "  " + time
                                  : elidedName(metrics, label, width - 8);
        svg += "\n<g class=\"frame\" data-left=\"" + svgNumber(left, 8) + "\" data-share=\"" + svgNumber(share, 8) +
               "\" data-depth=\"" + QString::number(box.depth) + "\" data-label=\"" + label.toHtmlEscaped() +
               "\" data-time=\"" + time + "\"><title>" + describeFrame(graph, box.frame).toHtmlEscaped() + "</title>" +
               rect(1, lit < 1 ? theme.dimmed(color) : color) + (lit > 0 && lit < 1 ? rect(lit, color) : QString());
        if (pitch >= 12) {
            svg += "<text xml:space=\"preserve\" x=\"" + svgNumber(left * area.width() + 4) + "\" y=\"" +
                   svgNumber((box.depth + 0.5) * pitch + 3.5) + "\" fill=\"" +
                   (lit > 0 ? theme.onSlice : theme.mutedText).name() + "\">" +
                   (hasRoom ? shown.toHtmlEscaped() : QString()) + "</text>";
        }
        svg += "</g>";
    }
    QFile script(":/flame.js");
    if (script.open(QIODevice::ReadOnly))
        svg += "\n<script><![CDATA[\n" + QString::fromUtf8(script.readAll()) + "]]></script>";
    return svg + "</g>\n";
}

} // namespace traceloom
