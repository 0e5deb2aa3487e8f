#pragma once

#include <cstdint>

namespace traceloom {

// A hash of the core's sources, the built-in rules and the producers' data. cmake/HashSources.cmake defines it.
std::uint64_t codeVersion();

} // namespace traceloom
