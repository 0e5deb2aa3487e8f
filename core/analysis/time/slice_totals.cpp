#include "core/analysis/time/slice_totals.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace traceloom {

std::vector<SliceTotal> sliceTotals(const ScopedRank& scoped, const std::function<bool(TrackId)>& isWanted)
{
    const Rank& rank = scoped.rank();
    struct TypeSum {
        std::int64_t count = 0;
        Total total;
        Total covered;
    };
    std::vector<TypeSum> byType(rank.types.size());
    for (TrackId track = 0; track < rank.tracks.size(); ++track) {
        if (!isWanted(track) || rank.tracks[track].isDerived || !rank.info.hasTimeAxis)
            continue;
        scoped.sumSelfTimes(
            rank.tracks[track],
            [sums = byType.data(), &types = rank.type](SliceId slice, Nanos length) {
                ++sums[types[slice]].count;
                sums[types[slice]].total += length;
            },
            [sums = byType.data(), &types = rank.type](SliceId slice, Nanos covered) {
                sums[types[slice]].covered += covered;
            });
    }
    std::vector<SliceTotal> totals;
    for (const StackTotal& sum : rank.stackTotals)
        totals.push_back(
            {std::string(rank.strings[sum.name]), Role::OtherHost, WorkClass::None, sum.lines, sum.total, sum.self});
    for (TypeId id = 0; id < byType.size(); ++id) {
        const SliceType& type = rank.types[id];
        if (const TypeSum& sum = byType[id]; sum.count > 0)
            totals.push_back({std::string(rank.strings[type.name]), type.role, type.shownClass(), sum.count, sum.total,
                              sum.total - sum.covered});
    }
    return mergeSliceTotals({&totals, 1});
}

std::vector<SliceTotal> mergeSliceTotals(std::span<const std::vector<SliceTotal>> ofRanks)
{
    std::vector<SliceTotal> merged;
    std::array<std::unordered_map<std::string_view, std::size_t>, 2> positionsOfSide;
    for (const std::vector<SliceTotal>& totals : ofRanks) {
        for (const SliceTotal& own : totals) {
            auto& positions = positionsOfSide[isOnDevice(own.role) ? 1 : 0];
            const auto [entry, isNew] = positions.try_emplace(own.name, merged.size());
            if (isNew)
                merged.push_back({own.name, own.role, own.workClass});
            SliceTotal& sum = merged[entry->second];
            sum.count += own.count;
            sum.total += own.total;
            sum.self += own.self;
        }
    }
    std::ranges::sort(merged, [](const SliceTotal& a, const SliceTotal& b) {
        return std::tie(b.total, a.name, a.role) < std::tie(a.total, b.name, b.role);
    });
    return merged;
}

auto fieldsOf(MaybeConst<SliceTotal> auto& it)
{
    return std::tie(it.name, it.role, it.workClass, it.count, it.total, it.self);
}

std::vector<SliceTotal> sliceTotalsIn(const Job& job, const Scope& scope,
                                      const std::map<int, std::set<TrackId>>& tracks, const Execution& execution)
{
    const auto isDetailed = [&](const auto& entry) {
        const JobRank* rank = job.findRank(entry.first);
        return rank == nullptr || rank->hasDetail();
    };
    const auto caller = !tracks.empty() && std::ranges::all_of(tracks, isDetailed)
                            ? std::nullopt
                            : RemoteCaller::ifNeeded(job, scope, execution);
    std::vector<SliceTotal> totals;
    const auto read = [&](Decoder& in) {
        in.get(totals);
        for (const SliceTotal& total : totals)
            requireSense(total.role <= Role::DeviceMarker && total.workClass <= WorkClass::None);
    };
    std::map<int, std::vector<TrackId>> listed;
    for (const auto& [rank, own] : tracks)
        listed[rank].assign(own.begin(), own.end());
    if (caller && caller->call(RemoteTask::SliceTotals, encoded(listed), execution, read))
        return totals;
    return mergeSliceTotals(mapRanks(job, scope, execution, [&](const ScopedRank& scoped) {
        const auto chosen = tracks.find(scoped.number());
        if (!tracks.empty() && chosen == tracks.end())
            return std::vector<SliceTotal>();
        return sliceTotals(scoped, [&](TrackId track) { return tracks.empty() || chosen->second.contains(track); });
    }));
}

void serveSliceTotals(Decoder& arguments, const Job& job, const Scope& scope, const Execution& execution,
                      Encoder& result)
{
    std::map<int, std::set<TrackId>> tracks;
    for (const auto& [rank, own] : arguments.take<std::map<int, std::vector<TrackId>>>())
        tracks[rank].insert(own.begin(), own.end());
    result.put(sliceTotalsIn(job, scope, tracks, execution));
}

} // namespace traceloom
