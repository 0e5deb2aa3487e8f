#include "widgets/timeline/timeline_rows.h"

#include "core/base/codec.h"
#include "core/base/text.h"
#include "widgets/support/qt_text.h"
#include "widgets/timeline/track_rows.h"

#include <QObject>

#include <numeric>

namespace traceloom {
namespace {

TimelineRow rankRow(const JobRank& rank, const Arrangement& arrangement)
{
    return {.rank = &rank,
            .key = {rank.number},
            .title = toQt(rankTitle(rank.number)),
            .height = TimelineRow::rankHeight,
            .lanePitch = TimelineRow::usualPitch,
            .isOpen = arrangement.expandedRanks.contains(rank.number),
            .note = rank.data->info.host.empty() ? placeText(rank) : printable(rank.data->info.host)};
}

void appendRankRows(std::vector<TimelineRow>& rows, const JobRank& rank, const Arrangement& arrangement)
{
    TimelineRow header = rankRow(rank, arrangement);
    const QString filter = toQt(arrangement.filter).trimmed();
    const auto matches = [&](const QString& text) { return text.contains(filter, Qt::CaseInsensitive); };
    const bool isWhollyWanted = matches(header.title) || matches(toQt(rank.data->info.host));
    std::vector<TimelineRow> inner;
    if (header.isOpen || !isWhollyWanted)
        inner = trackRowsOf(rank, arrangement, isWhollyWanted);
    if (!isWhollyWanted) {
        std::erase_if(inner, [&](const TimelineRow& row) { return !matches(row.title); });
        if (inner.empty())
            return;
        header.isOpen = true;
    }
    rows.push_back(std::move(header));
    std::move(inner.begin(), inner.end(), std::back_inserter(rows));
}

std::optional<TimelineRow> pinnedRow(const JobRank& rank, const RowKey& key, Arrangement arrangement)
{
    arrangement.showsGpuOnly = false;
    arrangement.showsHostSpans = true;
    std::vector<TimelineRow> rows = trackRowsOf(rank, arrangement, false);
    for (TimelineRow& row : rows)
        row.title.prepend(toQt(rankTitle(rank.number)) + " · ");
    rows.push_back(rankRow(rank, arrangement));
    const auto found = std::ranges::find(rows, key, &TimelineRow::key);
    if (found == rows.end())
        return std::nullopt;
    found->isPinnedCopy = true;
    return *found;
}

// Those of a few ranks stay at the top. Of many, each stands below its rank's own row.
void addQueryRows(TimelineRows& rows, std::span<const JobRank* const> ranks, const Arrangement& arrangement)
{
    constexpr std::size_t mostRanksAtTheTop = 4;
    constexpr std::size_t mostLanesUnfolded = 6;
    std::multimap<int, TimelineRow> belowRanks;
    for (std::size_t index = 0; index < rows.queries.size(); ++index) {
        const QueryLanes& query = *rows.queries[index];
        const bool isAtTheTop = std::size_t(std::ranges::count_if(ranks, [&](const JobRank* rank) {
                                    return query.slices->contains(rank->number);
                                })) <= mostRanksAtTheTop;
        for (const JobRank* rank : ranks) {
            TimelineRow row{TimelineRow::Kind::Query,
                            rank,
                            index,
                            {rank->number, "query " + std::to_string(stableHash(query.track.sql))},
                            toQt(query.title)};
            row.queryLanes = query.lanesOn(*rank);
            if (row.queryLanes.empty())
                continue;
            const bool isFolded =
                arrangement.collapsedTracks.contains(row.key) != (row.queryLanes.size() > mostLanesUnfolded);
            fitToLanes(row, row.queryLanes.size(), !isFolded);
            row.isPinnedCopy = isAtTheTop;
            if (isAtTheTop && rows.job->ranks.size() > 1)
                row.title.prepend(toQt(rankTitle(rank->number)) + " · ");
            if (isAtTheTop)
                rows.pinned.push_back(std::move(row));
            else
                belowRanks.emplace(rank->number, std::move(row));
        }
    }
    if (belowRanks.empty())
        return;
    for (TimelineRow& row : std::exchange(rows.scrolling, {})) {
        const auto [first, last] = belowRanks.equal_range(row.key.rank);
        const bool takesThem = row.kind == TimelineRow::Kind::Rank && (row.isOpen || !arrangement.isDense);
        rows.scrolling.push_back(std::move(row));
        for (auto own = first; takesThem && own != last; ++own)
            rows.scrolling.push_back(own->second);
    }
}

void makeDense(std::vector<TimelineRow>& rows, int room)
{
    constexpr int highestDenseRow = 16;
    const auto rankCount = int(std::ranges::count(rows, TimelineRow::Kind::Rank, &TimelineRow::kind));
    const int height = std::clamp(room / std::max(rankCount, 1), 1, highestDenseRow);
    std::size_t position = 0;
    for (TimelineRow& row : rows) {
        if (row.kind != TimelineRow::Kind::Rank)
            continue;
        row.index = position++;
        row.isDense = !row.isOpen;
        row.height = row.isDense ? height : row.height;
    }
}

// On a small screen, more ranks fit with the lowest lanes that still carry labels.
void lowerRanksToFit(std::vector<TimelineRow>& rows, int room)
{
    constexpr int lowestPitch = 13;
    const auto rankCount = int(std::ranges::count(rows, TimelineRow::Kind::Rank, &TimelineRow::kind));
    const int pitch =
        std::clamp(room / std::max(2 * rankCount, 1) - TimelineRow::padding, lowestPitch, TimelineRow::usualPitch);
    for (TimelineRow& row : rows) {
        if (row.kind == TimelineRow::Kind::Rank) {
            row.lanePitch = pitch;
            row.height = 2 * (pitch + TimelineRow::padding);
        }
    }
}

void stretchToFill(TimelineRows& rows, int room)
{
    const auto stretchingPartOf = [](const TimelineRow& row) {
        if (row.isDense || row.kind == TimelineRow::Kind::Counter)
            return row.height;
        const bool hasFullLanes = row.kind == TimelineRow::Kind::Rank || (row.isOpen && row.lanePitch > 0);
        return hasFullLanes ? row.height - 2 * TimelineRow::padding - int(row.thinLaneCount) * TimelineRow::thinPitch
                            : 0;
    };
    int spare = room;
    int stretching = 0;
    for (const std::vector<TimelineRow>* list : {&rows.pinned, &rows.scrolling}) {
        for (const TimelineRow& row : *list) {
            spare -= row.height;
            stretching += stretchingPartOf(row);
        }
    }
    if (spare <= 0 || stretching == 0)
        return;
    // What rounding leaves of one row's share goes to the next.
    for (std::vector<TimelineRow>* list : {&rows.pinned, &rows.scrolling}) {
        for (TimelineRow& row : *list) {
            const int own = stretchingPartOf(row);
            int more = own > 0 ? int(std::int64_t(spare) * own / stretching) : 0;
            if (own > 0 && !row.isDense && row.kind != TimelineRow::Kind::Counter) {
                const int lanes = own / row.lanePitch;
                row.lanePitch += more / lanes;
                more -= more % lanes;
            }
            row.height += more;
            spare -= more;
            stretching -= own;
        }
    }
}

// The first rank of a group may be out of scope.
void markGroups(std::vector<TimelineRow>& rows, const RankOrder& order)
{
    std::vector<std::size_t> groupAt(order.size());
    for (const auto& [number, place] : order)
        groupAt[place.position] = place.startsGroup ? 1 : 0;
    std::partial_sum(groupAt.begin(), groupAt.end(), groupAt.begin());
    std::optional<std::size_t> last;
    for (TimelineRow& row : rows) {
        if (const auto place = order.find(row.key.rank); place != order.end() && row.kind == TimelineRow::Kind::Rank) {
            const std::size_t group = groupAt[place->second.position];
            row.startsGroup = std::exchange(last, group).value_or(group) != group;
        }
    }
}

int stackRows(std::vector<TimelineRow>& rows)
{
    int bottom = 0;
    for (TimelineRow& row : rows)
        row.top = std::exchange(bottom, bottom + row.height);
    int rankBottom = bottom;
    for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
        row->rankBottom = rankBottom;
        rankBottom = row->kind == TimelineRow::Kind::Rank ? row->top : rankBottom;
    }
    return bottom;
}

} // namespace

