#pragma once

#include "core/model/building/rank_builder.h"

namespace traceloom {

// 3 for "rank" in "DP rank [3]".
std::optional<int> numberAfter(std::string_view label, std::string_view text);

// Gives the processes of a merged file their rank numbers, as far as it tells them, and groups of their own in place of
// those of its one header. Returns where the numbers come from, as a sentence.
std::string numberMergedRanks(std::span<RankBuilder* const> parts, std::optional<int> rankOfHeader);

} // namespace traceloom
