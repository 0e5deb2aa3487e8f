#include "widgets/timeline/timeline_rows.h"

#include "core/base/codec.h"
#include "core/base/text.h"
#include "widgets/support/qt_text.h"

#include <QObject>

#include <numeric>

namespace traceloom {
namespace {

constexpr int usualLanePitch = 17;
constexpr int counterHeight = 38;
constexpr int leastRowHeight = usualLanePitch + 2 * TimelineRow::padding;

TimelineRow rankRow(const JobRank& rank, const Arrangement& arrangement)
{
    return {.rank = &rank,
            .key = {rank.number},
            .title = toQt(rankTitle(rank.number)),
            .height = TimelineRow::rankHeight,
            .lanePitch = usualLanePitch,
            .isOpen = arrangement.expandedRanks.contains(rank.number),
            .note = rank.data->info.host.empty() ? placeText(rank) : printable(rank.data->info.host)};
}

// The profiler's own markers lie before and after everything that can be shown.
bool liesOutside(const Rank& rank, const Track& track)
{
    const SliceId first = rank.firstFrom(track, rank.extent.start);
    return first == track.end || rank.start[first] > rank.extent.end;
}

void fitToLanes(TimelineRow& row, std::size_t laneCount, bool isOpen)
{
    row.isOpen = isOpen;
    const auto lanes = int(laneCount);
    row.lanePitch = row.isOpen ? usualLanePitch : std::clamp(usualLanePitch / lanes, 1, 6);
    row.height = std::max(lanes * row.lanePitch + 2 * TimelineRow::padding, leastRowHeight);
}

std::vector<TimelineRow> hostSpanRows(const JobRank& rank, const Arrangement& arrangement)
{
    const std::array titles{QObject::tr("Annotations on the GPU"), QObject::tr("Modules on the GPU")};
    std::vector<TimelineRow> rows;
    for (std::size_t index = 0; arrangement.showsHostSpans && index < titles.size(); ++index) {
        TimelineRow row{TimelineRow::Kind::HostSpans,
                        &rank,
                        index,
                        {rank.number, index == 0 ? "annotations" : "modules"},
                        titles[index]};
        if (row.hostSpans().lanes.empty())
            continue;
        fitToLanes(row, row.hostSpans().lanes.size(), !arrangement.collapsedTracks.contains(row.key));
        rows.push_back(std::move(row));
    }
    return rows;
}

TimelineRow trackRow(const JobRank& rank, std::size_t index, const Arrangement& arrangement)
{
    const LaneGroup& group = rank.layout->lanes.groups[index];
    const Track& track = rank.data->tracks[group.tracks.front()];
    TimelineRow row{TimelineRow::Kind::Track, &rank, index};
    row.key = group.isPack ? RowKey{rank.number, "replays " + track.process} : keyOfTrack(rank.number, track);
    row.title = printableText(track.title);
    if (group.isPack)
        row.title = row.title.section(" · ", 0, 0) + QObject::tr(" · %1 graph streams").arg(group.tracks.size());
    fitToLanes(row, group.lanes.size(), !arrangement.collapsedTracks.contains(row.key));
    return row;
}

std::vector<TimelineRow> innerRows(const JobRank& rank, const Arrangement& arrangement)
{
    std::vector<TimelineRow> rows = hostSpanRows(rank, arrangement);
    std::size_t deviceRows = rows.size();
    const std::vector<LaneGroup>& groups = rank.layout->lanes.groups;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        const Track& track = rank.data->tracks[groups[index].tracks.front()];
        const bool isPackedAway = arrangement.unpacksReplays ? groups[index].isPack : groups[index].isInPack;
        if (isPackedAway || (arrangement.showsGpuOnly && !track.isOnDevice) || liesOutside(*rank.data, track))
            continue;
        rows.push_back(trackRow(rank, index, arrangement));
        deviceRows += track.isOnDevice ? 1 : 0;
    }
    // Counters stand between the streams and the threads, where deep stacks cannot push them out of sight.
    for (std::size_t index = 0; index < rank.layout->counters.size(); ++index) {
        const Counter& counter = rank.layout->counter(*rank.data, index);
        const std::string name = counter.owner + counter.name;
        if (arrangement.showsGpuOnly && !name.starts_with("GPU"))
            continue;
        TimelineRow row{TimelineRow::Kind::Counter,
                        &rank,
                        index,
                        {rank.number, "counter " + counter.process + name},
                        printableText(name)};
        // Queues and bandwidths are many, so they begin folded, and their key in the set unfolds them.
        row.isOpen = arrangement.collapsedTracks.contains(row.key) ==
                     (index >= rank.data->counters.size() || counter.isAccumulated);
        row.height = row.isOpen ? counterHeight : leastRowHeight;
        // Those of single threads can be hundreds.
        rows.insert(counter.owner.empty() ? rows.begin() + std::ptrdiff_t(deviceRows++) : rows.end(), std::move(row));
    }
    return rows;
}

void appendRankRows(std::vector<TimelineRow>& rows, const JobRank& rank, const Arrangement& arrangement)
{
    TimelineRow header = rankRow(rank, arrangement);
    const QString filter = toQt(arrangement.filter).trimmed();
    const auto matches = [&](const QString& text) { return text.contains(filter, Qt::CaseInsensitive); };
    const bool isWhollyWanted = matches(header.title) || matches(toQt(rank.data->info.host));
    std::vector<TimelineRow> inner;
    if (header.isOpen || !isWhollyWanted)
        inner = innerRows(rank, arrangement);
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
    std::vector<TimelineRow> rows = innerRows(rank, arrangement);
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

void makeDense(std::vector<TimelineRow>& rows, std::size_t rankCount, int room)
{
    constexpr int highestDenseRow = 16;
    const int height = std::clamp(room / int(std::max<std::size_t>(rankCount, 1)), 1, highestDenseRow);
    std::size_t position = 0;
    for (TimelineRow& row : rows) {
        if (row.kind != TimelineRow::Kind::Rank)
            continue;
        row.index = position++;
        row.isDense = !row.isOpen;
        row.height = row.isDense ? height : row.height;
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
                                                const RankOrder& order, int room, std::vector<QueryLanesPtr> queries)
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
        makeDense(rows->scrolling,
                  std::size_t(std::ranges::count(rows->scrolling, TimelineRow::Kind::Rank, &TimelineRow::kind)), room);
    for (const RowKey& key : arrangement.pinned) {
        const JobRank* rank = rows->job->findRank(key.rank);
        if (auto row = rank != nullptr && scope.hasRank(key.rank) ? pinnedRow(*rank, key, arrangement) : std::nullopt)
            rows->pinned.push_back(std::move(*row));
    }
    for (std::vector<TimelineRow>* list : {&rows->pinned, &rows->scrolling}) {
        for (TimelineRow& row : *list) {
            row.arrivals = arrivalsOf(*rows->job, row.key.rank);
            row.waits = row.rank != nullptr ? row.rank->waits.get() : nullptr;
            if (const auto place = order.find(row.key.rank); place != order.end())
                row.note = place->second.note;
            else if (row.key.rank >= comparedRankBase)
                row.note = printable(rows->job->comparison->run->title);
        }
    }
    rows->pinnedHeight = stackRows(rows->pinned);
    rows->scrollingHeight = stackRows(rows->scrolling);
    return rows;
}

} // namespace traceloom
