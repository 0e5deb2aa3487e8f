#pragma once

#include "widgets/theme/theme.h"

#include <QAbstractScrollArea>
#include <QImage>

namespace traceloom {

// A view that draws its picture once and keeps it, so that hover and selection cost only an overlay.
class PictureView : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit PictureView(const QString& name);

    // Draws the picture anew at the next paint.
    void invalidatePicture();

protected:
    virtual void paintPicture(QImage& image, const Theme& theme) = 0;
    // Otherwise the image comes filled with the theme's surface.
    virtual bool paintsEveryPixel() const { return false; }
    virtual void paintOverlay(QPainter& painter, const Theme& theme) = 0;
    // The pointer moved, or left if there is no position. Returns the tooltip's HTML, if any.
    virtual QString hoverAt(std::optional<QPointF> position) = 0;

    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    bool viewportEvent(QEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;

private:
    QImage m_image;
    const Theme* m_drawnWith = nullptr;
};

void outlineBox(QPainter& painter, const QRectF& box, const QColor& color, qreal width = 1);

} // namespace traceloom
