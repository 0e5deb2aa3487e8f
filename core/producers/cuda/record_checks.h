#pragma once

#include "core/base/parallel.h"
#include "core/model/diagnostic.h"
#include "core/model/rank.h"

namespace traceloom {

// Doubts about data that is well-formed but unlikely to be true. Nothing is changed because of them.
std::vector<Diagnostic> checkCapture(const Rank& rank, const Execution& execution = {});

} // namespace traceloom
