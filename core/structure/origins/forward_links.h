#pragma once

#include "core/model/rank.h"

#include <functional>

namespace traceloom {

// From a forward operator to each node of the backward pass that has one, ordered by the node. The trace's flows come
// first, and else its sequence numbers. `nodeOf` gives the node that a slice is or lies in.
std::vector<Flow> forwardLinksOf(const Rank& rank, const std::function<SliceId(SliceId)>& nodeOf);

} // namespace traceloom
