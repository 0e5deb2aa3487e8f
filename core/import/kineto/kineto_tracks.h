#pragma once

#include "core/model/rank_builder.h"

#include <map>

namespace traceloom {

// Gives each pair of `pid` and `tid` a track, and the tracks their titles.
class KinetoTracks {
public:
    explicit KinetoTracks(RankBuilder& out) : m_out(out) {}

    TrackIndex trackFor(std::string_view processToken, std::string_view threadToken);
    // For instants that concern the whole trace.
    TrackIndex markerTrack() { return trackFor({}, {}); }

    void nameProcess(std::string_view processToken, std::string name);
    void labelProcess(std::string_view processToken, std::string label);
    void nameThread(std::string_view processToken, std::string_view threadToken, std::string name);
    void assignTitles();

private:
    struct RecentTrack {
        std::pair<std::uint64_t, std::uint64_t> key;
        std::optional<TrackIndex> track;
    };

    TrackIndex lookUp(std::string_view processToken, std::string_view threadToken);
    std::string deviceTitle(const Track& track);

    RankBuilder& m_out;
    StringPool m_keys; // a key's id is its track's index plus 1
    std::string m_key;
    std::array<RecentTrack, 64> m_recent;
    std::map<std::string, std::string> m_processNames;
    std::map<std::string, std::string> m_processLabels;
    std::map<std::pair<std::string, std::string>, std::string> m_threadNames;
};

} // namespace traceloom
