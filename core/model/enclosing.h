#pragma once

#include "core/model/rank.h"

#include <unordered_map>

namespace traceloom {

// For each host slice, another of some types in which it starts, on its thread. Only the start counts, so that rounded
// times and slices that overlap in part do no harm. Making it takes one pass, however deep the stacks are.
class Enclosing {
public:
    enum class Pick : std::uint8_t { Innermost, Outermost };

    Enclosing(const Rank& rank, const std::vector<char>& markedTypes, Pick pick = Pick::Innermost);

    // noSlice if there is none, and for noSlice.
    SliceId of(SliceId slice) const { return slice < m_ofSlice.size() ? m_ofSlice[slice] : noSlice; }

private:
    PlainColumn<SliceId> m_ofSlice; // empty if no type is marked
};

// Follows the parents of some slices to one of some types. Long ways are remembered, so the depth of the stacks costs
// nothing.
class MarkedAncestors {
public:
    MarkedAncestors(const Rank& rank, std::vector<char> markedTypes);

    // The slice itself or the innermost above it whose type is marked, or noSlice.
    SliceId innermostOf(SliceId slice);
    bool isOutermost(SliceId slice) { return isMarked(slice) && innermostOf(m_rank.parent[slice]) == noSlice; }
    bool isMarked(SliceId slice) const { return m_markedTypes[m_rank.type[slice]] != 0; }
    bool marksAny() const { return m_marksAny; }

private:
    const Rank& m_rank;
    std::vector<char> m_markedTypes;
    bool m_marksAny;
    std::unordered_map<SliceId, SliceId> m_known;
};

} // namespace traceloom
