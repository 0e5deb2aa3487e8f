#pragma once

#include "core/model/rank.h"

// Describes calls by their names, and by what PyTorch's process groups write on them and around their launches.
namespace traceloom {

void readCallsOfWork(const Rank& rank, const std::vector<SliceId>& work, PackedCalls& out);
// gloo's ranges. They name no group.
void readCallsOnHost(const Rank& rank, PackedCalls& out);

} // namespace traceloom
