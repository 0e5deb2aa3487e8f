#include "core/model/rank_builder.h"

#include "core/support/parallel.h"
#include "core/support/text.h"

#include <algorithm>
#include <numeric>

namespace traceloom {
namespace {

constexpr TrackIndex droppedRow = ~TrackIndex(0);

template <class Value>
void reorderColumn(std::vector<Value>& column, const std::vector<SliceIndex>& rows)
{
    std::vector<Value> ordered;
    ordered.reserve(rows.size());
    for (const SliceIndex row : rows)
        ordered.push_back(column[row]);
    column = std::move(ordered);
}

// Profilers write a track as a few long sorted runs, one for each category, so merging those beats sorting.
template <class Iterator, class Less>
void mergeSortedRuns(Iterator first, Iterator last, Less less)
{
    std::vector<Iterator> bounds{first};
    while (bounds.back() != last)
        bounds.push_back(std::is_sorted_until(bounds.back(), last, less));
    const std::size_t runs = bounds.size() - 1;
    for (std::size_t width = 1; width < runs; width *= 2) {
        for (std::size_t run = 0; run + width < runs; run += 2 * width) {
            const Iterator middle = bounds[run + width];
            const Iterator end = bounds[std::min(run + 2 * width, runs)];
            // Only the stretch where the two runs interleave has to move.
            std::inplace_merge(std::upper_bound(bounds[run], middle, *middle, less), middle,
                               std::lower_bound(middle, end, *(middle - 1), less), less);
        }
    }
}

} // namespace

TypeId RankBuilder::addType(const SliceType& type)
{
    m_rank.types.push_back(type);
    if (type.workClass == WorkClass::None)
        assignClass(m_rank.types.back(), m_rank.strings, m_userRules);
    return TypeId(m_rank.types.size() - 1);
}

TrackIndex RankBuilder::addTrack(std::string process, std::string thread)
{
    m_rank.tracks.push_back({.process = std::move(process), .thread = std::move(thread)});
    return TrackIndex(m_rank.tracks.size() - 1);
}

SliceIndex RankBuilder::addSlice(TrackIndex track, TypeId type, Nanos start, Nanos duration, ArgsRef args,
                                 std::int64_t correlation)
{
    const Role role = m_rank.types[type].role;
    if (isOnDevice(role))
        m_rank.tracks[track].isOnDevice = true;
    if (correlation != 0)
        addCorrelation(m_rank.size(), correlation);
    m_track.push_back(track);
    m_rank.start.push_back(start);
    m_rank.duration.push_back(duration);
    m_rank.type.push_back(type);
    m_rank.args.push_back(args);
    return m_rank.size() - 1;
}

Tally RankBuilder::dropUntimedSlices()
{
    std::vector<SliceIndex> untimed;
    Nanos earliestOther = TimeRange::nothing().start;
    for (SliceIndex row = 0; row < m_rank.size(); ++row) {
        if (m_rank.start[row] == 0 && m_rank.duration[row] == 0)
            untimed.push_back(row);
        else
            earliestOther = std::min(earliestOther, m_rank.start[row]);
    }
    if (untimed.empty() || earliestOther <= 1'000'000'000 || untimed.size() == m_rank.size())
        return {};
    for (const SliceIndex row : untimed)
        m_track[row] = droppedRow;
    return {std::ssize(untimed), {.excerpt = printable(m_rank.name(untimed.front()))}};
}

// Puts the tracks in their final order, without the empty ones, and returns the rows in theirs.
std::vector<SliceIndex> RankBuilder::sortedRows(std::vector<TrackIndex>& newTrackIndex)
{
    std::vector<SliceIndex> counts(m_rank.tracks.size());
    for (const TrackIndex track : m_track) {
        if (track != droppedRow)
            ++counts[track];
    }
    std::vector<TrackIndex> order(counts.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](TrackIndex a, TrackIndex b) { return trackPrecedes(m_rank.tracks[a], m_rank.tracks[b]); });

    std::vector<Track> tracks;
    SliceIndex total = 0;
    newTrackIndex.assign(counts.size(), droppedRow);
    for (const TrackIndex old : order) {
        if (counts[old] == 0)
            continue;
        newTrackIndex[old] = TrackIndex(tracks.size());
        Track& track = tracks.emplace_back(std::move(m_rank.tracks[old]));
        track.begin = track.end = total;
        total += counts[old];
    }
    m_rank.tracks = std::move(tracks);

    std::vector<SliceIndex> rows(total);
    for (SliceIndex row = 0; row < m_rank.size(); ++row) {
        if (m_track[row] != droppedRow)
            rows[m_rank.tracks[newTrackIndex[m_track[row]]].end++] = row;
    }
    const auto precedes = [start = m_rank.start.data(), duration = m_rank.duration.data()](SliceIndex a, SliceIndex b) {
        return start[a] != start[b] ? start[a] < start[b] : duration[a] > duration[b];
    };
    for (const Track& track : m_rank.tracks)
        mergeSortedRuns(rows.begin() + track.begin, rows.begin() + track.end, precedes);
    return rows;
}

void RankBuilder::renumber(const std::vector<SliceIndex>& newRow, const std::vector<TrackIndex>& newTrack)
{
    const auto move = [&](SliceIndex& row) { row = row != noSlice ? newRow[row] : noSlice; };
    for (Correlated& entry : m_correlated)
        move(entry.slice);
    for (FlowEnd& end : m_flowEnds) {
        move(end.slice);
        end.track = newTrack[end.track];
    }
    for (SliceIndex& row : m_rank.origin)
        move(row);
    for (Exchange& exchange : m_rank.exchanges)
        move(exchange.slice);
    for (OpRun& run : m_rank.programs.runs)
        move(run.slice);
    for (NetworkTransfer& transfer : m_rank.programs.transfers)
        move(transfer.slice);
}

std::shared_ptr<const Rank> RankBuilder::finish(const std::stop_token& stop) &&
{
    std::vector<TrackIndex> newTrackIndex;
    const std::vector<SliceIndex> rows = sortedRows(newTrackIndex);
    throwIfStopped(stop);

    std::vector<SliceIndex> newRow = std::move(m_track);
    std::fill(newRow.begin(), newRow.end(), noSlice);
    for (SliceIndex i = 0; i < rows.size(); ++i)
        newRow[rows[i]] = i;
    renumber(newRow, newTrackIndex);

    reorderColumn(m_rank.start, rows);
    reorderColumn(m_rank.duration, rows);
    reorderColumn(m_rank.type, rows);
    reorderColumn(m_rank.args, rows);
    if (!m_rank.origin.empty())
        reorderColumn(m_rank.origin, rows);
    m_rank.argStore.shrink();
    throwIfStopped(stop);

    nestSlices(m_rank);
    std::vector<Correlated> deviceSlices;
    std::erase_if(m_correlated, [&](const Correlated& entry) {
        const Role role = entry.slice != noSlice ? m_rank.role(entry.slice) : Role::Instant;
        if (isOnDevice(role))
            deviceSlices.push_back(entry);
        return role != Role::ApiCall;
    });
    linkLaunches(m_rank, m_correlated, deviceSlices);
    linkFlows(m_rank, std::move(m_flowEnds));
    throwIfStopped(stop);
    assignSteps(m_rank, std::move(m_steps));
    orderByTime(m_rank);
    return std::make_shared<const Rank>(std::move(m_rank));
}

} // namespace traceloom
