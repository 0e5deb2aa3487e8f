#include "core/structure/threads/backward_threads.h"

#include <map>

namespace traceloom {

BackwardThreads::BackwardThreads(const Rank& rank) : m_rank(rank), m_mainThreads(rank.tracks.size())
{
    if (!rank.hasTypeWith(Trait::BackwardOperator))
        return;
    // The main thread is the one with the most operators outside the backward pass, and a backward thread has few.
    std::map<std::string_view, std::pair<std::size_t, const Track*>> mains;
    std::vector<bool> isBackward(rank.tracks.size());
    for (TrackId index = 0; index < rank.tracks.size(); ++index) {
        const Track& track = rank.tracks[index];
        std::size_t backward = 0;
        std::size_t others = 0;
        Nanos until = -maxTime;
        for (SliceId slice = track.begin; !track.isOnDevice && slice < track.end; ++slice) {
            const SliceType& type = rank.typeOf(slice);
            if (rank.start[slice] < until || (type.role != Role::Operator && type.role != Role::Annotation))
                continue;
            ++(type.has(Trait::BackwardOperator) ? backward : others);
            until = type.has(Trait::BackwardOperator) ? rank.end(slice) : until;
        }
        isBackward[index] = backward > 0;
        if (auto& main = mains[track.process]; others > main.first)
            main = {others, &track};
    }
    for (TrackId index = 0; index < rank.tracks.size(); ++index) {
        if (const Track* main = mains[rank.tracks[index].process].second;
            isBackward[index] && main != &rank.tracks[index])
            m_mainThreads[index] = main;
    }
}

SliceId BackwardThreads::waiterOf(SliceId slice) const
{
    const Track* main = m_mainThreads[m_rank.trackOf(slice)];
    const SliceId after = main != nullptr ? m_rank.firstFrom(*main, m_rank.start[slice] + 1) : noSlice;
    SliceId waiter = main != nullptr && after > main->begin ? after - 1 : noSlice;
    while (waiter != noSlice && m_rank.end(waiter) <= m_rank.start[slice])
        waiter = m_rank.parent[waiter];
    return waiter;
}

} // namespace traceloom
