#pragma once

#include "core/producers/producer.h"

namespace traceloom {

// Adds the steps that the producer shows in its slices' names or args.
void markSteps(RankBuilder& draft, const Producer& producer);

} // namespace traceloom
