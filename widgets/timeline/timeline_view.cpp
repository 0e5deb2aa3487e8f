#include "widgets/timeline/timeline_view.h"

#include "widgets/support/qt_text.h"
#include "widgets/theme/picture_text.h"
#include "widgets/theme/tooltip.h"
#include "widgets/timeline/painting/timeline_painter.h"
#include "widgets/timeline/timeline_tooltip.h"

#include <QInputDialog>
#include <QMouseEvent>
#include <QScrollBar>
#include <QToolTip>

namespace traceloom {
namespace {

// Those on screen that are expanded or zoomed into, and those that are pinned.
std::vector<int> ranksToDetail(const TimelineGeometry& geometry, const Arrangement& arrangement)
{
    std::vector<int> ranks;
    for (const bool isOpen : {true, false}) {
        for (const PlacedRow& placed : geometry.placedRows()) {
            const TimelineRow& row = *placed.row;
            if (row.kind == TimelineRow::Kind::Rank && !row.isDense && row.isOpen == isOpen &&
                (isOpen || isTooCoarse(row.rank->layout->coarse, geometry.nanosPerUnit())))
                ranks.push_back(row.key.rank);
        }
    }
    std::ranges::transform(arrangement.pinned, std::back_inserter(ranks), &RowKey::rank);
    return ranks;
}

} // namespace

TimelineView::TimelineView(TimelineModel& model) : PictureView(tr("Timeline")), m_model(model)
{
    setMinimumSize(320, 110);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn); // so that the time axis keeps its width
    verticalScrollBar()->setSingleStep(20);
    const auto repaintOverlay = [this] { viewport()->update(); };
    Selection& selection = model.selection();
    connect(&model, &TimelineModel::viewportChanged, this, [this] {
        dropHover();
        invalidatePicture();
    });
    connect(&model, &TimelineModel::rowsChanged, this, [this] {
        dropHover();
        updateScrollRange();
        invalidatePicture();
    });
    connect(&model, &TimelineModel::scrollChanged, this, [this] {
        verticalScrollBar()->setValue(m_model.state().scroll);
        m_model.setScroll(verticalScrollBar()->value());
    });
    connect(verticalScrollBar(), &QScrollBar::valueChanged, &model, &TimelineModel::setScroll);
    connect(&model, &TimelineModel::laneWanted, this, &TimelineView::scrollToLane);
    connect(&model, &TimelineModel::marksChanged, this, repaintOverlay);
    connect(&selection, &Selection::highlightChanged, this, &TimelineView::invalidatePicture);
    connect(&selection, &Selection::scopeChanged, this, repaintOverlay);
    connect(&selection, &Selection::currentChanged, this, repaintOverlay);
    connect(&selection, &Selection::gapChanged, this, repaintOverlay);
}

TimelineView::~TimelineView() = default;

TimelineGeometry TimelineView::currentGeometry() const
{
    return {m_model.rows(), m_model.viewport(), viewport()->size(), verticalScrollBar()->value()};
}

double TimelineView::anchorShare() const
{
    const TimelineGeometry geometry = currentGeometry();
    if (m_pointer && m_pointer->x() >= geometry.plot().left())
        return geometry.shareAt(m_pointer->x());
    if (const auto current = m_model.selection().current()) {
        const TimeRange range = geometry.job().findRank(current->rank)->range(current->slice);
        if (const double share = geometry.viewport().shareOf(range.start + range.length() / 2); share > 0 && share < 1)
            return share;
    }
    return 0.5;
}

const TimelineRow* TimelineView::activeRow() const
{
    if (const auto current = m_model.selection().current()) {
        if (const std::vector<LanePlace> places = m_model.rows()->placesOf(*current); !places.empty())
            return places.front().row;
    }
    const TimelineGeometry geometry = currentGeometry();
    return geometry.placedRows().empty() ? nullptr : geometry.placedRows().front().row;
}

void TimelineView::updateScrollRange()
{
    m_model.setRoom(currentGeometry().scrollingRoom());
    const int room = currentGeometry().scrollingRoom();
    const int wanted = m_model.state().scroll;
    verticalScrollBar()->setRange(0, std::max(m_model.rows()->scrollingHeight - room, 0));
    verticalScrollBar()->setPageStep(room);
    verticalScrollBar()->setValue(wanted);
    m_model.setScroll(verticalScrollBar()->value());
}

void TimelineView::scrollToLane(const LanePlace& place)
{
    if (place.row->isPinnedCopy)
        return;
    const int room = currentGeometry().scrollingRoom();
    const int headerHeight = place.row->kind == TimelineRow::Kind::Rank ? 0 : TimelineRow::rankHeight;
    const int top = place.row->top + place.row->laneTop(place.lane);
    const int scroll = verticalScrollBar()->value();
    if (top < scroll + headerHeight || top + place.row->lanePitch > scroll + room)
        verticalScrollBar()->setValue(top - (room + headerHeight) / 2);
}

