#include "widgets/timeline/painting/timeline_overlay.h"

#include "widgets/controls/picture_view.h"
#include "widgets/support/qt_text.h"
#include "widgets/timeline/painting/timeline_ruler.h"
#include "widgets/timeline/timeline_links.h"

namespace traceloom {
namespace {

// The range's columns within the plot.
QRectF columnsOf(TimeRange range, const TimelineGeometry& geometry)
{
    const auto xOf = [&](Nanos time) {
        return std::clamp<qreal>(std::round(geometry.xOf(time)), geometry.plot().left(), geometry.size().width());
    };
    return {QPointF(xOf(range.start), geometry.plot().top()), QPointF(xOf(range.end), geometry.size().height())};
}

void paintEdges(QPainter& painter, TimeRange range, const TimelineGeometry& geometry, const QColor& color)
{
    for (const Nanos edge : {range.start, range.end}) {
        const qreal x = std::round(geometry.xOf(edge));
        if (x >= geometry.plot().left() && x < geometry.size().width())
            painter.fillRect(QRectF(x, 4, 1, geometry.size().height() - 4), color);
    }
}

void paintTag(QPainter& painter, const QRectF& box, const QString& text, const QColor& fill, const Theme& theme)
{
    painter.fillRect(box, fill);
    painter.setFont(pictureFont(11, QFont::DemiBold));
    drawLine(painter, box.adjusted(4, 0, -4, 0), text, theme.onAccent, Qt::AlignHCenter);
}

qreal tagWidth(const QString& text)
{
    return std::ceil(QFontMetricsF(pictureFont(11, QFont::DemiBold)).horizontalAdvance(text)) + 12;
}

template <class IsWanted>
void tintRows(QPainter& painter, const TimelineGeometry& geometry, const QRectF& columns, const QColor& color,
              IsWanted isWanted)
{
    for (const PlacedRow& placed : geometry.placedRows()) {
        if (isWanted(*placed.row))
            painter.fillRect(
                QRectF(columns.left(), placed.visibleTop, columns.width(), placed.visibleBottom - placed.visibleTop),
                color);
    }
}

void paintScope(QPainter& painter, const TimelineGeometry& geometry, const TimelineOverlay& overlay, const Theme& theme)
{
    const QRectF inside = columnsOf(*overlay.scope, geometry);
    const QRectF plot(geometry.plot());
    const QColor veil = withAlpha(theme.surface, 150);
    for (const QRectF& outside :
         {QRectF(plot.topLeft(), inside.bottomLeft()), QRectF(inside.topRight(), plot.bottomRight())}) {
        if (!outside.isEmpty())
            painter.fillRect(outside, veil);
    }
    tintRows(painter, geometry, inside, withAlpha(theme.accent, 22), [&](const TimelineRow& row) {
        const auto chosen = overlay.scopeTracks.find(row.key.rank);
        if (chosen == overlay.scopeTracks.end())
            return false;
        const std::vector<TrackId> tracks = row.tracks();
        return !tracks.empty() &&
               std::all_of(tracks.begin(), tracks.end(), [&](TrackId track) { return chosen->second.contains(track); });
    });
    paintEdges(painter, *overlay.scope, geometry, theme.accent);
    if (!geometry.viewport().range().isReachedBy(*overlay.scope))
        return;
    const QString length = durationText(double(overlay.scope->length()));
    const qreal width = tagWidth(length);
    qreal left = std::max(std::min(inside.center().x() - width / 2, plot.right() - width), plot.left());
    for (const Mark& mark : overlay.marks) {
        const QRectF flag = flagOf(mark, geometry);
        if (flag.right() > left && flag.left() < left + width)
            left = std::min(flag.right() + 4, plot.right() - width);
    }
    // A tick's label would peep out from behind the tag.
    for (const RulerTick& tick : layOutRuler(geometry).ticks) {
        const QRectF label(tick.x + 1, 4, tagWidth(tick.label) - 4, TimelineGeometry::rulerHeight - 6);
        if (label.right() > left && label.left() < left + width)
            painter.fillRect(label, theme.surface);
    }
    painter.fillRect(QRectF(inside.left(), TimelineGeometry::rulerHeight - 4, inside.width(), 2), theme.accent);
    paintTag(painter, QRectF(std::round(left), 4, width, TimelineGeometry::rulerHeight - 6), length, theme.accent,
             theme);
}

void paintGap(QPainter& painter, const TimelineGeometry& geometry, const TimelineOverlay& overlay, const Theme& theme)
{
    const GapPlace& place = *overlay.gapPlace;
    tintRows(painter, geometry, columnsOf(*overlay.gap, geometry), withAlpha(theme.accent, 60),
             [&](const TimelineRow& row) {
                 const bool isItsRow = place.tracks.empty()
                                           ? row.kind == TimelineRow::Kind::Rank
                                           : row.kind == TimelineRow::Kind::Track && row.tracks() == place.tracks;
                 return row.key.rank == place.rank && isItsRow;
             });
}

QString flagText(const Mark& mark)
{
    const QString note = printableText(mark.note);
    return mark.range.length() > 0 ? note + " · " + durationText(double(mark.range.length())) : note;
}

} // namespace

std::optional<TimeRange> veiledOutside(const Scope& scope, const Job& job)
{
    return scope.range || scope.steps ? std::optional(extentOf(scope, job)) : std::nullopt;
}

TimelineOverlay overlayFor(const Selection& selection, std::vector<Mark> marks)
{
    return {.scope = veiledOutside(selection.scope(), *selection.job()),
            .scopeTracks = selection.rangeTracks(),
            .current = selection.current(),
            .gap = selection.gap(),
            .gapPlace = selection.gapPlace(),
            .marks = std::move(marks)};
}

QRectF flagOf(const Mark& mark, const TimelineGeometry& geometry)
{
    if (!geometry.viewport().range().isReachedBy(mark.range))
        return {};
    const qreal width = std::min({tagWidth(flagText(mark)), 260.0, qreal(geometry.plot().width())});
    const qreal left = std::min(columnsOf(mark.range, geometry).left(), geometry.size().width() - width);
    return {left, 4, width, TimelineGeometry::rulerHeight - 8};
}

void paintTimelineOverlay(QPainter& painter, const TimelineGeometry& geometry, const TimelineOverlay& overlay,
                          const Theme& theme)
{
    if (overlay.scope)
        paintScope(painter, geometry, overlay, theme);
    if (overlay.gap && overlay.gapPlace)
        paintGap(painter, geometry, overlay, theme);
    for (const Mark& mark : overlay.marks) {
        paintEdges(painter, mark.range, geometry, theme.warning);
        if (const QRectF flag = flagOf(mark, geometry); !flag.isEmpty()) {
            painter.fillRect(
                QRectF(flag.left(), 4, std::max(columnsOf(mark.range, geometry).right() - flag.left(), 0.0), 2),
                theme.warning);
            paintTag(painter, flag, flagText(mark), theme.warning, theme);
        }
    }
    const auto outline = [&](std::optional<SliceRef> slice, const QColor& color, qreal width) {
        for (const LanePlace& place : slice ? geometry.rows().placesOf(*slice) : std::vector<LanePlace>())
            outlineBox(painter, geometry.boxOf(place, slice->slice), color, width);
        for (const QRectF& box : slice ? geometry.spanBoxesOf(*slice) : std::vector<QRectF>())
            outlineBox(painter, box, color, width);
    };
    outline(overlay.hovered, theme.mutedText, 1);
    outline(overlay.current, theme.text, 2);
    if (overlay.current) {
        paintFlows(painter, geometry, *overlay.current, theme);
        paintCounterparts(painter, geometry, *overlay.current, theme);
    }
}

} // namespace traceloom
