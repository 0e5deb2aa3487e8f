#include "core/structure/ranks/capture.h"

#include "core/base/paths.h"
#include "core/base/text.h"

namespace traceloom {
namespace {

// Profilers add tracks of their own, under made-up processes.
std::string mainProcessOf(const Rank& rank)
{
    for (const Track& track : rank.tracks) {
        if (!track.isOnDevice && !track.isDerived && parseInteger(track.process) > 0)
            return track.process;
    }
    return {};
}

} // namespace

Capture::Capture(const LoadedFile& loaded)
    : file(&loaded), path(absolutePath(pathFromText(loaded.path))),
      process(rank().info.host + "\n" + mainProcessOf(rank()) + "\n" + deviceOf(rank())),
      extent(rank().extent.shifted(rank().info.baseTime)), claim(loaded.claimedRank)
{
}

bool Capture::hasDate() const
{
    constexpr Nanos year2001 = 1'000'000'000'000'000'000;
    return extent.start > year2001;
}

std::optional<std::pair<std::int64_t, std::int64_t>> Capture::stepNumbers() const
{
    if (rank().steps.empty() || rank().stepMarks.areCounted)
        return std::nullopt;
    return std::pair(rank().steps.front().number, rank().steps.back().number);
}

std::string deviceOf(const Rank& rank)
{
    if (!rank.info.mainDevice.empty())
        return rank.info.mainDevice;
    const auto found =
        std::ranges::find_if(rank.tracks, [](const Track& track) { return track.isOnDevice && !track.isDerived; });
    return found != rank.tracks.end() ? found->process : std::string();
}

} // namespace traceloom