void TimelineView::paintPicture(QImage& image, const Theme& theme)
{
    if (!m_painter || !m_painter->suits(theme, image.devicePixelRatio()))
        m_painter = std::make_unique<TimelinePainter>(theme, image.devicePixelRatio(), true);
    QPainter painter(&image);
    const TimelineGeometry geometry = currentGeometry();
    m_painter->paint(painter, geometry, m_model.selection().highlight(), m_model.arrangement().coloring, &image);
    m_model.selection().setShownRanks(ranksToDetail(geometry, m_model.arrangement()));
    if (!geometry.job().ranks.empty() && !geometry.job().hasTimeAxis())
        paintNotice(painter, geometry.plot(), tr("Folded stacks have no time axis. The flame graph shows them."),
                    theme);
    if (geometry.job().ranks.empty())
        paintNotice(painter, geometry.plot(),
                    geometry.job().isEmpty() ? tr("Ranks appear here as they load.")
                                             : tr("These files have no slices. Open them with the profiler's trace of "
                                                  "the same run to get a timeline."),
                    theme);
}

void TimelineView::paintOverlay(QPainter& painter, const Theme& theme)
{
    const TimelineGeometry geometry = currentGeometry();
    TimelineOverlay overlay = overlayFor(m_model.selection(), m_model.state().marks);
    overlay.hovered = m_hovered;
    if (m_drag && m_drag->hasMoved && m_drag->kind != Drag::Kind::Pan) {
        overlay.scope = draggedRange();
        overlay.scopeTracks = m_drag->kind == Drag::Kind::Select ? draggedTracks() : TrackChoice();
    }
    paintTimelineOverlay(painter, geometry, overlay, theme);

    const TimelineHit hit = m_hoveredGutter && m_pointer ? geometry.hitAt(*m_pointer) : TimelineHit();
    if (hit.placed != nullptr && hit.placed->row->isDense) {
        for (const int y : {hit.placed->visibleTop - 1, hit.placed->visibleBottom})
            painter.fillRect(geometry.plot().left() - 8, y, geometry.size().width(), 1, theme.accent);
    } else if (hit.area == TimelineHit::Area::Gutter && hit.placed->row->kind != TimelineRow::Kind::Group) {
        const QRectF box = pinBoxOf(geometry, *hit.placed);
        painter.fillRect(box, theme.accentFill);
        painter.setFont(pictureFont(11));
        drawLine(painter, box, m_model.isPinned(*hit.placed->row) ? tr("Unpin") : tr("Pin"), theme.accent,
                 Qt::AlignHCenter);
    }
}

void TimelineView::dropHover()
{
    if (std::exchange(m_hovered, std::nullopt))
        QToolTip::hideText();
}

QString TimelineView::hoverAt(std::optional<QPointF> position)
{
    m_pointer = position;
    const TimelineGeometry geometry = currentGeometry();
    const TimelineHit hit = position ? geometry.hitAt(*position) : TimelineHit();
    const auto gutter = hit.area == TimelineHit::Area::Gutter || (hit.placed != nullptr && hit.placed->row->isDense)
                            ? std::optional(hit.placed->row->key)
                            : std::nullopt;
    if (m_hovered != hit.slice || m_hoveredGutter != gutter)
        viewport()->update();
    m_hovered = hit.slice;
    m_hoveredGutter = gutter;
    if (!position)
        return {};
    const std::optional<std::size_t> mark = markAt(*position);
    viewport()->setCursor(gutter || mark || hit.area == TimelineHit::Area::Steps ? Qt::PointingHandCursor
                                                                                 : Qt::ArrowCursor);
    if (mark)
        return tooltipHtml(toQt(m_model.state().marks[*mark].note), {}, tr("Double-click to edit the note."));
    return timelineTooltip(geometry, hit, *position);
}

std::optional<std::size_t> TimelineView::markAt(QPointF position) const
{
    const std::vector<QRectF> flags = flagsOf(m_model.state().marks, currentGeometry());
    const auto found = std::ranges::find_if(flags, [&](const QRectF& flag) { return flag.contains(position); });
    return found != flags.end() ? std::optional(std::size_t(found - flags.begin())) : std::nullopt;
}

void TimelineView::editMarkNote(std::size_t mark)
{
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Mark"));
    dialog->setLabelText(tr("Note:"));
    dialog->setTextValue(toQt(m_model.state().marks[mark].note));
    connect(dialog, &QInputDialog::textValueSelected, this,
            [this, mark](const QString& note) { m_model.setMarkNote(mark, note); });
    dialog->open();
}

void TimelineView::resizeEvent(QResizeEvent* event)
{
    PictureView::resizeEvent(event);
    updateScrollRange();
}

bool TimelineView::viewportEvent(QEvent* event)
{
    if (event->type() == QEvent::NativeGesture) {
        const auto* gesture = static_cast<QNativeGestureEvent*>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture) {
            m_model.zoom(std::max(1 + gesture->value(), 0.1), currentGeometry().shareAt(gesture->position().x()));
            return true;
        }
    }
    return PictureView::viewportEvent(event);
}

} // namespace traceloom
