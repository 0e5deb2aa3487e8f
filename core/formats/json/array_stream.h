#pragma once

#include "core/formats/importer.h"

#include <functional>

namespace traceloom::json {

// Streams the elements of the array whose opening bracket is at the front of the window, for files that are one
// long list. `visit` says whether it could use an element. Those that it could not, and an early end, are
// reported; `noun` is what an element is called there.
void streamArray(InputWindow& input, const ImportLimits& limits, std::string_view noun,
                 std::vector<Diagnostic>& diagnostics, const std::function<bool(std::string_view)>& visit);

} // namespace traceloom::json
