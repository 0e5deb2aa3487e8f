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
void reorderColumn(PackedColumn<Value>& column, std::span<const SliceId> rows)
{
    for (PackedIntegers& part : column.parts) {
        PackedIntegers ordered;
        for (const SliceId row : rows)
            ordered.append(part[row]);
        ordered.seal();
        part = std::move(ordered);
    }
}

} // namespace

RankBuilder::RankBuilder(Rank finished) : m_rank(std::move(finished))
{
    RecordedState recorded = std::exchange(m_rank.recorded, {});
    for (TrackId track = 0; track < m_rank.tracks.size(); ++track) {
        for (SliceId row = m_rank.tracks[track].begin; row < m_rank.tracks[track].end; ++row) {
            m_track.push_back(m_rank.originOf(row) == noSlice ? track : droppedRow);
            if (!recorded.rulesFindWork && m_rank.launch[row] != noSlice)
                m_launches.push_back({m_rank.launch[row], row});
        }
    }
    m_rank.type.changeEach([&](TypeId& type) { type = m_rank.types[type].recorded; });
    m_rank.types = std::move(recorded.types);
    m_rank.stepMarks = std::move(recorded.steps);
    m_rank.origin = {};
    m_correlated = std::move(recorded.correlations);
    if (recorded.rulesFindWork)
        m_rank.flows = std::move(recorded.flows);
}

std::vector<SliceId> RankBuilder::rowsOfTypes(const std::vector<char>& markedTypes) const
{
    std::vector<SliceId> rows;
    m_rank.forEachOfTypes(markedTypes, [&](SliceId row) {
        if (m_track[row] != droppedRow)
            rows.push_back(row);
    });
    return rows;
}

