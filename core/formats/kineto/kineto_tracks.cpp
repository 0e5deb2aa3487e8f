#include "core/formats/kineto/kineto_tracks.h"

#include "core/base/text.h"
#include "core/formats/json/json_text.h"

#include <set>

namespace traceloom {

TrackId KinetoTracks::trackFor(std::string_view processToken, std::string_view threadToken)
{
    // Old traces quote an id in one event and not in the next.
    return m_table.trackFor(json::textOf(processToken), json::textOf(threadToken));
}

void KinetoTracks::nameProcess(std::string_view processToken, std::string name)
{
    m_processNames[json::textOf(processToken)] = std::move(name);
}

void KinetoTracks::labelProcess(std::string_view processToken, std::string label)
{
    m_processLabels[json::textOf(processToken)] = std::move(label);
}

void KinetoTracks::nameThread(std::string_view processToken, std::string_view threadToken, std::string name)
{
    m_threadNames[{json::textOf(processToken), json::textOf(threadToken)}] = std::move(name);
}

void KinetoTracks::noteRole(TrackId track, Role role)
{
    if (isHostSlice(role) && role != Role::OtherHost) {
        m_runsHostCode.resize(m_out.tracks().size());
        m_runsHostCode[track] = true;
    }
}

void KinetoTracks::finish()
{
    separateThreadsFromStreams();
    assignTitles();
}

// In a container, process 7 with its thread 7 has the ids of stream 7 on GPU 7. The name of those ids may be either's.
void KinetoTracks::separateThreadsFromStreams()
{
    for (TrackId index = 0; index < m_runsHostCode.size(); ++index) {
        if (const Track& track = m_out.tracks()[index]; m_runsHostCode[index] && track.isOnDevice) {
            m_threadNames.erase({track.process, track.thread});
            m_out.splitOffHostThread(index);
        }
    }
}

std::string KinetoTracks::deviceTitle(const Track& track)
{
    const std::string& label = m_processLabels[track.process];
    const std::string device = label.empty() || label == "CPU" ? "GPU " + track.process : label;
    if (track.thread == "-1" || track.thread == "4294967295")
        return device + " · waits";
    if (!track.title.empty())
        return device + " · " + track.title;
    return device + " · " + (parseInteger(track.thread) ? "stream " + track.thread : track.thread);
}

void KinetoTracks::assignTitles()
{
    std::set<std::string> hostProcesses;
    for (Track& track : m_out.tracks()) {
        track.title = std::string(trimmed(m_threadNames[{track.process, track.thread}]));
        if (!track.isOnDevice && track.title.starts_with("thread"))
            hostProcesses.insert(track.process);
    }
    for (Track& track : m_out.tracks()) {
        if (track.isOnDevice) {
            track.title = deviceTitle(track);
        } else if (track.process.empty() && track.thread.empty()) {
            track.title = "markers";
        } else {
            if (track.title.empty())
                track.title = parseInteger(track.thread) ? "thread " + track.thread : track.thread;
            if (hostProcesses.size() > 1)
                track.title += " · " + m_processNames[track.process] + " " + track.process;
        }
    }
}

} // namespace traceloom
