#include "widgets/timeline/timeline_view.h"

#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/ranks/late_arrival.h"
#include "core/analysis/what_if/what_if.h"
#include "core/structure/steps/step_finding.h"
#include "widgets/selection/classify_menu.h"
#include "widgets/selection/what_if_menu.h"
#include "widgets/support/qt_text.h"
#include "widgets/timeline/painting/timeline_ruler.h"

#include "widgets/controls/controls.h"
#include "widgets/selection/source_menu.h"
#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QMouseEvent>
#include <QScrollBar>

// What TimelineView does with the mouse and the keys.

namespace traceloom {
namespace {

constexpr qreal dragThreshold = 4;
constexpr double zoomPerWheelNotch = 1.35;

} // namespace

void TimelineView::mousePressEvent(QMouseEvent* event)
{
    if (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton) {
        event->ignore();
        return;
    }
    const bool pans = event->button() == Qt::MiddleButton || (event->modifiers() & Qt::ShiftModifier) != 0 ||
                      event->position().x() < currentGeometry().plot().left();
    const bool zooms = (event->modifiers() & Qt::ControlModifier) != 0;
    m_drag = Drag{pans    ? Drag::Kind::Pan
                  : zooms ? Drag::Kind::Zoom
                          : Drag::Kind::Select,
                  event->position(), event->position(), currentGeometry().snappedTimeAt(event->position()),
                  verticalScrollBar()->value()};
}

void TimelineView::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_drag) {
        PictureView::mouseMoveEvent(event);
        return;
    }
    const QPointF position = event->position();
    m_drag->hasMoved = m_drag->hasMoved || (position - m_drag->from).manhattanLength() >= dragThreshold;
    if (!m_drag->hasMoved)
        return;
    const QPointF previous = std::exchange(m_drag->to, position);
    dropHover();
    if (m_drag->kind == Drag::Kind::Pan) {
        viewport()->setCursor(Qt::ClosedHandCursor);
        verticalScrollBar()->setValue(m_drag->scrollAtStart + qRound(m_drag->from.y() - position.y()));
        m_model.pan((previous.x() - position.x()) / currentGeometry().plot().width());
    }
    m_pointer = position;
    viewport()->update();
}

TimeRange TimelineView::draggedRange() const
{
    const Nanos toTime = currentGeometry().snappedTimeAt(m_drag->to);
    return TimeRange{std::min(m_drag->fromTime, toTime), std::max(m_drag->fromTime, toTime)}.clipped(
        currentGeometry().job().drawnExtent());
}

TrackChoice TimelineView::draggedTracks() const
{
    const TimelineGeometry geometry = currentGeometry();
    TrackChoice tracks;
    if (m_drag->from.y() < geometry.plot().top())
        return tracks;
    const auto [top, bottom] = std::minmax({m_drag->from.y(), m_drag->to.y()});
    for (const PlacedRow& placed : geometry.placedRows()) {
        for (const TrackId track :
             placed.visibleTop <= bottom && placed.visibleBottom > top ? placed.row->tracks() : std::vector<TrackId>())
            tracks[placed.row->key.rank].insert(track);
    }
    return tracks;
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event)
{
    if (!m_drag) {
        event->ignore();
        return;
    }
    const TimeRange range = draggedRange();
    TrackChoice tracks = draggedTracks();
    const Drag drag = *std::exchange(m_drag, std::nullopt);
    if (!drag.hasMoved && event->button() == Qt::LeftButton) {
        click(drag.from);
    } else if (drag.kind == Drag::Kind::Zoom && range.length() > 0) {
        m_model.setViewport(Viewport::showing(range));
    } else if (drag.kind == Drag::Kind::Select && range.length() > 0) {
        m_model.selection().setCurrent(std::nullopt);
        m_model.selection().setRange(range, std::move(tracks));
    }
    hoverAt(event->position());
    viewport()->update();
}

