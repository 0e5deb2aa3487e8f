#pragma once

#include "core/model/rank.h"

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

} // namespace traceloom
