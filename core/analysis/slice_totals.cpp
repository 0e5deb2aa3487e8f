#include "core/analysis/slice_totals.h"

#include <algorithm>
#include <unordered_map>

namespace traceloom {

std::vector<SliceTotal> sliceTotals(const ScopedRank& scoped, const std::function<bool(TrackIndex)>& isWanted)
{
    const Rank& rank = scoped.rank();
    std::vector<SliceTotal> totals;
    std::vector<std::uint32_t> positionOfType;
    std::unordered_map<StringId, std::uint32_t> positionOfName;
    for (const SliceType& type : rank.types) {
        const auto [entry, isNew] = positionOfName.try_emplace(type.name, std::uint32_t(totals.size()));
        if (isNew)
            totals.push_back({rank.strings[type.name], type.role});
        positionOfType.push_back(entry->second);
    }
    for (TrackIndex track = 0; track < rank.tracks.size(); ++track) {
        if (!isWanted(track))
            continue;
        scoped.forEachWithSelfTime(rank.tracks[track], [&](SliceIndex slice, Nanos length, Nanos self) {
            SliceTotal& sum = totals[positionOfType[rank.type[slice]]];
            ++sum.count;
            sum.total += length;
            sum.self += self;
        });
    }
    std::erase_if(totals, [](const SliceTotal& sum) { return sum.count == 0; });
    std::sort(totals.begin(), totals.end(), [](const SliceTotal& a, const SliceTotal& b) {
        return std::tie(b.total, a.name) < std::tie(a.total, b.name);
    });
    return totals;
}

} // namespace traceloom
