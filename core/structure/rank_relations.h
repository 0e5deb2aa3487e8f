#pragma once

#include "core/structure/calls/collectives.h"

namespace traceloom {

// From the ranks' digests: numbers their steps alike, matches their calls, estimates their clocks and gives them their
// coordinates. If the job's settings align clocks, job time becomes the lowest rank's. Replaces what an earlier call
// left, its diagnostics too. Of several runs, the ranks are not related.
void relateRanks(Job& job);

} // namespace traceloom
