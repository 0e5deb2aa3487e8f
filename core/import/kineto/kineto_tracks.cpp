#include "core/import/kineto/kineto_tracks.h"

#include "core/import/json/json_scan.h"
#include "core/support/text.h"

#include <set>

namespace traceloom {

TrackIndex KinetoTracks::trackFor(std::string_view processToken, std::string_view threadToken)
{
    if (processToken.size() > 8 || threadToken.size() > 8)
        return lookUp(processToken, threadToken);
    // No token holds a zero byte, so short ones are told apart as numbers.
    const auto packed = [](std::string_view token) {
        std::uint64_t word = 0;
        for (const char c : token)
            word = word << 8 | static_cast<unsigned char>(c);
        return word;
    };
    const std::pair key(packed(processToken), packed(threadToken));
    RecentTrack& recent = m_recent[(key.first * 31 + key.second) * 0x9E3779B97F4A7C15 >> 58];
    if (recent.key != key || !recent.track)
        recent = {key, lookUp(processToken, threadToken)};
    return *recent.track;
}

TrackIndex KinetoTracks::lookUp(std::string_view processToken, std::string_view threadToken)
{
    // Old traces quote an id in one event and not in the next.
    const std::string_view process = json::withoutQuotes(processToken);
    const std::string_view thread = json::withoutQuotes(threadToken);
    m_key.resize(process.size() + 1 + thread.size());
    auto separator = std::copy(process.begin(), process.end(), m_key.begin());
    *separator = '\0';
    std::copy(thread.begin(), thread.end(), separator + 1);

    const TrackIndex track = m_keys.intern(m_key) - 1;
    if (track == m_out.tracks().size())
        m_out.addTrack(json::textOf(processToken), json::textOf(threadToken));
    return track;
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

std::string KinetoTracks::deviceTitle(const Track& track)
{
    const std::string& label = m_processLabels[track.process];
    const std::string device = label.empty() ? "GPU " + track.process : label;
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
