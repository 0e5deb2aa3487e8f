#pragma once

#include "core/model/rank_builder.h"

namespace traceloom {

// Makes work of the host slices that have a class: in place on a track that holds nothing else, and otherwise by
// repeating them on derived tracks. In a rank without other work, MPI calls are communication, and the self time of the
// other slices on their threads is computation.
void deriveHostWork(RankBuilder& out);

} // namespace traceloom
