#include "core/base/text.h"
#include "core/producers/pytorch/pytorch.h"

#include <set>

namespace traceloom::pytorch {
namespace {

std::string deviceTitle(const Track& track, const std::string& name)
{
    const std::string& label = track.processLabel;
    const std::string device = !label.empty() && label != "CPU"   ? label
                               : track.process.starts_with("GPU") ? track.process
                                                                  : "GPU " + track.process;
    if (track.thread == "-1" || track.thread == "4294967295")
        return device + " · waits";
    return device + " · " +
           (!name.empty()                ? name
            : parseInteger(track.thread) ? "stream " + track.thread
                                         : track.thread);
}

} // namespace

void separateThreadsFromStreams(RankBuilder& draft)
{
    const std::vector<Roles> roles = draft.rolesOfTracks();
    const Roles hostCode = (1U << unsigned(Role::OtherHost)) - 1;
    for (TrackId shared = 0; shared < roles.size(); ++shared) {
        if (!isOnDevice(roles[shared]) || (roles[shared] & hostCode).none())
            continue;
        const auto host = TrackId(draft.tracks().size());
        draft.tracks()[shared].name.clear(); // it may be either's
        draft.tracks().push_back(draft.tracks()[shared]);
        draft.forEachRow([&](SliceId row, TrackId track) {
            if (track == shared && !isOnDevice(draft.draft().role(row)))
                draft.trackOfRow().set(row, host);
        });
        for (FlowEnd& end : draft.flowEnds())
            end.track = end.track == shared ? host : end.track;
    }
}

void titleTracks(std::span<Track> tracks, std::span<const Roles> roles)
{
    std::set<std::string> hostProcesses;
    for (std::size_t index = 0; index < tracks.size(); ++index) {
        if (roles[index].any() && !tracks[index].isOnDevice && trimmed(tracks[index].name).starts_with("thread"))
            hostProcesses.insert(tracks[index].process);
    }
    for (Track& track : tracks) {
        const std::string name(trimmed(track.name));
        if (track.isOnDevice) {
            track.title = deviceTitle(track, name);
        } else if (track.process.empty() && track.thread.empty()) {
            track.title = "markers";
        } else {
            track.title = !name.empty() ? name : parseInteger(track.thread) ? "thread " + track.thread : track.thread;
            if (hostProcesses.size() > 1)
                track.title += " · " + track.processName + " " + track.process;
        }
    }
}

} // namespace traceloom::pytorch
