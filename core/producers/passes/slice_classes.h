#pragma once

#include "core/producers/producer.h"

namespace traceloom {

// Gives slices their traits, and work its class: by the user's rules, the producer's, the format's own word or the
// built-in rules. Where the trace marks no work, the rules and then MPI's calls find it among the host's slices. A
// track of nothing but work is then a device's. Work among other slices stays there, and derived tracks repeat it.
void classifySlices(RankBuilder& draft, const Producer& producer, const WorkRules& userRules);

} // namespace traceloom
