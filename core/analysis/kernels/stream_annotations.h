#pragma once

#include "core/model/rank.h"

namespace traceloom {

// By slice, as far as the devices' tracks go: for work, the shortest annotation on its track that overlaps it.
std::vector<SliceId> streamAnnotationsOf(const Rank& rank);

} // namespace traceloom
