#pragma once

#include <string>
#include <string_view>

namespace traceloom {

// What a kernel's name says of its job: its function, the functor that a generic one runs, and the tile of a long one.
std::string shortKernelLabel(std::string_view name);

// One that so many kernels share that it tells nothing.
bool isCommonNamespace(std::string_view word);

} // namespace traceloom
