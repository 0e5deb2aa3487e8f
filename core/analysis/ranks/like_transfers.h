#pragma once

#include "core/structure/calls/collectives.h"

namespace traceloom {

// For each collective, a number that it shares with those that should take equally long: they have the same operation,
// size and count of members, and span as many hosts. Where sizes are not recorded, a call's place in its step stands
// in.
std::vector<std::uint32_t> likeTransfersOf(const Job& job);

} // namespace traceloom
