#pragma once

#include <optional>
#include <string_view>

namespace traceloom {

// In a broadcast, a reduce, a gather or a scatter, members leave when they please.
bool endsTogether(std::string_view operation);

// Bus bandwidth over algorithm bandwidth; unknown where it depends on a size that is not.
std::optional<double> busFactor(std::string_view operation, int groupSize);

} // namespace traceloom
