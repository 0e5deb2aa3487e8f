#include "core/model/building/rank_builder.h"

#include "core/base/parallel.h"
#include "core/base/sorted_runs.h"
#include "core/base/text.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace traceloom {
namespace {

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

RankBuilder::RankBuilder(Rank finished) : m_rank(std::move(finished)), m_track(m_rank.size())
{
    RecordedState recorded = std::exchange(m_rank.recorded, {});
    for (TrackId track = 0; track < m_rank.tracks.size(); ++track) {
        for (SliceId row = m_rank.tracks[track].begin; row < m_rank.tracks[track].end; ++row) {
            m_track[row] = m_rank.originOf(row) == noSlice ? track : droppedRow;
            m_rank.type[row] = m_rank.typeOf(row).recorded;
            if (!recorded.rulesFindWork && m_rank.launch[row] != noSlice)
                m_launches.push_back({m_rank.launch[row], row});
        }
    }
    m_rank.types = std::move(recorded.types);
    m_rank.stepMarks = std::move(recorded.steps);
    m_rank.origin.clear();
    m_correlated = std::move(recorded.correlations);
    if (recorded.rulesFindWork)
        m_rank.flows = std::move(recorded.flows);
}

std::vector<SliceId> RankBuilder::rowsOfTypes(const std::vector<char>& markedTypes) const
{
    std::vector<SliceId> rows;
    for (SliceId row = 0, end = std::ranges::count(markedTypes, 1) > 0 ? m_rank.size() : 0; row < end; ++row) {
        if (markedTypes[m_rank.type[row]] != 0 && m_track[row] != droppedRow)
            rows.push_back(row);
    }
    return rows;
}

std::vector<Roles> RankBuilder::rolesOfTracks() const
{
    std::vector<Roles> roles(m_rank.tracks.size());
    forEachRow([&](SliceId row, TrackId track) {
        // A store for every row would have each wait for the one before.
        if (const auto role = std::size_t(m_rank.role(row)); !roles[track][role])
            roles[track][role] = true;
    });
    return roles;
}

void RankBuilder::reserve(std::size_t slices)
{
    m_track.reserve(slices);
    m_rank.start.reserve(slices);
    m_rank.duration.reserve(slices);
    m_rank.type.reserve(slices);
    m_rank.args.reserve(slices);
    m_correlated.reserve(slices / 2);
    m_rank.argStore.reserveIds(4 * slices);
}

TypeId RankBuilder::addType(const SliceType& type)
{
    m_rank.types.push_back(type);
    return TypeId(m_rank.types.size() - 1);
}

TrackId RankBuilder::addTrack(std::string process, std::string thread)
{
    m_rank.tracks.push_back({.process = std::move(process), .thread = std::move(thread)});
    return TrackId(m_rank.tracks.size() - 1);
}

TrackId RankBuilder::hostWorkTrack(WorkClass workClass)
{
    const std::string name = toLower(workClassName(workClass));
    std::vector<Track>& tracks = m_rank.tracks;
    const auto found = std::find_if(tracks.rbegin(), tracks.rend(),
                                    [&](const Track& track) { return track.isDerived && track.thread == name; });
    if (found != tracks.rend())
        return TrackId(found.base() - 1 - tracks.begin());
    tracks.push_back({.process = "host",
                      .thread = name,
                      .name = "Host work · " + name,
                      .order = {0, int(workClass)},
                      .isTitled = true,
                      .isDerived = true});
    return TrackId(tracks.size() - 1);
}

void RankBuilder::addStep(const StepMark& mark, std::string_view source)
{
    m_rank.stepMarks.source = source;
    m_rank.stepMarks.kind = StepSource::Producer;
    m_rank.stepMarks.marks.push_back(mark);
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
    const auto precedes = [this, start = m_rank.start.data(), duration = m_rank.duration.data()](SliceId a, SliceId b) {
        if (start[a] != start[b])
            return start[a] < start[b];
        // An annotation of a single kernel can be exactly as long.
        return duration[a] != duration[b]
                   ? duration[a] > duration[b]
                   : m_rank.role(a) == Role::DeviceAnnotation && m_rank.role(b) != Role::DeviceAnnotation;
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
    for (std::vector<Flow>* links : {&m_rank.flows, &m_launches}) {
        for (Flow& link : *links)
            link = {newRow[link.from], newRow[link.to]};
    }
    for (Correlated& entry : m_rank.recorded.correlations)
        move(entry.slice);
    for (StepMark& mark : m_rank.stepMarks.marks)
        move(mark.slice);
    for (SliceId& row : m_rank.origin)
        move(row);
    for (Exchange& exchange : m_rank.exchanges)
        move(exchange.slice);
    for (OpRun& run : m_rank.programs.runs)
        move(run.slice);
    for (NetworkTransfer& transfer : m_rank.programs.transfers)
        move(transfer.slice);
}

void RankBuilder::matchCorrelations()
{
    std::vector<Correlated> apiCalls = std::move(m_correlated);
    if (m_rank.recorded.rulesFindWork)
        m_rank.recorded.correlations = apiCalls;
    std::vector<Correlated> deviceSlices;
    deviceSlices.reserve(apiCalls.size());
    std::erase_if(apiCalls, [&](const Correlated& entry) {
        const Role role =
            entry.slice != noSlice && m_track[entry.slice] != droppedRow ? m_rank.role(entry.slice) : Role::Instant;
        if (isOnDevice(role))
            deviceSlices.push_back(entry);
        return role != Role::ApiCall;
    });
    if (m_launches.empty())
        m_launches = matchLaunches(apiCalls, deviceSlices);
}

Rank RankBuilder::finish(const Execution& execution) &&
{
    std::vector<TrackId> newTrackId;
    std::vector<SliceId> rows;
    inParallel(execution, {[&] { rows = sortedRows(newTrackId, execution); }, [&] { matchCorrelations(); }});
    const auto renumberRows = [&] {
        std::vector<SliceId> newRow = std::move(m_track);
        std::fill(newRow.begin(), newRow.end(), noSlice);
        for (SliceId i = 0; i < rows.size(); ++i)
            newRow[rows[i]] = i;
        renumber(newRow, newTrackId);
        m_rank.launch = filledColumn(rows.size(), noSlice);
        for (const Flow& launch : m_launches)
            m_rank.launch[launch.to] = launch.from;
        for (std::vector<std::uint32_t>* sparse : {&m_rank.origin, &m_rank.capture}) {
            if (!sparse->empty())
                reorderColumn(*sparse, rows);
        }
    };
    inParallel(execution, {renumberRows, [&] { m_rank.argStore.shrink(); }, [&] { reorderColumn(m_rank.start, rows); },
                           [&] { reorderColumn(m_rank.duration, rows); }, [&] { reorderColumn(m_rank.args, rows); },
                           [&] { reorderColumn(m_rank.type, rows); }});
    rows = std::vector<SliceId>();
    const auto followFlows = [&] {
        nestSlices(m_rank);
        linkFlows(m_rank, std::move(m_flowEnds));
        if (m_rank.recorded.rulesFindWork)
            m_rank.recorded.flows = m_rank.flows;
        takeLaunchesFromFlows(m_rank);
    };
    inParallel(execution, {followFlows, [&] { orderByTime(m_rank); }});
    m_rank.recorded.steps = m_rank.stepMarks;
    setSteps(m_rank, m_rank.recorded.steps);
    return std::move(m_rank);
}

} // namespace traceloom
