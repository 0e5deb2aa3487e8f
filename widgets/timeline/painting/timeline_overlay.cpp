#include "widgets/timeline/painting/timeline_overlay.h"

#include "widgets/controls/picture_view.h"
#include "widgets/support/qt_text.h"
#include "widgets/timeline/painting/timeline_ruler.h"
#include "widgets/timeline/timeline_flows.h"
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
std::vector<QRectF> boxesInRows(const TimelineGeometry& geometry, const QRectF& columns, IsWanted isWanted)
{
    std::vector<QRectF> boxes;
    for (const PlacedRow& placed : geometry.placedRows()) {
        if (isWanted(*placed.row))
            boxes.emplace_back(columns.left(), placed.visibleTop, columns.width(),
                               placed.visibleBottom - placed.visibleTop);
    }
    return boxes;
}

// They would peep out from behind a tag.
void hideTickLabels(QPainter& painter, const TimelineGeometry& geometry, const QRectF& tag, const Theme& theme)
{
    for (const RulerTick& tick : layOutRuler(geometry).ticks) {
        const QRectF label(tick.x + 1, 4, tagWidth(tick.label) - 4, TimelineGeometry::rulerHeight - 6);
        if (label.right() > tag.left() && label.left() < tag.right())
            painter.fillRect(label, theme.surface);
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
    const auto isChosen = [&](const TimelineRow& row) {
        const auto chosen = overlay.scopeTracks.find(row.key.rank);
        if (chosen == overlay.scopeTracks.end())
            return false;
        const std::vector<TrackId> tracks = row.tracks();
        return !tracks.empty() &&
               std::all_of(tracks.begin(), tracks.end(), [&](TrackId track) { return chosen->second.contains(track); });
    };
    for (const QRectF& box : boxesInRows(geometry, inside, isChosen))
        painter.fillRect(box, withAlpha(theme.accent, 22));
    paintEdges(painter, *overlay.scope, geometry, theme.accent);
    if (!geometry.viewport().range().isReachedBy(*overlay.scope))
        return;
    const QString length = durationText(double(overlay.scope->length()));
    const qreal width = tagWidth(length);
    qreal left = std::max(std::min(inside.center().x() - width / 2, plot.right() - width), plot.left());
    for (const QRectF& flag : flagsOf(overlay.marks, geometry)) {
        if (flag.right() > left && flag.left() < left + width)
            left = std::min(flag.right() + 4, plot.right() - width);
    }
    hideTickLabels(painter, geometry, {left, 0, width, 0}, theme);
    painter.fillRect(QRectF(inside.left(), TimelineGeometry::rulerHeight - 4, inside.width(), 2), theme.accent);
    paintTag(painter, QRectF(std::round(left), 4, width, TimelineGeometry::rulerHeight - 6), length, theme.accent,
             theme);
}

void paintGap(QPainter& painter, const TimelineGeometry& geometry, const TimelineOverlay& overlay, const Theme& theme)
{
    const GapPlace& place = *overlay.gapPlace;
    const auto isItsRow = [&](const TimelineRow& row) {
        return row.key.rank == place.rank &&
               (place.tracks.empty() ? row.kind == TimelineRow::Kind::Rank
                                     : row.kind == TimelineRow::Kind::Track && row.tracks() == place.tracks);
    };
    if (!geometry.viewport().range().isReachedBy(*overlay.gap))
        return;
    // Outlined like a selected slice. Any fill would look like work.
    for (const QRectF& box : boxesInRows(geometry, columnsOf(*overlay.gap, geometry), isItsRow))
        outlineBox(painter, box.adjusted(0, 1, 0, -1), theme.text, 2);
}

QString flagText(const Mark& mark)
{
    const QString note = printableText(mark.note);
    return mark.range.length() > 0 ? note + " · " + durationText(double(mark.range.length())) : note;
}

void paintMarks(QPainter& painter, const TimelineGeometry& geometry, std::span<const Mark> marks, const Theme& theme)
{
    const std::vector<QRectF> flags = flagsOf(marks, geometry);
    for (const QRectF& flag : flags)
        hideTickLabels(painter, geometry, flag, theme);
    for (const Mark& mark : marks) {
        paintEdges(painter, mark.range, geometry, theme.warning);
        const QRectF columns = columnsOf(mark.range, geometry);
        painter.fillRect(QRectF(columns.left(), 4, columns.width(), 2), theme.warning);
    }
    for (std::size_t i = 0; i < marks.size(); ++i) {
        // The note matters more than the length.
        if (!flags[i].isEmpty())
            paintTag(painter, flags[i],
                     flags[i].width() < tagWidth(flagText(marks[i])) ? printableText(marks[i].note)
                                                                     : flagText(marks[i]),
                     theme.warning, theme);
    }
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

std::vector<QRectF> flagsOf(std::span<const Mark> marks, const TimelineGeometry& geometry)
{
    constexpr qreal widestFlag = 340;
    std::vector<QRectF> flags(marks.size());
    std::vector<QRectF*> shown;
    for (std::size_t i = 0; i < marks.size(); ++i) {
        if (!geometry.viewport().range().isReachedBy(marks[i].range))
            continue;
        flags[i] = {columnsOf(marks[i].range, geometry).left(), 4,
                    std::min({tagWidth(flagText(marks[i])), widestFlag, qreal(geometry.plot().width())}),
                    TimelineGeometry::rulerHeight - 8};
        shown.push_back(&flags[i]);
    }
    std::ranges::stable_sort(shown, {}, &QRectF::left);
    // A flag is cut short at the next mark, and only what is left of it pushes that one's aside.
    constexpr qreal narrowestFlag = 26;
    for (std::size_t i = 0; i + 1 < shown.size(); ++i) {
        shown[i]->setWidth(
            std::min(std::max(shown[i + 1]->left() - shown[i]->left() - 2, narrowestFlag), shown[i]->width()));
        shown[i + 1]->moveLeft(std::max(shown[i + 1]->left(), shown[i]->right() + 2));
    }
    qreal limit = geometry.size().width();
    for (auto flag = shown.rbegin(); flag != shown.rend(); ++flag) {
        (*flag)->moveRight(std::min((*flag)->right(), limit));
        limit = (*flag)->left() - 2;
    }
    return flags;
}

bool showsWhole(const QRectF& flag, const Mark& mark, const TimelineGeometry& geometry)
{
    const qreal start = columnsOf(mark.range, geometry).left();
    return flag.width() >= tagWidth(flagText(mark)) && flag.left() <= start && flag.right() >= start;
}

void paintTimelineOverlay(QPainter& painter, const TimelineGeometry& geometry, const TimelineOverlay& overlay,
                          const Theme& theme)
{
    if (overlay.scope)
        paintScope(painter, geometry, overlay, theme);
    if (overlay.gap && overlay.gapPlace)
        paintGap(painter, geometry, overlay, theme);
    paintMarks(painter, geometry, overlay.marks, theme);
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
