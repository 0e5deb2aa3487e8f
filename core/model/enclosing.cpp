#include "core/model/enclosing.h"

namespace traceloom {

Enclosing::Enclosing(const Rank& rank, const std::vector<char>& markedTypes, Pick pick)
{
    if (std::ranges::count(markedTypes, 1) == 0)
        return;
    m_ofSlice = filledColumn(rank.size(), noSlice);
    for (const Track& track : rank.tracks) {
        SliceId open = noSlice; // the chain of those that enclose it is the stack
        for (SliceId slice = track.begin; !track.isOnDevice && slice < track.end; ++slice) {
            while (open != noSlice && rank.end(open) <= rank.start[slice])
                open = m_ofSlice[open];
            m_ofSlice[slice] = open;
            if (markedTypes[rank.type[slice]] != 0 && (open == noSlice || pick == Pick::Innermost))
                open = slice;
        }
    }
}

} // namespace traceloom
