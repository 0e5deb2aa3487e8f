#pragma once

#include <span>
#include <string_view>

namespace traceloom {

// Each begins with a comment that is its title.
std::span<const std::string_view> queryExamples();

} // namespace traceloom
