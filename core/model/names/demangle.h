#pragma once

#include <string>
#include <string_view>

namespace traceloom {

// A mangled C++ function's name with its template arguments, and without its parameters. An argument that repeats an
// earlier one is "…". Any other text comes back as it is.
//
// The profilers already call the C++ library's demangler, so what is still mangled in a trace is what that refuses:
// names with bfloat16, or of over 1,024 characters. It can also take exponential time, and this takes one pass.
std::string demangled(std::string_view name);

} // namespace traceloom
