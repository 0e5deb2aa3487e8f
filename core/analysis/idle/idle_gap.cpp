#include "core/analysis/idle/idle_gap.h"

#include "core/model/scope.h"

#include <algorithm>

namespace traceloom {
namespace {

constexpr Nanos usualKernelGap = 30'000;
constexpr std::size_t hostSlicesListed = 4;

// visit(gap) in time order, with the cause still open. The time between two captures is no gap.
template <class Visit>
void forEachGap(const JobRank& entry, std::span<const TrackId> tracks, Visit visit)
{
    const Rank& rank = *entry.data;
    SliceId latest = noSlice;
    for (const SliceId slice : rank.work) {
        if (!tracks.empty() && std::find(tracks.begin(), tracks.end(), rank.trackOf(slice)) == tracks.end())
            continue;
        if (latest != noSlice && rank.start[slice] > rank.end(latest) &&
            rank.captureOf(slice) == rank.captureOf(latest))
            visit(IdleGap{entry.number, {rank.end(latest), rank.start[slice]}, latest, slice});
        if (latest == noSlice || rank.end(slice) > rank.end(latest))
            latest = slice;
    }
}

void findHostActivity(const JobRank& entry, IdleGap& gap)
{
    const Rank& rank = *entry.data;
    const SliceId launch = rank.launch[gap.next];
    const TimeRange waited{gap.range.start, std::min(gap.range.end, rank.end(launch))};
    const ScopedRank scoped(entry, {.range = entry.toJob(waited)});
    auto& activity = gap.hostActivity;
    scoped.sumSelfTimes(
        rank.tracks[rank.trackOf(launch)], [&](SliceId slice, Nanos length) { activity.emplace_back(slice, length); },
        [&](SliceId slice, Nanos covered) {
            if (covered != 0)
                std::ranges::lower_bound(activity, slice, {}, &std::pair<SliceId, Nanos>::first)->second -= covered;
        });
    std::erase_if(activity, [](const auto& entryAndTime) { return entryAndTime.second == 0; });
    std::stable_sort(activity.begin(), activity.end(),
                     [](const auto& a, const auto& b) { return a.second > b.second; });
    activity.resize(std::min(activity.size(), hostSlicesListed));
}

SliceId workEndingJustBefore(const Rank& rank, const IdleGap& gap)
{
    SliceId last = noSlice;
    for (const SliceId slice : rank.work) {
        if (rank.start[slice] >= gap.range.end)
            break;
        const Nanos end = rank.end(slice);
        if (end > gap.range.start && end <= gap.range.end && (last == noSlice || end > rank.end(last)))
            last = slice;
    }
    return last != noSlice && gap.range.end - rank.end(last) < usualKernelGap ? last : noSlice;
}

void explainGap(const JobRank& entry, IdleGap& gap)
{
    const Rank& rank = *entry.data;
    const SliceId launch = rank.launch[gap.next];
    const SliceId awaited = workEndingJustBefore(rank, gap);
    const bool wasLaunchedLate = launch != noSlice && rank.start[launch] > gap.range.start;
    // A late launch is not the cause if the work then sat in the queue behind another stream.
    const bool sawOtherStream = awaited != noSlice && launch != noSlice && rank.end(launch) < rank.end(awaited);
    if (sawOtherStream && gap.range.length() >= usualKernelGap) {
        gap.cause = GapCause::OtherStream;
        gap.awaited = awaited;
    } else if (wasLaunchedLate) {
        gap.cause = GapCause::HostWait;
        findHostActivity(entry, gap);
    } else if (gap.range.length() < usualKernelGap) {
        gap.cause = GapCause::BackToBack;
    }
}

} // namespace

std::optional<IdleGap> longestIdleGap(const JobRank& rank, std::span<const TrackId> tracks, TimeRange within)
{
    std::optional<IdleGap> longest;
    forEachGap(rank, tracks, [&](const IdleGap& gap) {
        if (within.isReachedBy(gap.range) && (!longest || gap.range.length() > longest->range.length()))
            longest = gap;
    });
    if (longest)
        explainGap(rank, *longest);
    return longest;
}

} // namespace traceloom
