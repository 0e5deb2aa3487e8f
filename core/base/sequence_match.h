#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace traceloom {

// The positions at which two sequences agree, ascending, as a diff finds them. It is the longest such list while
// the differences come a few at a time, and ends where over a thousand come in a row.
std::vector<std::pair<std::size_t, std::size_t>> matchSequences(std::span<const std::uint32_t> a,
                                                                std::span<const std::uint32_t> b);

} // namespace traceloom
