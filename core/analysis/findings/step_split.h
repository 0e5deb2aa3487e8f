#pragma once

#include "core/analysis/findings/verdict.h"
#include "core/analysis/replay/replay.h"

namespace traceloom {

// Splits the verdict's step into useful work and its findings' losses, and makes a finding of any large part that is
// left. In `mended`, all findings are.
void splitStep(const Replayer& replayer, const Replay& mended, JobVerdict& verdict);

} // namespace traceloom
