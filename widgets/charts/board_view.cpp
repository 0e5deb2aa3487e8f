#include "widgets/charts/board_view.h"

#include "widgets/controls/controls.h"

#include <QKeyEvent>
#include <QMenu>
#include <QPainter>
#include <QScrollBar>

namespace traceloom {
namespace {

constexpr QMargins boardMargins(12, 6, 4, 4);

} // namespace

BoardView::BoardView(const QString& name) : PictureView(name)
{
    setMinimumWidth(220);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn); // or the width, and so the height, would depend on the height
    verticalScrollBar()->setSingleStep(24);
}

void BoardView::setBoard(Board board)
{
    m_board = std::move(board);
    layOut();
}

void BoardView::setChosen(const Analysis* analysis, RowFilter filter)
{
    if (analysis == m_chosenAnalysis && filter == m_chosenFilter)
        return;
    m_chosenAnalysis = analysis;
    m_chosenFilter = std::move(filter);
    invalidatePicture();
}

QRectF BoardView::boxOfPart(std::string_view label) const
{
    for (std::size_t place = 0; place < m_places.size(); ++place) {
        if (partAt(place).label == label)
            return m_places[place].target.box.translated(0, -verticalScrollBar()->value());
    }
    return {};
}

void BoardView::layOut()
{
    m_boxes = m_board.layOut(viewport()->rect().marginsRemoved(boardMargins));
    m_places.clear();
    m_pointed.reset();
    m_pressed.reset();
    for (std::size_t i = 0; i < m_boxes.size(); ++i) {
        for (const ChartTarget& target : m_board.entries()[i].picture->targets(m_boxes[i]))
            m_places.push_back({&m_board.entries()[i], target});
    }
    const int bottom =
        m_boxes.empty() ? 0 : int(std::ranges::max(m_boxes, {}, &QRectF::bottom).bottom()) + boardMargins.bottom();
    verticalScrollBar()->setRange(0, std::max(bottom - viewport()->height(), 0));
    verticalScrollBar()->setPageStep(viewport()->height());
    invalidatePicture();
}

void BoardView::paintPicture(QImage& image, const Theme& theme)
{
    QPainter painter(&image);
    const int scroll = verticalScrollBar()->value();
    painter.translate(0, -scroll);
    for (std::size_t i = 0; i < m_boxes.size(); ++i) {
        const Board::Entry& entry = m_board.entries()[i];
        if (m_boxes[i].intersects(viewport()->rect().translated(0, scroll)))
            entry.picture->paint(painter, m_boxes[i], theme,
                                 entry.analysis == m_chosenAnalysis ? m_chosenFilter : RowFilter());
    }
}

void BoardView::paintOverlay(QPainter& painter, const Theme& theme)
{
    if (!m_pointed)
        return;
    const ChartTarget& target = m_places[*m_pointed].target;
    if (m_pressed && draggedTimes()) {
        QColor veil = theme.accent;
        veil.setAlpha(60);
        painter.fillRect(
            target.box.united(m_places[*m_pressed].target.box).translated(0, -verticalScrollBar()->value()), veil);
        return;
    }
    if (const ChartPart part = partAt(*m_pointed); part.filter || !part.tooltip.isEmpty())
        outlineBox(painter, target.box.translated(0, -verticalScrollBar()->value()),
                   target.box.width() > 200 && !target.minor ? theme.border : theme.text);
}

QString BoardView::hoverAt(std::optional<QPointF> position)
{
    std::optional<std::size_t> found;
    for (std::size_t place = 0; position && place < m_places.size(); ++place) {
        if (m_places[place].target.box.contains(*position + QPointF(0, verticalScrollBar()->value())))
            found = place;
    }
    if (std::exchange(m_pointed, found) != found)
        viewport()->update();
    const ChartPart part = found ? partAt(*found) : ChartPart();
    viewport()->setCursor(part.filter ? Qt::PointingHandCursor : Qt::ArrowCursor);
    return part.tooltip;
}

void BoardView::choose(std::size_t place)
{
    const ChartPart part = partAt(place);
    if (const Analysis* analysis = m_places[place].entry->analysis; part.filter && analysis != nullptr)
        emit chosen(*analysis, *part.filter, part.label);
}

std::optional<TimeRange> BoardView::draggedTimes() const
{
    constexpr qreal shortestDrag = 8;
    if (!m_pressed || !m_pointed ||
        std::abs(m_places[*m_pressed].target.box.left() - m_places[*m_pointed].target.box.left()) < shortestDrag)
        return std::nullopt;
    const auto timeAt = [&](std::size_t place) {
        return parseDecimal(partAt(place).filter.value_or(RowFilter()).text("at").value_or(""), 3);
    };
    const std::optional<Nanos> from = timeAt(*m_pressed);
    const std::optional<Nanos> to = timeAt(*m_pointed);
    return from && to && from != to ? std::optional(TimeRange{std::min(*from, *to), std::max(*from, *to)})
                                    : std::nullopt;
}

void BoardView::mousePressEvent(QMouseEvent* event)
{
    hoverAt(event->position());
    m_pressed = event->button() == Qt::LeftButton ? m_pointed : std::nullopt;
}

void BoardView::mouseReleaseEvent(QMouseEvent* event)
{
    hoverAt(event->position());
    const std::optional<TimeRange> dragged = draggedTimes();
    m_pressed.reset();
    if (dragged)
        emit timesChosen(*dragged);
    else if (event->button() == Qt::LeftButton && m_pointed)
        choose(*m_pointed);
}

void BoardView::keyPressEvent(QKeyEvent* event)
{
    const bool goesBack = event->key() == Qt::Key_Up || event->key() == Qt::Key_Left;
    if (event->key() == Qt::Key_Space && m_pointed) {
        choose(*m_pointed);
    } else if (goesBack || event->key() == Qt::Key_Down || event->key() == Qt::Key_Right) {
        const std::size_t step = goesBack ? ~std::size_t(0) : 1;
        std::size_t place = m_pointed ? *m_pointed + step : 0;
        while (place < m_places.size() && !partAt(place).filter)
            place += step;
        if (place >= m_places.size())
            return;
        const QRect box = m_places[place].target.box.toAlignedRect();
        verticalScrollBar()->setValue(
            std::min(std::max(verticalScrollBar()->value(), box.bottom() - viewport()->height() + 4), box.top()));
        m_pointed = place;
        viewport()->update();
    } else {
        PictureView::keyPressEvent(event);
    }
}

void BoardView::contextMenuEvent(QContextMenuEvent* event)
{
    if (event->reason() == QContextMenuEvent::Mouse)
        hoverAt(event->pos());
    const std::optional<RowFilter> filter = m_pointed ? partAt(*m_pointed).filter : std::nullopt;
    if (filter)
        popUpMenu(*this, event->globalPos(), [&](QMenu& menu) { emit menuOpening(menu, *filter); });
}

void BoardView::resizeEvent(QResizeEvent* event)
{
    PictureView::resizeEvent(event);
    layOut();
}

} // namespace traceloom
