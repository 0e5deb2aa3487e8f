#pragma once

#include "core/analysis/highlight/activity.h"
#include "widgets/controls/picture_view.h"
#include "widgets/timeline/timeline_model.h"

namespace traceloom {

// The whole job in small, with the viewport and the matches on it. Dragging the viewport pans,
// dragging its edge or anywhere else zooms, and a click centres it.
class OverviewStrip : public PictureView {
    Q_OBJECT

public:
    static constexpr int usualHeight = 36;

    explicit OverviewStrip(TimelineModel& model);

    const Activity& activity() const { return m_activity; }
    qreal xOf(Nanos time) const;

protected:
    void paintPicture(QImage& image, const Theme& theme) override;
    void paintOverlay(QPainter& painter, const Theme& theme) override;
    QString hoverAt(std::optional<QPointF> position) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    enum class Grip : std::uint8_t { None, LeftEdge, RightEdge, Body };
    struct Drag {
        qreal fromX = 0;
        Grip grip = Grip::None;
        Viewport viewport;
        bool hasMoved = false;
    };

    void recompute();
    QRectF plot() const;
    Nanos timeAt(qreal x) const;
    QRectF frameOfViewport() const;
    Grip gripAt(qreal x) const;

    TimelineModel& m_model;
    Activity m_activity;
    Inputs m_inputs; // that the activity was last asked for
    std::optional<Drag> m_drag;
    LatestJob m_job;
};

} // namespace traceloom
