#pragma once

#include "core/crossrank/collectives.h"
#include "core/support/parallel.h"

namespace traceloom {

// Matches the job's calls and estimates its clocks, from the ranks' digests. If `alignsClocks` is set, job time
// becomes the lowest rank's. Replaces what an earlier call left, its diagnostics too. Several runs are left alone.
void relateRanks(Job& job, bool alignsClocks, const Execution& execution = {});

// The job with the correction of its clocks switched on or off.
JobPtr withClocksAligned(const Job& job, bool alignsClocks);

} // namespace traceloom