std::vector<Roles> RankBuilder::rolesOfTracks() const
{
    std::vector<Roles> roles(m_rank.tracks.size());
    const auto note = [&](SliceId, TrackId track, TypeId type) {
        // A store for every row would have each wait for the one before.
        if (const auto role = std::size_t(m_rank.types[type].role); track != droppedRow && !roles[track][role])
            roles[track][role] = true;
    };
    scanColumns(SliceId(0), m_rank.size(), note, m_track, m_rank.type);
    return roles;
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
PlainColumn<SliceId> RankBuilder::sortedRows(std::vector<TrackId>& newTrackId, const Execution& execution)
{
    std::vector<SliceId> counts(m_rank.tracks.size());
    const auto count = [&](SliceId, TrackId track) {
        if (track != droppedRow)
            ++counts[track];
    };
    scanColumns(SliceId(0), m_rank.size(), count, m_track);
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

    PlainColumn<SliceId> rows = filledColumn<SliceId>(total);
    // A profiler writes a track as a few sorted runs, and this pass has the times at hand to tell where they end.
    std::vector<Nanos> lastStarts(m_rank.tracks.size(), TimeRange::everything().start);
    std::vector<std::vector<SliceId*>> runs(m_rank.tracks.size());
    for (TrackId track = 0; track < runs.size(); ++track)
        runs[track].push_back(&rows[m_rank.tracks[track].begin]);
    const auto precedes = [this, &start = m_rank.start, &duration = m_rank.duration](SliceId a, SliceId b) {
        if (const Nanos first = start[a], second = start[b]; first != second)
            return first < second;
        // An annotation of a single kernel can be exactly as long.
        return duration[a] != duration[b]
                   ? duration[a] > duration[b]
                   : m_rank.role(a) == Role::DeviceAnnotation && m_rank.role(b) != Role::DeviceAnnotation;
    };
    const auto place = [&](SliceId row, TrackId old, Nanos start) {
        if (old == droppedRow)
            return;
        const TrackId track = newTrackId[old];
        SliceId* const own = &rows[m_rank.tracks[track].end++];
        *own = row;
        if (std::exchange(lastStarts[track], start) >= start && precedes(row, own[-1]))
            runs[track].push_back(own);
    };
    scanColumns(SliceId(0), m_rank.size(), place, m_track, m_rank.start);
    parallelFor(m_rank.tracks.size(), execution, [&](std::size_t i) {
        runs[i].push_back(rows.data() + m_rank.tracks[i].end);
        mergeRuns(runs[i], precedes);
    });
    return rows;
}

void RankBuilder::renumber(std::span<const SliceId> newRow, const std::vector<TrackId>& newTrack)
{
    const auto move = [&](SliceId& row) { row = row != noSlice ? newRow[row] : noSlice; };
    const auto moveSlice = [&](auto& entry) { move(entry.slice); };

    for (FlowEnd& end : m_flowEnds) {
        move(end.slice);
        end.track = newTrack[end.track];
    }
    for (Flow& link : m_rank.flows)
        link = {newRow[link.from], newRow[link.to]};
    m_rank.origin.changeEach(move);
    m_rank.recorded.correlations.changeEach(moveSlice);
    m_rank.exchanges.changeEach(moveSlice);
    m_rank.programs.runs.changeEach(moveSlice);
    std::ranges::for_each(m_rank.stepMarks.marks, moveSlice);
    std::ranges::for_each(m_rank.programs.transfers, moveSlice);

    const auto hosts = std::ranges::find(m_rank.tracks, false, &Track::isOnDevice);
    const SliceId rowCount = m_rank.tracks.empty() ? 0 : m_rank.tracks.back().end;
    PlainColumn<SliceId> launches = filledColumn(hosts != m_rank.tracks.end() ? hosts->begin : rowCount, noSlice);
    for (const Flow& launch : std::exchange(m_launches, {})) {
        launches.resize(std::max<std::size_t>(launches.size(), newRow[launch.to] + 1), noSlice);
        launches[newRow[launch.to]] = newRow[launch.from];
    }
    m_rank.launch = {};
    for (const SliceId launch : launches)
        m_rank.launch.push_back(launch);
    m_rank.launch.fillUpTo(rowCount, noSlice);
}

void RankBuilder::matchCorrelations()
{
    const PackedColumn<Correlated> correlated = std::move(m_correlated);
    if (m_rank.recorded.rulesFindWork)
        m_rank.recorded.correlations = correlated;
    if (!m_launches.empty())
        return;
    PlainColumn<Correlated> apiCalls;
    apiCalls.reserve(correlated.size());
    PackedColumn<Correlated> deviceSlices;
    for (const Correlated& entry : correlated) {
        if (entry.slice == noSlice || m_track[entry.slice] == droppedRow)
            continue;
        if (const Role role = m_rank.role(entry.slice); isOnDevice(role))
            deviceSlices.push_back(entry);
        else if (role == Role::ApiCall)
            apiCalls.push_back(entry);
    }
    m_launches = matchLaunches(apiCalls, deviceSlices);
}

Rank RankBuilder::finish(const Execution& execution) &&
{
    matchCorrelations();
    std::vector<TrackId> newTrackId;
    PlainColumn<SliceId> rows = sortedRows(newTrackId, execution);
    const std::size_t draftRows = std::exchange(m_track, {}).size();
    inParallel(execution, {[&] { reorderColumn(m_rank.start, rows); }, [&] { reorderColumn(m_rank.args, rows); },
                           [&] { reorderColumn(m_rank.duration, rows); }, [&] { reorderColumn(m_rank.type, rows); }});
    for (PackedColumn<std::uint32_t>* sparse : {&m_rank.origin, &m_rank.capture}) {
        if (!sparse->empty())
            reorderColumn(*sparse, rows);
    }
    PlainColumn<SliceId> newRow = filledColumn(draftRows, noSlice);
    for (SliceId i = 0; i < rows.size(); ++i)
        newRow[rows[i]] = i;
    rows = PlainColumn<SliceId>();
    renumber(newRow, newTrackId);
    newRow = PlainColumn<SliceId>();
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
    m_rank.seal();
    return std::move(m_rank);
}

} // namespace traceloom
