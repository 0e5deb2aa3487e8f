#include "widgets/timeline/timeline_links.h"

#include "widgets/controls/picture_view.h"
#include "widgets/theme/picture_text.h"

#include <QPainter>

namespace traceloom {
namespace {

constexpr std::size_t mostMessages = 400;
constexpr std::ptrdiff_t mostCallsSearched = 4000;

void paintStraightArrow(QPainter& painter, QPointF from, QPointF to, const QRectF& plot, const QColor& color)
{
    const auto within = [&](QPointF point, QPointF other) {
        const qreal y = std::clamp(point.y(), plot.top(), plot.bottom());
        return QPointF(point.x() + (other.x() - point.x()) * (y - point.y()) / (other.y() - point.y()), y);
    };
    painter.setPen(QPen(color, 1.1));
    painter.drawLine(within(from, to), within(to, from));
    if (!plot.contains(to))
        return;
    const QPointF back = (from - to) / QLineF(from, to).length();
    const QPointF side(-back.y() * 3, back.x() * 3);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawPolygon(QPolygonF({to, to + back * 7 + side, to + back * 7 - side}));
}

const TimelineRow* ownRowOf(const TimelineRows& rows, int rank)
{
    const auto found =
        std::ranges::find_if(rows.scrolling, [&](const TimelineRow& row) { return row.key.rank == rank; });
    return found != rows.scrolling.end() ? &*found : nullptr;
}

// Where a rank's tracks are on screen, by TrackId; those without a row are on the rank's own.
std::vector<qreal> topsOfTracks(const TimelineGeometry& geometry, const TimelineRow& ownRow)
{
    const auto topOf = [&](const TimelineRow& row, std::size_t lane) {
        return geometry.middleOf({&row, lane}) - row.laneHeight() / 2.0 - 2;
    };
    std::vector<qreal> tops;
    for (const Track& track : ownRow.rank->data->tracks)
        tops.push_back(topOf(ownRow, track.isOnDevice ? 0 : 2));
    for (const TimelineRow& row : geometry.rows().scrolling) {
        for (const TrackId track :
             row.rank == ownRow.rank && row.kind == TimelineRow::Kind::Track ? row.tracks() : std::vector<TrackId>())
            tops[track] = topOf(row, 0);
    }
    return tops;
}

// One line along the legs that reach into the view. placeOf(leg) gives its range in job time, and its height.
template <class Leg, class PlaceOf>
void paintLegs(QPainter& painter, const TimelineGeometry& geometry, const QRectF& plot, std::span<const Leg> path,
               const Theme& theme, PlaceOf placeOf)
{
    const QColor color = QColor(theme.rgb(Swatch::Slower)).darker(theme.isDark ? 100 : 120);
    const auto fill = [&](const QRectF& box, const QColor& ink) {
        if (const QRectF shown = box.normalized().intersected(plot); !shown.isEmpty())
            painter.fillRect(shown, ink);
    };
    const Nanos from = geometry.viewport().range().start;
    const auto first =
        std::ranges::partition_point(path, [&](const Leg& leg) { return placeOf(leg).first.end < from; });
    std::optional<QPointF> previous;
    for (auto leg = first == path.begin() ? first : first - 1;
         leg != path.end() && (!previous || previous->x() < plot.right()); ++leg) {
        const auto [range, top] = placeOf(*leg);
        const qreal left = std::round(geometry.xOf(range.start));
        const QPointF end(std::max(std::round(geometry.xOf(range.end)), left + 1), top);
        if (previous && end.x() <= previous->x())
            continue; // within a pixel that is drawn
        if (previous) {
            fill({*previous + QPointF(0, 1), QPointF(left, previous->y() + 2)}, color);
            fill({QPointF(left, previous->y() + 1), QPointF(left + 1, end.y() + 1)}, withAlpha(color, 170));
        }
        fill({QPointF(left, end.y()), end + QPointF(0, 3)}, color);
        previous = end;
    }
}

void paintPath(QPainter& painter, const TimelineGeometry& geometry, const PlacedRow& header,
               std::span<const PathLeg> path, const Theme& theme)
{
    const JobRank& rank = *header.row->rank;
    const std::vector<qreal> tops = topsOfTracks(geometry, *header.row);
    const QRectF plot =
        QRectF(geometry.plot())
            .intersected({0, header.row->isOpen ? header.visibleBottom - 2.0 : header.visibleTop, 1e6, 1e6});
    paintLegs(painter, geometry, plot, path, theme, [&](const PathLeg& leg) {
        return std::pair(rank.toJob(leg.range), tops[rank.data->trackOf(leg.slice)]);
    });
}

// For a rank that has no row, the line leaves through the bottom.
void paintJobPath(QPainter& painter, const TimelineGeometry& geometry, const Highlight& highlight, const Theme& theme)
{
    std::map<int, const TimelineRow*> rows;
    for (const TimelineRow& row : geometry.rows().scrolling) {
        if (row.kind == TimelineRow::Kind::Rank && highlight.matchesOn(*row.rank) != nullptr)
            rows[row.key.rank] = &row;
    }
    std::map<int, std::vector<qreal>> tops;
    const auto topOf = [&](const JobPathLeg& leg) -> qreal {
        const auto found = rows.find(leg.rank);
        if (found == rows.end())
            return geometry.size().height() + 4;
        const TimelineRow& row = *found->second;
        if (!row.rank->hasDetail())
            return geometry.middleOf({&row, 0}) - row.laneHeight() / 2.0 - 2;
        const Rank& rank = *row.rank->data;
        const bool communicates = rank.typeOf(leg.slice).shownClass() == WorkClass::Communication;
        if (!row.isOpen || row.isDense) {
            const std::size_t lane = row.isDense                                             ? 0
                                     : communicates                                          ? 1
                                     : rank.role(leg.slice) == Role::Work || !rank.hasWork() ? 0
                                                                                             : 2;
            return geometry.middleOf({&row, lane}) - row.laneHeight() / 2.0 - 2;
        }
        const auto [own, isNew] = tops.try_emplace(leg.rank);
        if (isNew)
            own->second = topsOfTracks(geometry, row);
        return own->second[rank.trackOf(leg.slice)];
    };
    const QRectF plot = QRectF(geometry.plot()).intersected({0, qreal(geometry.scrollingTop()), 1e6, 1e6});
    paintLegs(painter, geometry, plot, std::span(highlight.jobPath), theme,
              [&](const JobPathLeg& leg) { return std::pair(leg.range, topOf(leg)); });
}

} // namespace

void paintCounterparts(QPainter& painter, const TimelineGeometry& geometry, SliceRef current, const Theme& theme)
{
    const Job& job = geometry.job();
    const Collective* collective = collectiveOf(job, current);
    if (collective == nullptr || collective->memberCount < 2)
        return;
    const QRectF plot(geometry.plot());
    const qreal x = std::round(geometry.xOf(collective->range.start + collective->wait));
    std::set<int> onScreen;
    for (const PlacedRow& placed : geometry.placedRows()) {
        if (!placed.row->isDense)
            onScreen.insert(placed.row->key.rank);
    }
    qreal top = plot.bottom();
    qreal bottom = plot.top();
    QRectF lateBox;
    for (const CallRef member : job.collectives->membersOf(*collective)) {
        const SliceRef slice = sliceOf(job, member);
        for (const LanePlace& place :
             onScreen.contains(slice.rank) ? geometry.rows().placesOf(slice) : std::vector<LanePlace>()) {
            const QRectF box = geometry.boxOf(place, slice.slice);
            if (slice != current)
                outlineBox(painter, box, member == collective->last ? theme.warning : theme.text,
                           member == collective->last ? 2 : 1);
            top = std::min(top, std::max(geometry.middleOf(place), plot.top()));
            bottom = std::max(bottom, std::min(geometry.middleOf(place), plot.bottom()));
            lateBox = member == collective->last && !box.isEmpty() ? box : lateBox;
        }
    }
    if (x > plot.left() && x < plot.right() && top < bottom)
        painter.fillRect(QRectF(x - 1, top, 1, bottom - top), theme.warning);
    if (lateBox.isEmpty())
        return;
    const QString text = QObject::tr("arrived last");
    painter.setFont(pictureFont(11, QFont::DemiBold));
    const qreal width = QFontMetricsF(painter.font()).horizontalAdvance(text) + 10;
    const QRectF tag(lateBox.left() - width - 2 > plot.left() ? lateBox.left() - width - 2 : lateBox.right() + 2,
                     lateBox.top(), width, lateBox.height());
    painter.fillRect(tag, theme.warning);
    drawLine(painter, tag, text, theme.onAccent, Qt::AlignHCenter);
}

void paintMessages(QPainter& painter, const TimelineGeometry& geometry, const Theme& theme)
{
    const Job& job = geometry.job();
    if (!job.collectives || !job.collectives->operations.find("sendrecv"))
        return;
    const TimeRange shown = geometry.viewport().range();
    std::set<CollectiveId> messages;
    for (const PlacedRow& placed : geometry.placedRows()) {
        const JobRank& rank = *placed.row->rank;
        if (placed.row->kind != TimelineRow::Kind::Rank || placed.row->isDense || rank.number >= comparedRankBase)
            continue;
        const auto startOf = [&](const Call& call) { return rank.toJob(call.range.start); };
        const std::vector<Call>& calls = rank.digest->calls.calls;
        const auto first = std::ranges::lower_bound(calls, shown.start, {}, startOf);
        const auto end = std::ranges::lower_bound(calls, shown.end, {}, startOf);
        if (end - first > mostCallsSearched || messages.size() > mostMessages)
            return;
        for (auto call = first - std::min<std::ptrdiff_t>(first - calls.begin(), 8); call != end; ++call) {
            if (const Arrival* arrival =
                    call->kind != CallKind::Collective ? arrivalIn(placed.row->arrivals, call->slice) : nullptr)
                messages.insert(arrival->collective);
        }
    }
    painter.setRenderHint(QPainter::Antialiasing);
    for (const CollectiveId index : messages.size() <= mostMessages ? messages : std::set<CollectiveId>()) {
        const Collective& message = job.collectives->list[index];
        const std::span<const CallRef> ends = job.collectives->membersOf(message);
        const TimelineRow* sender = ownRowOf(geometry.rows(), job.ranks[ends[0].rank].number);
        const TimelineRow* receiver = ownRowOf(geometry.rows(), job.ranks[ends[1].rank].number);
        const TimeRange sent = job.ranks[ends[0].rank].toJob(callOf(job, ends[0]).range);
        const TimeRange travel{std::min(message.range.start + message.wait, sent.end),
                               job.ranks[ends[1].rank].toJob(callOf(job, ends[1]).range.end)};
        if (sender != nullptr && receiver != nullptr && sender != receiver && shown.contains(travel.start) &&
            shown.contains(travel.end))
            paintStraightArrow(painter, {geometry.xOf(travel.start), geometry.middleOf({sender, 1})},
                               {geometry.xOf(travel.end), geometry.middleOf({receiver, 1})}, geometry.plot(),
                               withAlpha(theme.text, messages.size() > 60 ? 110 : 190));
    }
    painter.setRenderHint(QPainter::Antialiasing, false);
}

void paintPaths(QPainter& painter, const TimelineGeometry& geometry, const Highlight& highlight, const Theme& theme)
{
    if (!highlight.jobPath.empty()) {
        paintJobPath(painter, geometry, highlight, theme);
        return;
    }
    for (const PlacedRow& placed : geometry.placedRows()) {
        const TimelineRow& row = *placed.row;
        const RankHighlight* own = row.kind == TimelineRow::Kind::Rank && !row.isPinnedCopy && !row.isDense
                                       ? highlight.of(row.key.rank, *row.rank->data)
                                       : nullptr;
        if (own != nullptr && !own->path.empty())
            paintPath(painter, geometry, placed, own->path, theme);
    }
}

} // namespace traceloom
