#include "widgets/timeline/timeline_flows.h"

#include "widgets/controls/picture_view.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/picture_text.h"

#include <QPainter>

namespace traceloom {
namespace {

constexpr std::size_t mostArrows = 12;
constexpr qreal flowTagHeight = 17;

// Drawn as short straight pieces, so that those outside the plot can be left out without clipping.
void paintArrow(QPainter& painter, QPointF from, QPointF to, const QRectF& plot, const QColor& color)
{
    const qreal pull = std::clamp(std::abs(to.x() - from.x()) / 2, 18.0, 120.0);
    const int pieces = std::clamp(int(QLineF(from, to).length() / 6), 24, 1500);
    const auto at = [&](qreal t) {
        const qreal u = 1 - t;
        return u * u * u * from + 3 * u * u * t * (from + QPointF(pull, 0)) + 3 * u * t * t * (to - QPointF(pull, 0)) +
               t * t * t * to;
    };
    QPolygonF line;
    painter.setPen(QPen(color, 1.3));
    painter.setBrush(Qt::NoBrush);
    for (int i = 0; i <= pieces + 1; ++i) {
        if (const QPointF point = at(qreal(i) / pieces); i <= pieces && plot.contains(point)) {
            line << point;
        } else if (!line.isEmpty()) {
            painter.drawPolyline(line);
            line.clear();
        }
    }
    if (plot.adjusted(7, 3, 0, -3).contains(to)) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(color);
        painter.drawPolygon(QPolygonF({to, to + QPointF(-7, -3.5), to + QPointF(-7, 3.5)}));
    }
}

// Empty if it is out of sight. A slice that the rank's own row repeats is found there while its track is not.
QRectF visibleBoxOf(const TimelineGeometry& geometry, SliceRef slice)
{
    for (const LanePlace& place : geometry.rows().placesOf(slice)) {
        if (const QRectF box = geometry.boxOf(place, slice.slice); !box.isEmpty())
            return box;
    }
    return {};
}

// Where the way to the slice leaves the rows of its rank that are on screen.
ArrowEnd tagFor(const TimelineGeometry& geometry, const JobRank& rank, SliceId slice, const QRectF& from)
{
    const QRectF plot(geometry.plot());
    qreal top = from.top();
    qreal bottom = from.bottom();
    for (const PlacedRow& placed : geometry.placedRows()) {
        if (placed.row->key.rank != rank.number || placed.row->isPinnedCopy)
            continue;
        const bool isOwnRow = placed.row->kind == TimelineRow::Kind::Rank;
        top = isOwnRow ? placed.visibleBottom : top;
        bottom = placed.visibleBottom + (isOwnRow ? flowTagHeight : 0);
    }
    bottom = std::min(bottom, plot.bottom());
    const std::vector<LanePlace> places = geometry.rows().placesOf({rank.number, slice});
    const qreal x = geometry.xOf(rank.range(slice).start);
    const qreal y = places.empty() ? bottom + 1 : geometry.middleOf(places.front());
    const QString way = x < plot.left() ? "←" : x >= plot.right() ? "→" : y < top ? "↑" : "↓";
    const QString tag = way + ' ' + toQt(rank.layout->labels[rank.data->type[slice]]).left(60);
    const qreal width =
        std::min(std::ceil(QFontMetricsF(pictureFont(11)).horizontalAdvance(tag)) + 12, plot.width() / 3);
    return {{std::round(std::max(std::min(x, plot.right() - width - 2), plot.left() + 2)),
             std::round(std::min(std::max(y - flowTagHeight / 2, top), bottom - flowTagHeight - 1)), width,
             flowTagHeight},
            tag};
}

} // namespace

std::vector<ArrowEnd> arrowEndsOf(const TimelineGeometry& geometry, SliceRef current)
{
    const JobRank* rank = geometry.job().findRank(current.rank);
    const QRectF own = rank != nullptr ? visibleBoxOf(geometry, current) : QRectF();
    std::vector<ArrowEnd> ends;
    if (own.isEmpty())
        return ends;
    for (const bool isOutgoing : {false, true}) {
        const std::vector<SliceId> others = isOutgoing ? rank->layout->successors(*rank->data, current.slice)
                                                       : rank->layout->predecessors(*rank->data, current.slice);
        bool hasTag = false;
        // A graph launch owns hundreds of kernels; an even sample of them shows its reach as well.
        for (std::size_t i = 0; i < others.size(); i += others.size() / mostArrows + 1) {
            if (const QRectF box = visibleBoxOf(geometry, {current.rank, others[i]}); !box.isEmpty())
                ends.push_back({box, {}, isOutgoing});
            else if (!std::exchange(hasTag, true))
                ends.emplace_back(tagFor(geometry, *rank, others[i], own)).isOutgoing = isOutgoing;
        }
    }
    return ends;
}

void paintFlows(QPainter& painter, const TimelineGeometry& geometry, SliceRef current, const Theme& theme)
{
    const std::vector<ArrowEnd> ends = arrowEndsOf(geometry, current);
    const QRectF own = ends.empty() ? QRectF() : visibleBoxOf(geometry, current);
    const QColor color = withAlpha(theme.text, ends.size() > 4 ? 130 : 230);
    const auto anchorOf = [](const QRectF& box) { return QPointF(box.left(), box.center().y()); };
    for (const ArrowEnd& end : ends) {
        painter.setRenderHint(QPainter::Antialiasing);
        paintArrow(painter, anchorOf(end.isOutgoing ? own : end.box), anchorOf(end.isOutgoing ? end.box : own),
                   geometry.plot(), color);
        painter.setRenderHint(QPainter::Antialiasing, false);
        if (!end.tag.isEmpty()) {
            painter.fillRect(end.box, theme.surface);
            painter.setFont(pictureFont(11));
            drawLine(painter, end.box.adjusted(5, 0, -3, 0), end.tag, theme.text);
        }
        // A launch is often too short to be seen by itself.
        outlineBox(painter, end.box, color);
    }
}

} // namespace traceloom
