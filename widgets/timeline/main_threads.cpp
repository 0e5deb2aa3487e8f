#include "widgets/timeline/main_threads.h"

namespace traceloom {
namespace {

constexpr std::size_t sampleSize = 128;
constexpr double leastShareOfBusiest = 0.05;

template <class Visit>
void forEachSampled(std::size_t count, Visit visit)
{
    const std::size_t taken = std::min(count, sampleSize);
    for (std::size_t i = 0; i < taken; ++i)
        visit(i * count / taken, double(count) / double(taken));
}

} // namespace

std::vector<bool> findMinorThreads(const Rank& rank)
{
    std::vector<double> calls(rank.tracks.size());
    std::vector<bool> isMain(rank.tracks.size());
    for (TrackId id = 0; id < rank.tracks.size(); ++id) {
        const Track& track = rank.tracks[id];
        forEachSampled(track.isOnDevice ? 0 : track.end - track.begin, [&](std::size_t position, double standsFor) {
            const SliceType& type = rank.typeOf(track.begin + SliceId(position));
            calls[id] += type.isOperator() || type.role == Role::ApiCall ? standsFor : 0;
            isMain[id] = isMain[id] || type.shownClass() != WorkClass::None;
        });
    }
    forEachSampled(rank.work.size(), [&](std::size_t position, double) {
        if (const SliceId launch = rank.launch[rank.work[position]]; launch != noSlice)
            isMain[rank.trackOf(launch)] = true;
    });
    if (const std::vector<StepMark>& marks = rank.stepMarks.marks; !marks.empty() && marks.front().slice != noSlice)
        isMain[rank.trackOf(marks.front().slice)] = true;

    // Where nothing calls operators or a device, no thread can be told to matter less.
    const double most = calls.empty() ? 0 : std::ranges::max(calls);
    std::vector<bool> isMinor(rank.tracks.size());
    for (TrackId id = 0; id < rank.tracks.size(); ++id)
        isMinor[id] = !rank.tracks[id].isOnDevice && !isMain[id] && calls[id] < most * leastShareOfBusiest;
    return isMinor;
}

} // namespace traceloom
