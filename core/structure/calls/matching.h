#pragma once

#include "core/structure/calls/channels.h"

namespace traceloom {

// Appends the collectives of the channels to `out`, with their members but no times yet. The job's clocks must be
// aligned, since calls that do not meet in time are no match.
void matchCalls(const Job& job, const std::vector<Channel>& channels, Collectives& out);

} // namespace traceloom
