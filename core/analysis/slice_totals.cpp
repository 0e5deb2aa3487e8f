#include "core/analysis/slice_totals.h"

#include <algorithm>
#include <unordered_map>

namespace traceloom {
namespace {

void sortLargestFirst(std::vector<SliceTotal>& totals)
{
    std::sort(totals.begin(), totals.end(), [](const SliceTotal& a, const SliceTotal& b) {
        return std::tie(b.total, a.name) < std::tie(a.total, b.name);
    });
}

} // namespace

std::vector<SliceTotal> sliceTotals(const ScopedRank& scoped, const std::function<bool(TrackIndex)>& isWanted)
{
    const Rank& rank = scoped.rank();
    std::vector<SliceTotal> totals;
    std::vector<std::uint32_t> positionOfType;
    std::unordered_map<StringId, std::uint32_t> positionOfName;
    for (const SliceType& type : rank.types) {
        const auto [entry, isNew] = positionOfName.try_emplace(type.name, std::uint32_t(totals.size()));
        if (isNew)
            totals.push_back({rank.strings[type.name], type.role, type.workClass});
        positionOfType.push_back(entry->second);
    }
    for (TrackIndex track = 0; track < rank.tracks.size(); ++track) {
        if (!isWanted(track))
            continue;
        scoped.sumSelfTimes(
            rank.tracks[track],
            [&](SliceIndex slice, Nanos length) {
                SliceTotal& sum = totals[positionOfType[rank.type[slice]]];
                ++sum.count;
                sum.total += length;
                sum.self += length;
            },
            [&](SliceIndex slice, Nanos covered) { totals[positionOfType[rank.type[slice]]].self -= covered; });
    }
    std::erase_if(totals, [](const SliceTotal& sum) { return sum.count == 0; });
    sortLargestFirst(totals);
    return totals;
}

std::vector<SliceTotal> mergeSliceTotals(std::span<const std::vector<SliceTotal>> ofRanks)
{
    std::vector<SliceTotal> merged;
    std::unordered_map<std::string_view, std::size_t> positions;
    for (const std::vector<SliceTotal>& totals : ofRanks) {
        for (const SliceTotal& own : totals) {
            const auto [entry, isNew] = positions.try_emplace(own.name, merged.size());
            if (isNew)
                merged.push_back({own.name, own.role, own.workClass});
            SliceTotal& sum = merged[entry->second];
            sum.count += own.count;
            sum.total += own.total;
            sum.self += own.self;
        }
    }
    sortLargestFirst(merged);
    return merged;
}

} // namespace traceloom
