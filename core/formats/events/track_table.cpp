#include "core/formats/events/track_table.h"

#include <numeric>
#include <queue>

namespace traceloom {

TrackId TrackTable::trackFor(std::string_view process, std::string_view thread)
{
    const StringId key = m_trackKeys.intern(m_key.assign(process).append(1, '\0').append(thread));
    if (key == m_tracks.size())
        m_tracks.push_back(m_out.addTrack(std::string(process), std::string(thread)));
    return m_tracks[key];
}

TrackId TrackTable::addLooseTrack(std::string process, std::string key, std::string name)
{
    m_loose.push_back(m_out.addTrack(std::move(process), std::move(key)));
    m_out.tracks().back().name = std::move(name);
    return m_loose.back();
}

Counter& TrackTable::counterFor(std::string_view process, std::string_view name)
{
    const std::size_t index = m_counterKeys.intern(m_key.assign(process).append(1, '\0').append(name)) - 1;
    if (index == m_out.counters().size())
        m_out.counters().push_back(
            {.name = std::string(name.empty() ? "counter" : name), .process = std::string(process)});
    return m_out.counters()[index];
}

// Slices nest by their times alone, so only tracks that do not overlap may become one.
void TrackTable::packLooseTracks()
{
    const Rank& rank = m_out.draft();
    std::vector<Track>& tracks = m_out.tracks();
    std::vector<TimeRange> extents(tracks.size(), TimeRange::nothing());
    std::vector<SliceId> firstRows(tracks.size());
    for (SliceId row = 0; row < rank.size(); ++row) {
        const TrackId track = m_out.trackOfRow()[row];
        firstRows[track] = rank.start[row] < extents[track].start ? row : firstRows[track];
        extents[track] = extents[track].united(rank.range(row));
    }
    std::erase_if(m_loose, [&](TrackId track) { return !extents[track].isValid(); });
    std::ranges::stable_sort(m_loose, {}, [&](TrackId track) { return extents[track].start; });

    using Lane = std::pair<Nanos, TrackId>;
    std::map<std::pair<std::string, std::string>, std::priority_queue<Lane, std::vector<Lane>, std::greater<>>> groups;
    std::vector<TrackId> target(tracks.size());
    std::iota(target.begin(), target.end(), 0);
    for (const TrackId index : m_loose) {
        Track& track = tracks[index];
        if (track.name.empty())
            track.thread += track.name = rank.name(firstRows[index]);
        auto& lanes = groups[{track.process, track.thread}];
        if (!lanes.empty() && lanes.top().first <= extents[index].start) {
            target[index] = lanes.top().second;
            lanes.pop();
        } else {
            const std::string number = lanes.empty() ? "" : " (" + std::to_string(lanes.size() + 1) + ")";
            track.thread = "track " + track.thread + number;
            track.name += number;
        }
        lanes.emplace(extents[index].end, target[index]);
    }
    m_out.trackOfRow().changeEach([&](TrackId& track) { track = target[track]; });
}

void TrackTable::finish()
{
    if (!m_loose.empty())
        packLooseTracks();
    for (Track& track : m_out.tracks()) {
        const Process& process = m_processes[track.process];
        track.processName = process.name;
        track.processLabel = process.label;
        track.order.first = process.order;
    }
}

} // namespace traceloom