RowKey keyOfTrack(int rank, const Track& track)
{
    return {rank, "track " + track.process + "/" + track.thread};
}

RowKey keyOfCounters(int rank)
{
    return {rank, "group counters"};
}

RowKey keyOfOtherThreads(int rank)
{
    return {rank, "group threads"};
}

int TimelineRow::laneTop(std::size_t lane) const
{
    const auto thin = int(std::clamp(lane, firstThinLane, firstThinLane + thinLaneCount) - firstThinLane);
    return padding + (int(lane) - thin) * lanePitch + thin * thinPitch;
}

int TimelineRow::laneHeight(std::size_t lane) const
{
    if (lane >= firstThinLane && lane < firstThinLane + thinLaneCount)
        return thinPitch - 1;
    return lanePitch > 3 ? lanePitch - 1 : lanePitch;
}

std::size_t TimelineRow::laneAt(int y) const
{
    const std::size_t afterThin = firstThinLane + thinLaneCount;
    if (y >= laneTop(afterThin))
        return afterThin + std::size_t((y - laneTop(afterThin)) / lanePitch);
    if (y >= laneTop(firstThinLane))
        return firstThinLane + std::size_t((y - laneTop(firstThinLane)) / thinPitch);
    return std::size_t(std::max(y - padding, 0) / lanePitch);
}

