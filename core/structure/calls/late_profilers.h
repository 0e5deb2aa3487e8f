#pragma once

#include "core/structure/calls/collectives.h"

namespace traceloom {

// In job time, by the ranks' positions.
std::vector<Nanos> startsOfProfilers(const Job& job);

// Profilers start at different times, and the early ranks wait for the late ones in their first collectives. Where
// that wait is large, marks those collectives, fills `startWaits` and returns a warning.
std::optional<Diagnostic> findWaitsForProfilers(const Job& job, Collectives& all);

} // namespace traceloom
