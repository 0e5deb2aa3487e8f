#pragma once

#include "core/producers/producer.h"

namespace traceloom {

// Applies the producer's spellings and roles, and leaves out the slices and flows that it says add nothing.
void giveRoles(RankBuilder& draft, const Producer& producer);

} // namespace traceloom
