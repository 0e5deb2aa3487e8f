#include "core/formats/events/derived_tracks.h"

#include <algorithm>

namespace traceloom {

TrackId hostWorkTrack(RankBuilder& out, WorkClass workClass)
{
    const std::string name = toLower(workClassName(workClass));
    std::vector<Track>& tracks = out.tracks();
    const auto found = std::find_if(tracks.rbegin(), tracks.rend(),
                                    [&](const Track& track) { return track.isDerived && track.thread == name; });
    if (found != tracks.rend())
        return TrackId(found.base() - 1 - tracks.begin());
    tracks.push_back({.process = "host",
                      .thread = name,
                      .title = "Host work · " + name,
                      .order = {0, int(workClass)},
                      .isDerived = true});
    return TrackId(tracks.size() - 1);
}

} // namespace traceloom
