#pragma once

#include "core/model/rank_builder.h"

namespace traceloom {

// The type of the work that a host slice with a class stands for.
SliceType workLike(SliceType hostType);

// Repeats the host slices that have a class as work on derived tracks. In a rank without device work, MPI calls are
// communication, and the self time of the other slices on their threads is computation.
void deriveHostWork(RankBuilder& out);

} // namespace traceloom
