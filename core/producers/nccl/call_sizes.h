#pragma once

#include "core/model/rank.h"

namespace traceloom {

// `type` in PyTorch's or C++'s spelling.
std::optional<std::int64_t> bytesOfElements(double count, std::string_view type);
// Sets the call's size from the first input of a process group's range, if its shapes were recorded.
void takeSizeFromInput(Call& call, std::string_view operation, const Rank& rank, SliceId range);

} // namespace traceloom
