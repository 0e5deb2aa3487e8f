#pragma once

#include "core/base/intervals.h"
#include "core/model/rank.h"

namespace traceloom {

// The time in which the host does nothing but wait for other ranks: in MPI, or for gloo.
Intervals hostWaitsOf(const Rank& rank);

// The time in which the rank communicates or waits for others, with no computation beside it.
Intervals exposedTimeOf(const Rank& rank);

} // namespace traceloom
