#pragma once

#include "core/model/rank.h"

namespace traceloom {

// PyTorch runs the backward pass on threads of its own, while the thread that asked for it waits.
class BackwardThreads {
public:
    explicit BackwardThreads(const Rank& rank);

    // For a slice on such a thread, the innermost one in which the main thread waits for it. Else noSlice.
    SliceId waiterOf(SliceId slice) const;

private:
    const Rank& m_rank;
    std::vector<const Track*> m_mainThreads; // by track; null for all other tracks
};

} // namespace traceloom
