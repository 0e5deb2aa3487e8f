#include "widgets/flame/flame_view.h"

#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"

#include <QMouseEvent>
#include <QScrollBar>

namespace traceloom {
namespace {

constexpr int flameMargin = 8;

QString frameLine(const FlameGraph& graph, FrameId index, bool hasHighlight)
{
    QString line = frameTitle(graph, index).left(120);
    for (const auto& [name, value] : frameFacts(graph, index, hasHighlight))
        line += "    " + name + ": " + value;
    return line;
}

bool isEnter(const QEvent& event)
{
    const int key = static_cast<const QKeyEvent&>(event).key();
    return key == Qt::Key_Return || key == Qt::Key_Enter;
}

QString frameTooltip(const FlameGraph& graph, FrameId index, bool hasHighlight)
{
    const QString title = frameTitle(graph, index);
    const QString fullName = printableText(graph.nameOf(index));
    return tooltipHtml(title, frameFacts(graph, index, hasHighlight), fullName != title ? fullName : QString());
}

} // namespace

FlameView::FlameView() : PictureView(tr("Flame graph"))
{
    verticalScrollBar()->setSingleStep(flameRowHeight);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn); // or the width, and so the depth, would depend on the depth
}

void FlameView::setGraph(std::shared_ptr<const FlameGraph> graph, bool hasHighlight)
{
    const FlameOptions& before = m_graph->options;
    if (graph->options.isBottomUp != before.isBottomUp || graph->options.focus != before.focus ||
        graph->options.hidesPython != before.hidesPython) {
        m_zoomHistory.clear();
        verticalScrollBar()->setValue(0);
    }
    const std::optional<FramePath> pointed = m_pointed ? std::optional(m_graph->pathOf(*m_pointed)) : std::nullopt;
    m_graph = std::move(graph);
    m_hasHighlight = hasHighlight;
    m_marked.reset();
    m_pointed.reset();
    layOut();
    if (pointed)
        m_pointed = m_graph->deepestOn(*pointed);
}

void FlameView::setMarkedFrame(std::optional<FrameId> frame)
{
    if (std::exchange(m_marked, frame) != frame && frame)
        scrollTo(*frame);
    viewport()->update();
}

void FlameView::goBack()
{
    if (!canGoBack())
        return;
    m_zoomHistory.pop_back();
    layOut();
    scrollTo(m_zoom);
    emit frameChosen(m_zoom);
}

void FlameView::resetZoom()
{
    m_zoomHistory.clear();
    layOut();
    verticalScrollBar()->setValue(0);
}

void FlameView::zoomTo(FrameId frame)
{
    if (frame == m_zoom)
        return;
    m_zoomHistory.push_back(m_graph->pathOf(frame));
    layOut();
    // What lies below the frame is what the user came for.
    if (const FlameBox* box = m_scene.boxOf(frame))
        verticalScrollBar()->setValue((box->depth - 2) * flameRowHeight);
}

void FlameView::choose(FrameId frame)
{
    zoomTo(frame);
    emit frameChosen(frame);
}

void FlameView::layOut()
{
    m_zoom = m_zoomHistory.empty() ? 0 : m_graph->deepestOn(m_zoomHistory.back());
    m_scene = layOutFlame(*m_graph, m_zoom, viewport()->width() - flameMargin);
    verticalScrollBar()->setRange(0,
                                  std::max(m_scene.rows * flameRowHeight + 2 * flameMargin - viewport()->height(), 0));
    verticalScrollBar()->setPageStep(viewport()->height());
    invalidatePicture();
    emit zoomChanged();
}

void FlameView::scrollTo(FrameId frame)
{
    if (const FlameBox* box = m_scene.boxOf(frame)) {
        const int top = box->depth * flameRowHeight;
        const int lowest = std::min(top + flameRowHeight + 2 * flameMargin - viewport()->height(), top);
        verticalScrollBar()->setValue(std::clamp(verticalScrollBar()->value(), lowest, top));
    }
}

FlameStyle FlameView::flameStyle() const
{
    return {QPointF(flameMargin, flameMargin - verticalScrollBar()->value()), flameRowHeight, m_hasHighlight, 0,
            qreal(viewport()->height())};
}

QRectF FlameView::rectOf(FrameId frame) const
{
    const FlameBox* box = m_scene.boxOf(frame);
    return box != nullptr ? flameStyle().rectOf(*box) : QRectF();
}

std::optional<FrameId> FlameView::frameAt(QPointF position) const
{
    const QPointF inScene = position - flameStyle().origin;
    const FlameBox* box = m_scene.boxAt(inScene.x(), qFloor(inScene.y() / flameRowHeight));
    return box != nullptr ? std::optional(box->frame) : std::nullopt;
}

void FlameView::paintPicture(QImage& image, const Theme& theme)
{
    QPainter painter(&image);
    paintFlame(painter, *m_graph, m_scene, flameStyle(), theme);
}