void TimelineView::click(QPointF position)
{
    Selection& selection = m_model.selection();
    const TimelineGeometry geometry = currentGeometry();
    const TimelineHit hit = geometry.hitAt(position);
    const Nanos time = geometry.timeAt(position.x());
    if (const auto mark = markAt(position)) {
        if (const TimeRange range = m_model.state().marks[*mark].range; range.length() > 0) {
            selection.setCurrent(std::nullopt);
            selection.setRange(range);
        }
    } else if (hit.placed != nullptr &&
               (hit.placed->row->isDense || hit.placed->row->kind == TimelineRow::Kind::Group)) {
        m_model.toggleOpen(RowKey(hit.placed->row->key));
    } else if (hit.area == TimelineHit::Area::Gutter) {
        const TimelineRow& row = *hit.placed->row;
        if (pinBoxOf(geometry, *hit.placed).contains(position))
            m_model.togglePinned(row.key);
        else if (row.kind != TimelineRow::Kind::Track || row.lanes().size() > 1 || !row.isOpen)
            m_model.toggleOpen(RowKey(row.key));
    } else if (const Step* step = hit.area == TimelineHit::Area::Steps ? stepAt(geometry.rows(), time) : nullptr) {
        const NumberSet only{step->number};
        selection.setSteps(selection.scope().steps == only ? std::nullopt : std::optional(only));
    } else if (hit.slice) {
        selection.setCurrent(hit.slice);
    } else if (hit.placed != nullptr && !hit.placed->row->rank->layout->hasLanes) {
        selection.whenDetailed({hit.placed->row->key.rank}, [] {});
    } else if (hit.area == TimelineHit::Area::Plot) {
        const TimelineRow* row =
            hit.lane && hit.placed->row->kind != TimelineRow::Kind::Query ? hit.placed->row : nullptr;
        const bool isOnStreams = row != nullptr && row->rank->data->tracks[row->tracks().front()].isOnDevice;
        selection.setGapPlace(
            isOnStreams
                ? std::optional(GapPlace{row->key.rank,
                                         row->kind == TimelineRow::Kind::Track ? row->tracks() : std::vector<TrackId>(),
                                         {time, time + 1}})
                : std::nullopt);
    }
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event)
{
    const TimelineGeometry geometry = currentGeometry();
    const TimelineHit hit = geometry.hitAt(event->position());
    if (event->button() != Qt::LeftButton)
        event->ignore();
    else if (const auto mark = markAt(event->position()))
        editMarkNote(*mark);
    else if (hit.slice)
        m_model.zoomTo(hit.placed->row->rank->range(hit.slice->slice));
    else if (hit.area == TimelineHit::Area::Gutter)
        mousePressEvent(event); // two quick clicks on a title are two clicks
}

void TimelineView::wheelEvent(QWheelEvent* event)
{
    const TimelineGeometry geometry = currentGeometry();
    const QPointF notches = QPointF(event->angleDelta()) / 120;
    const QPointF pixels = event->pixelDelta().isNull() ? notches * 80 : QPointF(event->pixelDelta());
    if ((event->modifiers() & Qt::ControlModifier) != 0) {
        m_model.zoom(std::pow(zoomPerWheelNotch, notches.y()), geometry.shareAt(event->position().x()));
    } else if ((event->modifiers() & Qt::ShiftModifier) != 0) {
        m_model.pan(-(pixels.x() + pixels.y()) / geometry.plot().width());
    } else if (std::abs(pixels.x()) > std::abs(pixels.y())) {
        m_model.pan(-pixels.x() / geometry.plot().width());
    } else {
        verticalScrollBar()->setValue(verticalScrollBar()->value() - qRound(pixels.y()));
    }
    m_pointer = event->position();
}

void TimelineView::keyPressEvent(QKeyEvent* event)
{
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Right: m_model.selectNeighbour(event->key() == Qt::Key_Right); break;
    case Qt::Key_Up:
    case Qt::Key_Down: m_model.selectAboveOrBelow(event->key() == Qt::Key_Down); break;
    case Qt::Key_Home: verticalScrollBar()->setValue(0); break;
    case Qt::Key_End: verticalScrollBar()->setValue(verticalScrollBar()->maximum()); break;
    default: PictureView::keyPressEvent(event);
    }
}

