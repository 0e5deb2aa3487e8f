#pragma once

#include "core/analysis/highlight/highlight.h"

namespace traceloom {

// The calls in scope that run with no computation beside them, lit only where they do.
Matches exposedCalls(const ScopedRank& scoped);

} // namespace traceloom
