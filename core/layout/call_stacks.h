#pragma once

#include "core/model/rank.h"

namespace traceloom {

class WorkOrigins;

using StackId = std::uint32_t;

struct Stack {
    StackId parent = 0;
    TypeId type = 0; // one with the frame, the role and the class of its innermost slice
};

// The distinct paths of a rank's call tree. Stack 0 is the empty one, and a parent precedes its children.
// Host slices and device work have a stack; all else has the empty one.
struct CallStacks {
    std::vector<Stack> stacks;
    PackedColumn<StackId> ofSlice;
    // By device slice, a second stack for backward work: below the Python frames of its forward operator. 0 if it has
    // none.
    PackedColumn<StackId> underForward;

    bool movesUnderForward(SliceId slice) const { return slice < underForward.size() && underForward[slice] != 0; }
    StackId of(SliceId slice, bool joinsPasses) const
    {
        return joinsPasses && movesUnderForward(slice) ? underForward[slice] : ofSlice[slice];
    }
};

CallStacks internCallStacks(const Rank& rank, const WorkOrigins& origins);

} // namespace traceloom
