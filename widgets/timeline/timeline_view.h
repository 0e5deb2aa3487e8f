#pragma once

#include "widgets/controls/picture_view.h"
#include "widgets/timeline/painting/timeline_overlay.h"
#include "widgets/timeline/timeline_model.h"

class QMenu;

namespace traceloom {

class TimelinePainter;

// Shows a TimelineModel, and turns the mouse into commands on it.
class TimelineView : public PictureView {
    Q_OBJECT

public:
    explicit TimelineView(TimelineModel& model);
    ~TimelineView() override;

    TimelineGeometry currentGeometry() const;
    // Where keys zoom and mark: at the pointer if it is over the plot, else at the current slice, else in the middle.
    double anchorShare() const;
    // The row that the keyboard acts on: that of the current slice, else the topmost.
    const TimelineRow* activeRow() const;
    void editMarkNote(std::size_t mark);
    // With what can be done at the pointer, or else with the current slice.
    void fillMenu(QMenu& menu, std::optional<QPoint> pointer);

protected:
    void paintPicture(QImage& image, const Theme& theme) override;
    bool paintsEveryPixel() const override { return true; }
    void paintOverlay(QPainter& painter, const Theme& theme) override;
    QString hoverAt(std::optional<QPointF> position) override;

    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    struct Drag {
        enum class Kind : std::uint8_t { Select, Zoom, Pan };

        Kind kind = Kind::Select;
        QPointF from;
        QPointF to;
        Nanos fromTime = 0;
        int scrollAtStart = 0;
        bool hasMoved = false;
    };

    void click(QPointF position);
    TimeRange draggedRange() const;
    TrackChoice draggedTracks() const;
    std::optional<std::size_t> markAt(QPointF position) const;
    void updateScrollRange();
    void scrollToLane(const LanePlace& place);
    void dropHover();

    TimelineModel& m_model;
    std::unique_ptr<TimelinePainter> m_painter;
    std::optional<QPointF> m_pointer;
    std::optional<SliceRef> m_hovered;
    std::optional<RowKey> m_hoveredGutter;
    std::optional<Drag> m_drag;
};

} // namespace traceloom