void TimelineView::contextMenuEvent(QContextMenuEvent* event)
{
    const bool isByMouse = event->reason() == QContextMenuEvent::Mouse;
    popUpMenu(*this, event->globalPos(),
              [&](QMenu& menu) { fillMenu(menu, isByMouse ? std::optional(event->pos()) : std::nullopt); });
}

void TimelineView::fillMenu(QMenu& menu, std::optional<QPoint> pointer)
{
    const TimelineGeometry geometry = currentGeometry();
    const TimelineHit hit = pointer ? geometry.hitAt(*pointer) : TimelineHit{.slice = m_model.selection().current()};
    if (const auto mark = pointer ? markAt(*pointer) : std::nullopt) {
        menu.addAction(tr("&Edit Note…"), this, [this, mark] { editMarkNote(*mark); });
        menu.addAction(tr("&Remove Mark"), this, [this, mark] { m_model.removeMark(*mark); });
    }
    std::vector<ReplayChanges> questions;
    if (hit.slice) {
        const JobRank& rank = *geometry.job().findRank(hit.slice->rank);
        const std::string name(rank.data->name(hit.slice->slice));
        m_model.selection().setCurrent(hit.slice);
        menu.addAction(tr("&Highlight All of This Name"), this,
                       [this, name, label = rank.layout->labels[rank.data->type[hit.slice->slice]]] {
                           m_model.selection().setHighlight(nameQuery(name, label));
                       });
        if (nextInChain(geometry.job(), *hit.slice) != nullptr)
            menu.addAction(tr("Go to the &Late Rank") + "\tL", &m_model.selection(), &Selection::goToLateRank);
        if (!name.empty() && rank.data->info.hasTimeAxis)
            menu.addAction(tr("&Use as Step"), this, [this, data = rank.data, slice = hit.slice->slice] {
                m_model.selection().setStepMarker(stepMarkerLike(*data, slice));
            });
        menu.addAction(tr("&Copy Name"), this, [name] { QApplication::clipboard()->setText(toQt(name)); });
        addSourceMenu(menu, m_model.selection(), *hit.slice);
        if (const SliceType& type = rank.data->typeOf(hit.slice->slice); type.takesRules())
            addClassifyMenu(menu, m_model.selection(), name, type.shownClass());
        questions =
            questionsAbout(rank.data->role(hit.slice->slice), rank.data->typeOf(hit.slice->slice).shownClass(), name);
        menu.addSeparator();
    }
    if (const TimelineRow* row = !pointer ? activeRow() : hit.placed != nullptr ? hit.placed->row : nullptr) {
        const RowKey key = row->key;
        const bool isPinned = m_model.isPinned(*row);
        menu.addAction(row->isOpen ? tr("C&ollapse") : tr("E&xpand"), this, [this, key] { m_model.toggleOpen(key); });
        if (row->kind != TimelineRow::Kind::Group)
            menu.addAction(isPinned ? tr("Un&pin") : tr("&Pin to the Top"), this,
                           [this, key] { m_model.togglePinned(key); });
        const int number = key.rank % comparedRankBase;
        menu.addAction(tr("&Show Only Rank %1").arg(number), this,
                       [this, number] { m_model.selection().setRanks(NumberSet{number}); });
        if (key.rank == number && geometry.job().ranks.size() > 1)
            menu.addAction(tr("Compare Rank %1 &with Peers").arg(number), this,
                           [this, number] { emit m_model.selection().peerComparisonRequested(number); });
        if (key.rank == number)
            std::ranges::copy(questionsAbout(geometry.job(), {{"rank", number}}), std::back_inserter(questions));
    }
    addWhatIfMenu(menu, m_model.selection(), questions);
}

} // namespace traceloom
