#pragma once

#include "core/structure/calls/collectives.h"

namespace traceloom {

// Fills the groups, the operations and the collectives of `out` as an extract's job had them. False, with nothing done,
// unless every rank knows its matches and they agree.
bool takeKnownMatches(const Job& job, Collectives& out);

} // namespace traceloom
