#pragma once

#include "widgets/timeline/timeline_rows.h"

#include <QRect>

namespace traceloom {

// A row on screen. Only the part from `visibleTop` to `visibleBottom` is drawn; SVG export has no clipping.
struct PlacedRow {
    const TimelineRow* row = nullptr;
    int top = 0;
    int visibleTop = 0;
    int visibleBottom = 0;

    bool showsWhole(int y, int height) const { return y >= visibleTop && y + height <= visibleBottom; }
};

struct TimelineHit {
    enum class Area : std::uint8_t { Nothing, Ruler, Steps, Gutter, Plot };

    Area area = Area::Nothing;
    const PlacedRow* placed = nullptr;
    std::optional<std::size_t> lane;
    std::optional<SliceRef> slice;
    std::optional<SliceId> span; // that stands for the slice in a row of the host's spans
};

// Where things are in one frame of the timeline, in the units of layout. Cheap to make.
class TimelineGeometry {
public:
    static constexpr int rulerHeight = 24;
    static constexpr int stepsHeight = 18;

    TimelineGeometry(std::shared_ptr<const TimelineRows> rows, const Viewport& viewport, QSize size, int scroll);

    static int gutterWidthFor(int width) { return std::clamp(width / 4, 90, 204); }
    static int headerHeightFor(const Job& job) { return rulerHeight + (job.steps.empty() ? 0 : stepsHeight); }

    const TimelineRows& rows() const { return *m_rows; }
    const std::shared_ptr<const TimelineRows>& sharedRows() const { return m_rows; }
    const Job& job() const { return *m_rows->job; }
    const Viewport& viewport() const { return m_viewport; }
    QSize size() const { return m_size; }
    const QRect& plot() const { return m_plot; } // right of the gutter and below the header
    int scrollingTop() const { return m_scrollingTop; }
    int scrollingRoom() const { return m_size.height() - m_scrollingTop; }
    // From top to bottom. A rank's own row stays in view while its tracks scroll.
    const std::vector<PlacedRow>& placedRows() const { return m_placed; }

    // Far outside the plot it is only far outside, so that it fits any painter's arithmetic.
    qreal xOf(Nanos time) const
    {
        return m_plot.left() + std::clamp(m_viewport.shareOf(time), -50.0, 50.0) * m_plot.width();
    }
    double shareAt(qreal x) const { return (x - m_plot.left()) / m_plot.width(); }
    Nanos timeAt(qreal x) const { return m_viewport.timeAt(shareAt(x)); }
    double nanosPerUnit() const { return m_viewport.span / m_plot.width(); }

    TimelineHit hitAt(QPointF point) const;
    // The visible part of the slice's box there; empty if there is none.
    QRectF boxOf(const LanePlace& place, SliceId slice) const;
    // Those of a slice of the host, where it is laid over its work.
    std::vector<QRectF> spanBoxesOf(SliceRef slice) const;
    // The middle of a lane, also where it is scrolled out of sight.
    qreal middleOf(const LanePlace& place) const;
    // The nearest edge of a slice in the row under the point, if one is within a few pixels; else the time there.
    Nanos snappedTimeAt(QPointF point) const;

private:
    void placeRows();
    QRectF boxOf(const LanePlace& place, TimeRange range) const;
    const PlacedRow* placed(const TimelineRow* row) const;

    std::shared_ptr<const TimelineRows> m_rows;
    Viewport m_viewport;
    QSize m_size;
    int m_scroll;
    QRect m_plot;
    int m_scrollingTop;
    std::vector<PlacedRow> m_placed;
};

// The button that shows at the end of a row's title while the pointer is on it.
inline QRectF pinBoxOf(const TimelineGeometry& geometry, const PlacedRow& placed)
{
    return {geometry.plot().left() - 56.0, placed.visibleTop + 3.0, 52, 16};
}

} // namespace traceloom
