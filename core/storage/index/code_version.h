#pragma once

#include <cstdint>

namespace traceloom {

// A hash of the core's sources, the built-in rules and the producers' data. The build defines it, with
// cmake/HashSources.cmake.
std::uint64_t codeVersion();

} // namespace traceloom
