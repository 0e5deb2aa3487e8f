#include "widgets/timeline/timeline_view.h"

#include "core/analysis/highlight_queries.h"
#include "core/analysis/ranks/late_arrival.h"
#include "widgets/selection/classify_menu.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/picture_text.h"
#include "widgets/timeline/timeline_painter.h"
#include "widgets/timeline/timeline_ruler.h"
#include "widgets/timeline/timeline_tooltip.h"

#include <QApplication>
#include <QClipboard>
#include <QInputDialog>
#include <QMenu>
#include <QMouseEvent>
#include <QScrollBar>
#include <QToolTip>

namespace traceloom {
namespace {

constexpr qreal dragThreshold = 4;
constexpr double zoomPerWheelNotch = 1.35;

// The button that shows at the end of a row's title while the pointer is on it.
QRectF pinBoxOf(const TimelineGeometry& geometry, const PlacedRow& placed)
{
    return {geometry.plot().left() - 56.0, placed.visibleTop + 3.0, 52, 16};
}

// Those on screen that are expanded or zoomed into, and those that are pinned.
std::vector<int> ranksToDetail(const TimelineGeometry& geometry, const Arrangement& arrangement)
{
    std::vector<int> ranks;
    for (const bool isOpen : {true, false}) {
        for (const PlacedRow& placed : geometry.placedRows()) {
            const TimelineRow& row = *placed.row;
            if (row.kind == TimelineRow::Kind::Rank && !row.isDense && row.isOpen == isOpen &&
                (isOpen || isTooCoarse(row.rank->index->coarse, geometry.nanosPerUnit())))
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
    m_painter->paint(painter, geometry, m_model.selection().highlight(), m_model.arrangement().colorsByName, &image);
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
    } else if (hit.area == TimelineHit::Area::Gutter) {
        const std::vector<RowKey>& pinned = m_model.arrangement().pinned;
        const QRectF box = pinBoxOf(geometry, *hit.placed);
        painter.fillRect(box, theme.accentFill);
        painter.setFont(pictureFont(11));
        drawLine(painter, box, std::ranges::count(pinned, hit.placed->row->key) > 0 ? tr("Unpin") : tr("Pin"),
                 theme.accent, Qt::AlignHCenter);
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
        return tooltipHtml(m_model.state().marks[*mark].note, {}, tr("Double-click to edit the note."));
    return timelineTooltip(geometry, hit, *position);
}

std::optional<std::size_t> TimelineView::markAt(QPointF position) const
{
    const std::vector<Mark>& marks = m_model.state().marks;
    for (std::size_t mark = marks.size(); position.y() < TimelineGeometry::rulerHeight && mark-- > 0;) {
        if (flagOf(marks[mark], currentGeometry()).contains(position))
            return mark;
    }
    return std::nullopt;
}

void TimelineView::editMarkNote(std::size_t mark)
{
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Mark"));
    dialog->setLabelText(tr("Note:"));
    dialog->setTextValue(m_model.state().marks[mark].note);
    connect(dialog, &QInputDialog::textValueSelected, this,
            [this, mark](const QString& note) { m_model.setMarkNote(mark, note); });
    dialog->open();
}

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
        for (const TrackIndex track : placed.visibleTop <= bottom && placed.visibleBottom > top
                                          ? placed.row->tracks()
                                          : std::vector<TrackIndex>())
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
    } else if (hit.placed != nullptr && hit.placed->row->isDense) {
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
    } else if (hit.placed != nullptr && !hit.placed->row->rank->hasDetail()) {
        selection.whenDetailed({hit.placed->row->key.rank}, [] {});
    } else if (hit.area == TimelineHit::Area::Plot) {
        const TimelineRow* row = hit.lane ? hit.placed->row : nullptr;
        const bool isOnStreams = row != nullptr && row->rank->data->tracks[row->tracks().front()].isOnDevice;
        selection.setGapPlace(
            isOnStreams ? std::optional(GapPlace{row->key.rank,
                                                 row->kind == TimelineRow::Kind::Track ? row->tracks()
                                                                                       : std::vector<TrackIndex>(),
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
    const TimelineGeometry geometry = currentGeometry();
    const bool isByMouse = event->reason() == QContextMenuEvent::Mouse;
    const TimelineHit hit =
        isByMouse ? geometry.hitAt(event->pos()) : TimelineHit{.slice = m_model.selection().current()};
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    if (const auto mark = isByMouse ? markAt(event->pos()) : std::nullopt) {
        menu->addAction(tr("&Edit Note…"), this, [this, mark] { editMarkNote(*mark); });
        menu->addAction(tr("&Remove Mark"), this, [this, mark] { m_model.removeMark(*mark); });
    }
    if (hit.slice) {
        const JobRank& rank = *geometry.job().findRank(hit.slice->rank);
        const std::string name(rank.data->name(hit.slice->slice));
        m_model.selection().setCurrent(hit.slice);
        menu->addAction(tr("&Highlight All of This Name"), this,
                        [this, name, label = rank.index->labels[rank.data->type[hit.slice->slice]]] {
                            m_model.selection().setHighlight(nameQuery(name, label));
                        });
        if (nextInChain(geometry.job(), *hit.slice) != nullptr)
            menu->addAction(tr("Go to the &Late Rank") + "\tL", &m_model.selection(), &Selection::goToLateRank);
        menu->addAction(tr("&Copy Name"), this, [name] { QApplication::clipboard()->setText(toQt(name)); });
        if (const SliceType& type = rank.data->typeOf(hit.slice->slice);
            type.role == Role::Work || (type.role == Role::OtherHost && rank.data->info.isClassedOnImport))
            addClassifyMenu(*menu, m_model.selection(), name, type.shownClass());
        menu->addSeparator();
    }
    if (const TimelineRow* row = !isByMouse ? activeRow() : hit.placed != nullptr ? hit.placed->row : nullptr) {
        const RowKey key = row->key;
        const bool isPinned = std::ranges::count(m_model.arrangement().pinned, key) > 0;
        menu->addAction(row->isOpen ? tr("C&ollapse") : tr("E&xpand"), this, [this, key] { m_model.toggleOpen(key); });
        menu->addAction(isPinned ? tr("Un&pin") : tr("&Pin to the Top"), this,
                        [this, key] { m_model.togglePinned(key); });
        const int number = key.rank % comparedRankBase;
        menu->addAction(tr("&Scope to Rank %1").arg(number), this,
                        [this, number] { m_model.selection().setRanks(NumberSet{number}); });
        if (key.rank == number && geometry.job().ranks.size() > 1)
            menu->addAction(tr("Compare Rank %1 &with Peers").arg(number), this,
                            [this, number] { emit m_model.selection().peerComparisonRequested(number); });
    }
    if (menu->isEmpty())
        menu->deleteLater();
    else
        menu->popup(event->globalPos());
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
