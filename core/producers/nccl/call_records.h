#pragma once

#include "core/model/rank.h"

namespace traceloom {

// The exchanges that the format states. Else the communication kernels, described by their names and by what PyTorch's
// process groups write on them and around their launches, whichever profiler recorded that.
PackedCalls callsOf(const Rank& rank);

} // namespace traceloom