std::span<const Lane> TimelineRow::lanesIn(const LaneLayout& layout) const
{
    if (kind == Kind::Rank)
        return isDense ? std::span<const Lane>() : layout.summary;
    return kind == Kind::Track && index < layout.groups.size() ? layout.groups[index].lanes : std::span<const Lane>();
}

std::vector<TrackId> TimelineRow::tracks() const
{
    if (kind != Kind::Rank)
        return kind == Kind::Track ? rank->layout->lanes.groups[index].tracks : std::vector<TrackId>();
    std::vector<TrackId> summarised;
    for (TrackId track = 0; track < rank->data->tracks.size(); ++track) {
        if (rank->data->tracks[track].isOnDevice || !rank->data->hasWork())
            summarised.push_back(track);
    }
    return summarised;
}

std::vector<LanePlace> TimelineRows::placesOf(SliceRef slice) const
{
    std::vector<LanePlace> places;
    for (const std::vector<TimelineRow>* rows : {&pinned, &scrolling}) {
        for (const TimelineRow& row : *rows) {
            if (row.key.rank != slice.rank || slice.slice >= row.rank->data->size())
                continue;
            const std::span<const Lane> lanes = row.lanes();
            for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
                if (const auto position = lanes[lane].positionOf(*row.rank->data, slice.slice))
                    places.push_back({&row, lane, *position});
            }
        }
    }
    std::stable_partition(places.begin(), places.end(),
                          [](const LanePlace& place) { return place.row->kind == TimelineRow::Kind::Track; });
    return places;
}

std::shared_ptr<const TimelineRows> arrangeRows(JobPtr job, const Scope& scope, const Arrangement& arrangement,
                                                const RankOrder& order, RowRoom room,
                                                std::vector<QueryLanesPtr> queries)
{
    auto rows = std::make_shared<TimelineRows>(TimelineRows{std::move(job)});
    const std::vector<const JobRank*> ranks = ranksIn(scope, *rows->job);
    rows->steps = scope.ranks ? stepsOf(ranks) : rows->job->steps;
    std::vector<const JobRank*> drawn = drawnRanksIn(scope, *rows->job);
    std::erase_if(drawn, [](const JobRank* rank) { return !rank->data->info.hasTimeAxis; });
    std::ranges::stable_sort(drawn, {}, [&](const JobRank* rank) {
        const auto place = order.find(rank->number % comparedRankBase);
        return place != order.end() ? place->second.position : order.size();
    });
    for (const JobRank* rank : drawn)
        appendRankRows(rows->scrolling, *rank, arrangement);
    rows->queries = std::move(queries);
    addQueryRows(*rows, drawn, arrangement);
    markGroups(rows->scrolling, order);
    if (arrangement.isDense)
        makeDense(rows->scrolling, room.height);
    else
        lowerRanksToFit(rows->scrolling, room.height);
    for (const RowKey& key : arrangement.pinned) {
        const JobRank* rank = rows->job->findRank(key.rank);
        if (auto row = rank != nullptr && scope.hasRank(key.rank) ? pinnedRow(*rank, key, arrangement) : std::nullopt)
            rows->pinned.push_back(std::move(*row));
    }
    for (std::vector<TimelineRow>* list : {&rows->pinned, &rows->scrolling}) {
        for (TimelineRow& row : *list) {
            row.arrivals = arrivalsOf(*rows->job, row.key.rank);
            row.waits = row.rank != nullptr ? row.rank->waits.get() : nullptr;
            if (row.kind != TimelineRow::Kind::Rank)
                continue;
            if (const auto place = order.find(row.key.rank); place != order.end())
                row.note = place->second.note;
            else if (row.key.rank >= comparedRankBase)
                row.note = printable(rows->job->comparison->run->title);
        }
    }
    if (room.isFilled)
        stretchToFill(*rows, room.height);
    rows->pinnedHeight = stackRows(rows->pinned);
    rows->scrollingHeight = stackRows(rows->scrolling);
    return rows;
}

} // namespace traceloom
