#pragma once

#include "core/formats/events/track_table.h"
#include "core/model/rank_builder.h"

#include <map>

namespace traceloom {

// Gives each pair of `pid` and `tid` a track, and the tracks their titles.
class KinetoTracks {
public:
    explicit KinetoTracks(RankBuilder& out) : m_out(out), m_table(out) {}

    TrackId trackFor(std::string_view processToken, std::string_view threadToken);
    // For instants that concern the whole trace.
    TrackId markerTrack() { return trackFor({}, {}); }

    Counter& counterFor(std::string_view name) { return m_table.counterFor({}, name.empty() ? "counter" : name); }
    void nameProcess(std::string_view processToken, std::string name);
    void labelProcess(std::string_view processToken, std::string label);
    void nameThread(std::string_view processToken, std::string_view threadToken, std::string name);
    void noteRole(TrackId track, Role role);
    void finish();

private:
    void separateThreadsFromStreams();
    void assignTitles();
    std::string deviceTitle(const Track& track);

    RankBuilder& m_out;
    TrackTable m_table;
    std::vector<bool> m_runsHostCode; // by track
    std::map<std::string, std::string> m_processNames;
    std::map<std::string, std::string> m_processLabels;
    std::map<std::pair<std::string, std::string>, std::string> m_threadNames;
};

} // namespace traceloom