void FlameView::paintOverlay(QPainter& painter, const Theme& theme)
{
    if (m_pointed)
        outlineBox(painter, rectOf(*m_pointed), theme.mutedText);
    // A frame that is too narrow to draw is marked through the nearest one above it.
    FrameId marked = m_marked.value_or(0);
    while (marked != 0 && m_scene.boxOf(marked) == nullptr)
        marked = m_graph->frames[marked].parent;
    if (marked != 0)
        outlineBox(painter, rectOf(marked), theme.text, marked == m_marked ? 2 : 1);
    if (m_isSteered && hasFocus() && m_scene.boxOf(pointedFrame()) != nullptr)
        paintSteering(painter, theme);
}

// No tooltip follows the keys, so a line at the edge says what it would.
void FlameView::paintSteering(QPainter& painter, const Theme& theme) const
{
    const QRectF frame = rectOf(pointedFrame());
    outlineBox(painter, frame, theme.accent, 2);
    QRectF line(0, viewport()->height() - flameRowHeight - 4, viewport()->width(), flameRowHeight + 4);
    if (line.intersects(frame))
        line.moveTop(0);
    painter.fillRect(line, theme.accentFill);
    painter.setFont(pictureFont());
    drawLine(painter, line.adjusted(flameMargin, 0, -flameMargin, 0),
             frameLine(*m_graph, pointedFrame(), m_hasHighlight), theme.text);
}

void FlameView::steerTo(std::optional<FrameId> frame)
{
    if (!frame)
        return;
    scrollTo(*frame);
    m_pointed = frame;
    m_isSteered = true;
    if (m_scene.boxOf(*frame) != nullptr)
        setAccessibleDescription(frameLine(*m_graph, *frame, m_hasHighlight));
    viewport()->update();
}

QString FlameView::hoverAt(std::optional<QPointF> position)
{
    const std::optional<FrameId> frame = position ? frameAt(*position) : std::nullopt;
    if (!position && m_isSteered)
        return {};
    m_isSteered = false;
    if (std::exchange(m_pointed, frame) != frame)
        viewport()->update();
    viewport()->setCursor(frame ? Qt::PointingHandCursor : Qt::ArrowCursor);
    return frame ? frameTooltip(*m_graph, *frame, m_hasHighlight) : QString();
}

// The first click has moved another frame under the pointer.
void FlameView::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (event->button() != Qt::LeftButton)
        mousePressEvent(event);
}

void FlameView::mousePressEvent(QMouseEvent* event)
{
    m_isSteered = false;
    if (event->button() == Qt::BackButton)
        goBack();
    else if (const auto frame = frameAt(event->position()); frame && event->button() == Qt::LeftButton)
        choose(*frame);
}

std::optional<FrameId> FlameView::frameBeside(FrameId frame, int key) const
{
    const FlameBox* from = m_scene.boxOf(frame);
    if (from == nullptr || key == Qt::Key_Up)
        return m_graph->frames[frame].parent;
    const FlameBox* found = nullptr;
    for (const FlameBox& box : m_scene.boxes) {
        if (box.isRemainder)
            continue;
        const bool isChild = box.frame != 0 && m_graph->frames[box.frame].parent == frame;
        const bool isLevel = box.depth == from->depth;
        if (key == Qt::Key_Left
                ? isLevel && box.left < from->left
                : found == nullptr && (key == Qt::Key_Down ? isChild : isLevel && box.left > from->left))
            found = &box;
    }
    return found != nullptr ? std::optional(found->frame) : std::nullopt;
}

bool FlameView::event(QEvent* event)
{
    // On the frame that is zoomed to, Enter stays the window's key for the next match.
    if (event->type() == QEvent::ShortcutOverride && isEnter(*event) && m_isSteered && pointedFrame() != m_zoom) {
        event->accept();
        return true;
    }
    if (event->type() == QEvent::FocusIn && !m_pointed &&
        static_cast<QFocusEvent*>(event)->reason() != Qt::MouseFocusReason &&
        static_cast<QFocusEvent*>(event)->reason() != Qt::ActiveWindowFocusReason)
        steerTo(m_zoom);
    if (event->type() == QEvent::FocusOut)
        viewport()->update();
    return PictureView::event(event);
}

void FlameView::keyPressEvent(QKeyEvent* event)
{
    switch (event->key()) {
    case Qt::Key_Backspace: goBack(); break;
    case Qt::Key_Home:
        resetZoom();
        emit frameChosen(0);
        break;
    case Qt::Key_Return:
    case Qt::Key_Enter:
    case Qt::Key_Space: choose(pointedFrame()); break;
    case Qt::Key_Up:
    case Qt::Key_Down:
    case Qt::Key_Left:
    case Qt::Key_Right: steerTo(frameBeside(pointedFrame(), event->key())); return;
    default: PictureView::keyPressEvent(event); return;
    }
    steerTo(m_zoom);
}

void FlameView::contextMenuEvent(QContextMenuEvent* event)
{
    const auto frame = event->reason() == QContextMenuEvent::Mouse ? frameAt(event->pos()) : pointedFrame();
    if (frame && *frame != 0)
        emit menuRequested(*frame, event->globalPos());
}

void FlameView::resizeEvent(QResizeEvent* event)
{
    PictureView::resizeEvent(event);
    layOut();
}

} // namespace traceloom
