#pragma once

#include <optional>
#include <string_view>

namespace traceloom {

// In a broadcast, a reduce, a gather or a scatter, members leave when they please.
bool endsTogether(std::string_view operation);

// Bus bandwidth over algorithm bandwidth; unknown where it depends on a size that is not.
std::optional<double> busFactor(std::string_view operation, int groupSize);

// Whether all members pass in as much. Only a scatter's root has an input, and an all-to-all may be uneven.
bool hasOneSize(std::string_view operation);

} // namespace traceloom
