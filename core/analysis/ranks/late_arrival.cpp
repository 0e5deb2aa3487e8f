#include "core/analysis/ranks/late_arrival.h"

#include "core/base/intervals.h"
#include "core/model/scope.h"

#include <map>

namespace traceloom {
namespace {

constexpr std::size_t namesListed = 4;

std::vector<NamedTime> heaviestNames(const Rank& rank, const std::map<SliceId, Total>& times)
{
    std::map<StringId, std::pair<NamedTime, Total>> byName;
    for (const auto& [slice, time] : times) {
        auto& [sum, most] = byName[rank.typeOf(slice).frame];
        sum = {time > most ? slice : sum.example, sum.time + time};
        most = std::max(most, time);
    }
    std::vector<NamedTime> names;
    for (const auto& entry : byName) {
        if (entry.second.first.time > 0)
            names.push_back(entry.second.first);
    }
    std::ranges::stable_sort(names, std::greater(), &NamedTime::time);
    names.resize(std::min(names.size(), namesListed));
    return names;
}

} // namespace

const Collective* nextInChain(const Job& job, SliceRef slice)
{
    const Collective* own = collectiveOf(job, slice);
    if (own == nullptr || sliceOf(job, own->last) != slice)
        return own;
    // A wait explains the lateness if it ended after the others had begun theirs, or shortly before.
    const Nanos start = own->range.start + own->wait;
    const Arrival* longest = nullptr;
    for (const Arrival& arrival : arrivalsOf(job, slice.rank)) {
        const Collective& earlier = job.collectives->list[arrival.collective];
        const Nanos released = earlier.range.start + earlier.wait;
        if (released < start && released >= own->range.start - own->wait && arrival.waited * 10 > own->wait &&
            (longest == nullptr || arrival.waited > longest->waited))
            longest = &arrival;
    }
    return longest != nullptr ? &job.collectives->list[longest->collective] : nullptr;
}

LateArrival explainLateness(const Job& job, const Collective& collective, const Execution& execution)
{
    const JobRank& entry = job.ranks[collective.last.rank];
    const Rank& rank = *entry.data;
    const ScopedRank scoped(
        entry, {.range = TimeRange{collective.range.start, collective.range.start + collective.wait}}, execution.stop);
    std::map<SliceId, Total> work;
    std::vector<TimeRange> busy;
    scoped.forEachWork([&](SliceId slice, TimeRange range) { work[slice] = busy.emplace_back(range).length(); });
    std::map<SliceId, Total> host;
    for (const Track& track : rank.tracks) {
        if (!track.isOnDevice)
            scoped.sumSelfTimes(
                track, [&](SliceId slice, Nanos length) { host[slice] += length; },
                [&](SliceId slice, Nanos covered) { host[slice] -= covered; });
    }
    return {heaviestNames(rank, work), heaviestNames(rank, host),
            rank.work.empty() ? 0
                              : scoped.range().clipped(rank.extent).length() -
                                    Intervals(std::move(busy)).lengthWithin(scoped.range())};
}

} // namespace traceloom
