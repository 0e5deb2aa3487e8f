#include "core/formats/perfetto/perfetto_tracks.h"

#include <numeric>

namespace traceloom::perfetto {

// A track's place among its siblings.
struct Tracks::Position {
    std::int64_t rank = 0;
    bool isNested = false; // a process's threads come before its other tracks
    std::string name;

    bool operator<(const Position& other) const
    {
        if (rank != other.rank || isNested != other.isNested)
            return std::pair(rank, isNested) < std::pair(other.rank, other.isNested);
        return naturalLess(name, other.name);
    }
};

Tracks::Position Tracks::positionOf(TrackRef ref)
{
    using Ordering = TrackDescription::ChildOrdering;
    const TrackDescription& track = m_tracks[ref];
    if (track.kind == TrackDescription::Kind::Thread)
        return {m_ordersThreads ? track.order : 0, false, track.thread};
    const Ordering ordering = m_tracks[byUuid(track.machine, track.parent)].childOrdering;
    const std::string& name = track.name.empty() && track.built ? m_out.tracks()[*track.built].name : track.name;
    return {ordering == Ordering::ByName         ? 0
            : ordering == Ordering::ByFirstEvent ? track.firstEvent
                                                 : track.order,
            true, name};
}

void Tracks::noteFirstEvents(std::span<const TrackRef> built)
{
    std::vector<Nanos> firstOfTrack(m_out.tracks().size(), maxTime);
    m_out.forEachRow([&](SliceId row, TrackId track) {
        firstOfTrack[track] = std::min(firstOfTrack[track], m_out.draft().start[row]);
    });
    for (const TrackRef ref : built) {
        const Nanos first = firstOfTrack[m_tracks[ref].built.value_or(0)];
        for (const TrackRef above : lineageOf(ref))
            m_tracks[above].firstEvent = std::min(m_tracks[above].firstEvent, first);
    }
}

// A track's order counts before its process's id, so the numbers run on through all processes.
void Tracks::numberInOrder(std::span<const std::vector<Position>> paths)
{
    std::vector<Track>& tracks = m_out.tracks();
    std::vector<TrackId> ordered(tracks.size());
    std::iota(ordered.begin(), ordered.end(), 0);
    std::ranges::stable_sort(ordered, [&](TrackId a, TrackId b) {
        const std::string& first = tracks[a].process;
        const std::string& second = tracks[b].process;
        if (first != second)
            return first.empty() != second.empty() ? second.empty() : naturalLess(first, second);
        if (paths[a] < paths[b] || paths[b] < paths[a])
            return paths[a] < paths[b];
        return naturalLess(tracks[a].thread, tracks[b].thread);
    });
    for (std::size_t place = 0; place < ordered.size(); ++place)
        tracks[ordered[place]].order.second = std::int64_t(place);
}

void Tracks::finish()
{
    std::vector<TrackRef> built;
    for (TrackRef ref = 0; ref < m_tracks.size(); ++ref) {
        if (m_tracks[ref].built)
            built.push_back(ref);
    }
    noteFirstEvents(built);
    m_table.finish();

    // Tracks without a descriptor, such as a GPU's queues, lie directly in their process.
    std::vector<Track>& tracks = m_out.tracks();
    std::vector<std::vector<Position>> paths;
    paths.reserve(tracks.size());
    for (const Track& track : tracks)
        paths.push_back({{0, !parseInteger(track.thread), track.thread}});
    for (const TrackRef ref : built) {
        const std::vector<TrackRef> lineage = lineageOf(ref);
        if (lineage.empty())
            continue;
        std::vector<Position>& path = paths[m_tracks[ref].built.value_or(0)];
        path.resize(lineage.size());
        std::ranges::transform(lineage, path.begin(), [&](TrackRef above) { return positionOf(above); });
    }
    numberInOrder(paths);

    // Only now have the tracks without a name got that of their first slice.
    for (const TrackRef ref : built) {
        if (const TrackDescription& own = m_tracks[ref]; own.name.empty() && own.process.empty())
            tracks[own.built.value_or(0)].name.insert(0, placeOf(ref).second);
    }
}

} // namespace traceloom::perfetto
