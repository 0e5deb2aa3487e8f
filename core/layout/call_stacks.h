#pragma once

#include "core/model/rank.h"

namespace traceloom {

using StackId = std::uint32_t;

struct Stack {
    StackId parent = 0;
    TypeId type = 0; // one with the frame, the role and the class of its innermost slice
};

// The distinct paths of a rank's call tree. Stack 0 is the empty one, and a parent precedes its children.
// Host slices and device work have a stack; all else has the empty one.
struct CallStacks {
    std::vector<Stack> stacks;
    std::vector<StackId> ofSlice;
};

CallStacks internCallStacks(const Rank& rank);

} // namespace traceloom
