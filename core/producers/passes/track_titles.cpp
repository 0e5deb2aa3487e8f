#include "core/producers/passes/passes.h"

#include "core/base/text.h"

#include <map>
#include <set>

namespace traceloom {

void titleTracks(std::span<Track> tracks, std::span<const Roles> roles)
{
    std::set<std::string> processes;
    for (TrackId index = 0; index < roles.size(); ++index) {
        if (const Track& track = tracks[index];
            roles[index].any() && !track.isDerived && !track.isTitled && !track.process.empty())
            processes.insert(track.process);
    }
    for (Track& track : tracks) {
        track.title = !track.name.empty()          ? track.name
                      : track.thread.empty()       ? "markers"
                      : parseInteger(track.thread) ? "thread " + track.thread
                                                   : track.thread;
        const std::string process = track.processName.empty()
                                        ? (parseInteger(track.process) ? "process " : "") + track.process
                                        : track.processName;
        if (!track.isTitled && processes.size() > 1 && processes.contains(track.process) && process != track.title)
            track.title = track.isOnDevice ? process + " · " + track.title : track.title + " · " + process;
    }
}

void tellCountersApart(std::vector<Counter>& counters)
{
    std::map<std::string_view, int> namesakes;
    for (const Counter& counter : counters)
        namesakes[counter.name] += counter.owner.empty() ? 1 : 0;
    for (Counter& counter : counters) {
        if (counter.owner.empty() && namesakes[counter.name] > 1)
            counter.owner = "process " + counter.process + " › ";
    }
}

} // namespace traceloom
