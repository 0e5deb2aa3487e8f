#pragma once

#include "core/model/rank_builder.h"
#include "core/model/rules_file.h"

namespace traceloom {

// The first built-in producer all of whose signs the slices show, or null.
const Producer* producerOf(RankBuilder& draft);

// Finds the work among plain slices: by the user's rules, then the producer's, then that of MPI. A track of nothing but
// work is a device's. Work among other slices stays there, and derived tracks repeat it.
void classifySlices(RankBuilder& out, const Producer* producer);

} // namespace traceloom
