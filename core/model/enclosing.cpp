#include "core/model/enclosing.h"

namespace traceloom {

Enclosing::Enclosing(const Rank& rank, const std::vector<char>& markedTypes, Pick pick)
{
    if (std::ranges::count(markedTypes, 1) == 0)
        return;
    m_ofSlice = filledColumn(rank.size(), noSlice);
    std::vector<std::pair<SliceId, Nanos>> open; // with their ends
    const auto place = [&](SliceId slice, Nanos start, TypeId type) {
        while (!open.empty() && open.back().second <= start)
            open.pop_back();
        if (!open.empty())
            m_ofSlice[slice] = open.back().first;
        if (markedTypes[type] != 0 && (open.empty() || pick == Pick::Innermost))
            open.emplace_back(slice, start + rank.duration[slice]);
    };
    for (const Track& track : rank.tracks) {
        open.clear();
        if (!track.isOnDevice)
            scanColumns(track.begin, track.end, place, rank.start, rank.type);
    }
}

MarkedAncestors::MarkedAncestors(const Rank& rank, std::vector<char> markedTypes)
    : m_rank(rank), m_markedTypes(std::move(markedTypes)), m_marksAny(std::ranges::count(m_markedTypes, 1) > 0)
{
}

SliceId MarkedAncestors::innermostOf(SliceId slice)
{
    constexpr int longestPlainWay = 64;
    if (!m_marksAny)
        return noSlice;
    std::vector<SliceId> passed;
    for (int length = 0; slice != noSlice && !isMarked(slice); ++length) {
        const auto known = length < longestPlainWay ? m_known.end() : m_known.find(slice);
        if (known == m_known.end() && length >= longestPlainWay)
            passed.push_back(slice);
        slice = known != m_known.end() ? known->second : m_rank.parent[slice];
    }
    for (const SliceId own : passed)
        m_known.emplace(own, slice);
    return slice;
}

} // namespace traceloom
