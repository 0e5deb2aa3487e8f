#include "core/structure/steps/stalls.h"

#include "core/base/intervals.h"
#include "core/model/enclosing.h"
#include "core/structure/steps/waiting.h"

namespace traceloom {
namespace {

// The outermost slices of some types, by end.
std::vector<SliceId> outermostByEnd(const Rank& rank, const std::vector<char>& isWanted)
{
    std::vector<SliceId> found;
    MarkedAncestors wanted(rank, isWanted);
    rank.forEachOfTypes(isWanted, [&](SliceId slice) {
        if (wanted.isOutermost(slice))
            found.push_back(slice);
    });
    std::ranges::stable_sort(found, {}, [&](SliceId slice) { return rank.end(slice); });
    return found;
}

SliceId firstEndingFrom(const Rank& rank, const std::vector<SliceId>& byEnd, Nanos time)
{
    const auto found = std::ranges::lower_bound(byEnd, time, {}, [&](SliceId slice) { return rank.end(slice); });
    return found != byEnd.end() ? *found : noSlice;
}

} // namespace

std::vector<StallStretch> stallsOf(const Rank& rank)
{
    const std::vector<SliceId> loads = outermostByEnd(rank, rank.typesWith(Trait::DataLoading));
    const std::vector<SliceId> blocks = outermostByEnd(rank, rank.typesWith(Trait::Blocking));
    std::vector<StallStretch> stalls;
    std::vector<TimeRange> loadRanges;
    for (const SliceId load : loads) {
        loadRanges.push_back(rank.range(load));
        if (rank.work.empty())
            stalls.push_back({Stall::DataLoader, rank.range(load), rank.duration[load], load, load});
    }
    const Intervals loading(std::move(loadRanges));
    // Neither a wait for other ranks nor work that went unrecorded is the host's doing.
    std::vector<TimeRange> excusedRanges = rank.work.empty() ? std::vector<TimeRange>() : hostWaitsOf(rank).ranges();
    for (const Doubt& doubt : rank.meaning.doubts)
        excusedRanges.push_back(doubt.range);
    const Intervals excused = Intervals(std::move(excusedRanges)).without(loading);

    SliceId latest = noSlice;
    for (const SliceId next : rank.work) {
        const SliceId launch = rank.launch[next];
        if (latest != noSlice && launch != noSlice && rank.start[launch] > rank.end(latest) &&
            rank.captureOf(next) == rank.captureOf(latest)) {
            const TimeRange gap{rank.end(latest), rank.start[next]};
            const Nanos loaded = loading.lengthWithin(gap);
            if (loaded > 0)
                stalls.push_back({Stall::DataLoader, gap, loaded, next, firstEndingFrom(rank, loads, gap.start)});
            const Nanos rest = gap.length() - loaded - excused.lengthWithin(gap);
            const SliceId block = firstEndingFrom(rank, blocks, gap.start);
            if (block != noSlice && rank.start[block] < gap.start && rank.end(block) <= gap.end)
                stalls.push_back({Stall::Synchronisation, gap, rest, next, block});
            else if (rank.duration[next] < longestTinyKernel && gap.length() < 10 * longestTinyKernel)
                stalls.push_back({Stall::TinyKernels, gap, rest, next, launch});
            else
                stalls.push_back({Stall::OtherHost, gap, rest, next, launch});
        }
        if (latest == noSlice || rank.end(next) > rank.end(latest))
            latest = next;
    }
    return stalls;
}

} // namespace traceloom
