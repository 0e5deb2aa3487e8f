#include "widgets/timeline/timeline_geometry.h"

namespace traceloom {
namespace {

constexpr double clickReach = 2.5;
constexpr double snapReach = 6;

} // namespace

TimelineGeometry::TimelineGeometry(std::shared_ptr<const TimelineRows> rows, const Viewport& viewport, QSize size,
                                   int scroll)
    : m_rows(std::move(rows)), m_viewport(viewport), m_size(size), m_scroll(scroll)
{
    const QPoint corner(gutterWidthFor(size.width()), headerHeightFor(job()));
    m_plot = {corner, QSize(std::max(size.width() - corner.x(), 1), std::max(size.height() - corner.y(), 0))};
    m_scrollingTop = m_plot.top() + std::min(m_rows->pinnedHeight, std::max(m_plot.height() * 2 / 3,
                                                                            m_plot.height() - m_rows->scrollingHeight));
    placeRows();
}

void TimelineGeometry::placeRows()
{
    const auto place = [&](const TimelineRow& row, int top, int from, int to) {
        const PlacedRow entry{&row, top, std::max(top, from), std::min(top + row.height, to)};
        if (entry.visibleTop < entry.visibleBottom)
            m_placed.push_back(entry);
    };
    for (const TimelineRow& row : m_rows->pinned)
        place(row, m_plot.top() + row.top, m_plot.top(), m_scrollingTop);

    const std::vector<TimelineRow>& rows = m_rows->scrolling;
    auto row = std::partition_point(rows.begin(), rows.end(),
                                    [&](const TimelineRow& r) { return r.top + r.height <= m_scroll; });
    if (row == rows.end())
        return;
    auto header = row;
    while (header->kind != TimelineRow::Kind::Rank)
        --header;
    const int origin = m_scrollingTop - m_scroll;
    const int headerTop = std::min(m_scrollingTop, origin + header->rankBottom - header->height);
    place(*header, headerTop, m_scrollingTop, m_size.height());
    for (; row != rows.end() && origin + row->top < m_size.height(); ++row) {
        if (row != header)
            place(*row, origin + row->top, headerTop + header->height, m_size.height());
    }
}

const PlacedRow* TimelineGeometry::placed(const TimelineRow* row) const
{
    const auto found = std::ranges::find(m_placed, row, &PlacedRow::row);
    return found != m_placed.end() ? &*found : nullptr;
}

TimelineHit TimelineGeometry::hitAt(QPointF point) const
{
    using Area = TimelineHit::Area;
    const bool isInGutter = point.x() < m_plot.left();
    if (point.y() < m_plot.top())
        return {isInGutter ? Area::Nothing : point.y() < rulerHeight ? Area::Ruler : Area::Steps};
    const auto found = std::find_if(m_placed.begin(), m_placed.end(), [&](const PlacedRow& entry) {
        return point.y() >= entry.visibleTop && point.y() < entry.visibleBottom;
    });
    if (found == m_placed.end())
        return {isInGutter ? Area::Nothing : Area::Plot};
    TimelineHit hit{isInGutter ? Area::Gutter : Area::Plot, &*found};
    const TimelineRow& row = *found->row;
    const bool hasSpans = row.kind == TimelineRow::Kind::HostSpans;
    const std::span<const Lane> lanes = hasSpans ? row.hostSpans().lanes : row.lanes();
    if (isInGutter || lanes.empty())
        return hit;
    const std::size_t lane = std::min(row.laneAt(int(point.y()) - found->top), lanes.size() - 1);
    const SliceId slice = lanes[lane].sliceNear(hasSpans ? row.hostSpans().spans : *row.rank->data,
                                                row.rank->toOwn(timeAt(point.x())), Nanos(clickReach * nanosPerUnit()));
    if (!hasSpans)
        hit.lane = lane;
    if (slice != noSlice)
        hit.slice = SliceRef{row.rank->number, hasSpans ? row.hostSpans().host[slice] : slice};
    if (slice != noSlice && hasSpans)
        hit.span = slice;
    return hit;
}

QRectF TimelineGeometry::boxOf(const LanePlace& place, SliceId slice) const
{
    return boxOf(place, place.row->rank->range(slice));
}

std::vector<QRectF> TimelineGeometry::spanBoxesOf(SliceRef slice) const
{
    std::vector<QRectF> boxes;
    for (const PlacedRow& entry : m_placed) {
        const TimelineRow& row = *entry.row;
        if (row.kind != TimelineRow::Kind::HostSpans || row.key.rank != slice.rank)
            continue;
        const HostSpans& own = row.hostSpans();
        for (SliceId span = 0; span < own.host.size(); ++span) {
            for (std::size_t lane = 0; own.host[span] == slice.slice && lane < own.lanes.size(); ++lane) {
                if (own.lanes[lane].positionOf(own.spans, span))
                    boxes.push_back(boxOf({&row, lane}, row.rank->toJob(own.spans.range(span))));
            }
        }
    }
    return boxes;
}

QRectF TimelineGeometry::boxOf(const LanePlace& place, TimeRange range) const
{
    const PlacedRow* entry = placed(place.row);
    if (entry == nullptr)
        return {};
    const qreal left = std::round(xOf(range.start));
    const QRectF box(left, entry->top + place.row->laneTop(place.lane),
                     std::max(std::round(xOf(range.end)) - left, 2.0), place.row->laneHeight(place.lane));
    return box.intersected(
        QRectF(m_plot.left() + 1, entry->visibleTop, m_plot.width() - 2, entry->visibleBottom - entry->visibleTop));
}

qreal TimelineGeometry::middleOf(const LanePlace& place) const
{
    const PlacedRow* entry = placed(place.row);
    const int top = entry != nullptr ? entry->top : m_scrollingTop - m_scroll + place.row->top;
    return place.row->isDense ? top + place.row->height / 2.0
                              : top + place.row->laneTop(place.lane) + place.row->laneHeight(place.lane) / 2.0;
}

Nanos TimelineGeometry::snappedTimeAt(QPointF point) const
{
    point.setX(std::clamp<qreal>(point.x(), m_plot.left(), m_size.width()));
    const Nanos time = timeAt(point.x());
    const TimelineHit hit = hitAt(point);
    if (!hit.lane)
        return time;
    const JobRank& rank = *hit.placed->row->rank;
    const auto reach = Nanos(snapReach * nanosPerUnit());
    Nanos nearest = time;
    Nanos least = reach + 1;
    const auto consider = [&](TimeRange range) {
        for (const Nanos edge : {rank.toJob(range.start), rank.toJob(range.end)}) {
            if (std::abs(edge - time) < least) {
                least = std::abs(edge - time);
                nearest = edge;
            }
        }
    };
    hit.placed->row->lanes()[*hit.lane].visit(
        *rank.data, rank.toOwn(TimeRange{time - reach, time + reach}), Nanos(nanosPerUnit()),
        [&](SliceId, TimeRange range, TypeId) { consider(range); },
        [&](const Cluster& cluster) { consider(cluster.range); });
    return nearest;
}

} // namespace traceloom
