#include "core/model/rank_builder.h"

#include "core/base/parallel.h"
#include "core/base/sorted_runs.h"
#include "core/base/text.h"

#include <algorithm>
#include <numeric>

namespace traceloom {
namespace {

constexpr TrackId droppedRow = ~TrackId(0);

template <class Value>
void reorderColumn(std::vector<Value>& column, const std::vector<SliceId>& rows)
{
    std::vector<Value> ordered;
    reserveColumn(ordered, rows.size());
    for (const SliceId row : rows)
        ordered.push_back(column[row]);
    column = std::move(ordered);
}

} // namespace

void RankBuilder::reserve(std::size_t slices)
{
    m_track.reserve(slices);
    m_rank.start.reserve(slices);
    m_rank.duration.reserve(slices);
    m_rank.type.reserve(slices);
    m_rank.args.reserve(slices);
    m_correlated.reserve(slices / 2);
    m_rank.argStore.reserveIds(2 * slices);
}

TypeId RankBuilder::addType(const SliceType& type)
{
    m_rank.types.push_back(type);
    if (type.workClass == WorkClass::None)
        assignClass(m_rank.types.back(), m_rank.strings, m_userRules);
    return TypeId(m_rank.types.size() - 1);
}

TrackId RankBuilder::addTrack(std::string process, std::string thread)
{
    m_rank.tracks.push_back({.process = std::move(process), .thread = std::move(thread)});
    return TrackId(m_rank.tracks.size() - 1);
}

Tally RankBuilder::dropUntimedSlices()
{
    std::vector<SliceId> untimed;
    Nanos earliestOther = TimeRange::nothing().start;
    for (SliceId row = 0; row < m_rank.size(); ++row) {
        if (m_rank.start[row] == 0 && m_rank.duration[row] == 0)
            untimed.push_back(row);
        else
            earliestOther = std::min(earliestOther, m_rank.start[row]);
    }
    if (untimed.empty() || earliestOther <= 1'000'000'000 || untimed.size() == m_rank.size())
        return {};
    for (const SliceId row : untimed)
        m_track[row] = droppedRow;
    return {std::ssize(untimed), {.excerpt = printable(m_rank.name(untimed.front()))}};
}

void RankBuilder::splitOffHostThread(TrackId shared)
{
    const TrackId host = addTrack(m_rank.tracks[shared].process, m_rank.tracks[shared].thread);
    for (SliceId row = 0; row < m_rank.size(); ++row) {
        if (m_track[row] == shared && !isOnDevice(m_rank.role(row)))
            m_track[row] = host;
    }
    for (FlowEnd& end : m_flowEnds)
        end.track = end.track == shared ? host : end.track;
}

// Puts the tracks in their final order, without the empty ones, and returns the rows in theirs.
std::vector<SliceId> RankBuilder::sortedRows(std::vector<TrackId>& newTrackId, const Execution& execution)
{
    std::vector<SliceId> counts(m_rank.tracks.size());
    for (const TrackId track : m_track) {
        if (track != droppedRow)
            ++counts[track];
    }
    std::vector<TrackId> order(counts.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](TrackId a, TrackId b) { return trackPrecedes(m_rank.tracks[a], m_rank.tracks[b]); });

    std::vector<Track> tracks;
    SliceId total = 0;
    newTrackId.assign(counts.size(), droppedRow);
    for (const TrackId old : order) {
        if (counts[old] == 0)
            continue;
        newTrackId[old] = TrackId(tracks.size());
        Track& track = tracks.emplace_back(std::move(m_rank.tracks[old]));
        track.begin = track.end = total;
        total += counts[old];
    }
    m_rank.tracks = std::move(tracks);

    std::vector<SliceId> rows = filledColumn<SliceId>(total);
    for (SliceId row = 0; row < m_rank.size(); ++row) {
        if (m_track[row] != droppedRow)
            rows[m_rank.tracks[newTrackId[m_track[row]]].end++] = row;
    }
    const auto precedes = [start = m_rank.start.data(), duration = m_rank.duration.data()](SliceId a, SliceId b) {
        return start[a] != start[b] ? start[a] < start[b] : duration[a] > duration[b];
    };
    parallelFor(m_rank.tracks.size(), execution, [&](std::size_t i) {
        mergeSortedRuns(rows.begin() + m_rank.tracks[i].begin, rows.begin() + m_rank.tracks[i].end, precedes);
    });
    return rows;
}

void RankBuilder::renumber(const std::vector<SliceId>& newRow, const std::vector<TrackId>& newTrack)
{
    const auto move = [&](SliceId& row) { row = row != noSlice ? newRow[row] : noSlice; };

    for (FlowEnd& end : m_flowEnds) {
        move(end.slice);
        end.track = newTrack[end.track];
    }
    for (SliceId& row : m_rank.origin)
        move(row);
    for (Exchange& exchange : m_rank.exchanges)
        move(exchange.slice);
    for (OpRun& run : m_rank.programs.runs)
        move(run.slice);
    for (NetworkTransfer& transfer : m_rank.programs.transfers)
        move(transfer.slice);
}

// In the rows' first order.
std::vector<Flow> RankBuilder::takeLaunches()
{
    std::vector<Correlated> apiCalls = std::move(m_correlated);
    std::vector<Correlated> deviceSlices;
    deviceSlices.reserve(apiCalls.size());
    std::erase_if(apiCalls, [&](const Correlated& entry) {
        const Role role =
            entry.slice != noSlice && m_track[entry.slice] != droppedRow ? m_rank.role(entry.slice) : Role::Instant;
        if (isOnDevice(role))
            deviceSlices.push_back(entry);
        return role != Role::ApiCall;
    });
    return matchLaunches(apiCalls, deviceSlices);
}

std::shared_ptr<const Rank> RankBuilder::finish(const Execution& execution) &&
{

    std::vector<TrackId> newTrackId;
    std::vector<SliceId> rows;
    std::vector<Flow> launches;
    inParallel(execution, {[&] { rows = sortedRows(newTrackId, execution); }, [&] { launches = takeLaunches(); }});
    const auto renumberRows = [&] {
        std::vector<SliceId> newRow = std::move(m_track);
        std::fill(newRow.begin(), newRow.end(), noSlice);
        for (SliceId i = 0; i < rows.size(); ++i)
            newRow[rows[i]] = i;
        renumber(newRow, newTrackId);
        m_rank.launch = filledColumn(rows.size(), noSlice);
        for (const Flow& launch : launches)
            m_rank.launch[newRow[launch.to]] = newRow[launch.from];
        if (!m_rank.origin.empty())
            reorderColumn(m_rank.origin, rows);
    };
    inParallel(execution, {renumberRows, [&] { m_rank.argStore.shrink(); }, [&] { reorderColumn(m_rank.start, rows); },
                           [&] { reorderColumn(m_rank.duration, rows); }, [&] { reorderColumn(m_rank.args, rows); },
                           [&] { reorderColumn(m_rank.type, rows); }});
    rows = std::vector<SliceId>();
    const auto followFlows = [&] {
        nestSlices(m_rank);
        linkFlows(m_rank, std::move(m_flowEnds));
    };
    const auto placeInTime = [&] {
        assignSteps(m_rank, std::move(m_steps));
        orderByTime(m_rank);
    };
    // In these ranks a flow may give a launch, and so a step.
    followFlows();
    placeInTime();
    return std::make_shared<const Rank>(std::move(m_rank));
}

} // namespace traceloom
