#pragma once

#include "core/structure/calls/collectives.h"

namespace traceloom {

// Matches the job's calls and estimates its clocks, from the ranks' digests. If `alignsClocks` is set, job time
// becomes the lowest rank's. Replaces what an earlier call left, its diagnostics too. Several runs are left alone.
void relateRanks(Job& job, bool alignsClocks);

} // namespace traceloom
