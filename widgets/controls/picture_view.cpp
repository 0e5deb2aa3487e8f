#include "widgets/controls/picture_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

namespace traceloom {

PictureView::PictureView(const QString& name)
{
    setAccessibleName(name);
    setFrameShape(NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    viewport()->setMouseTracking(true);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    viewport()->setAutoFillBackground(false);
}

void PictureView::invalidatePicture()
{
    m_drawnWith = nullptr;
    viewport()->update();
}

void PictureView::paintEvent(QPaintEvent*)
{
    const Theme& theme = currentTheme();
    const qreal scale = devicePixelRatioF();
    const QSize pixels(qCeil(viewport()->width() * scale), qCeil(viewport()->height() * scale));
    if (m_image.size() != pixels || m_image.devicePixelRatio() != scale) {
        m_image = QImage(pixels, QImage::Format_RGB32);
        m_image.setDevicePixelRatio(scale);
        m_drawnWith = nullptr;
    }
    if (m_image.isNull())
        return;
    if (m_drawnWith != &theme) {
        if (!paintsEveryPixel())
            m_image.fill(theme.surface);
        paintPicture(m_image, theme);
        m_drawnWith = &theme;
    }
    QPainter painter(viewport());
    painter.drawImage(0, 0, m_image);
    paintOverlay(painter, theme);
}

void PictureView::mouseMoveEvent(QMouseEvent* event)
{
    const QString tip = hoverAt(event->position());
    if (tip.isEmpty())
        QToolTip::hideText();
    else
        QToolTip::showText(event->globalPosition().toPoint() + QPoint(10, 4), tip, viewport());
}

bool PictureView::viewportEvent(QEvent* event)
{
    if (event->type() == QEvent::Leave)
        hoverAt(std::nullopt);
    return event->type() == QEvent::ToolTip || QAbstractScrollArea::viewportEvent(event);
}

void PictureView::scrollContentsBy(int, int)
{
    hoverAt(std::nullopt);
    invalidatePicture();
}

void outlineBox(QPainter& painter, const QRectF& box, const QColor& color, qreal width)
{
    if (box.isNull())
        return;
    const QRectF whole = box.toRect();
    const QRectF outer = whole.adjusted(-1, -1, 1, 1);
    painter.fillRect(QRectF(outer.topLeft(), QSizeF(outer.width(), width)), color);
    painter.fillRect(QRectF(outer.left(), outer.bottom() - width, outer.width(), width), color);
    painter.fillRect(QRectF(outer.topLeft(), QSizeF(width, outer.height())), color);
    painter.fillRect(QRectF(outer.right() - width, outer.top(), width, outer.height()), color);
}

} // namespace traceloom
