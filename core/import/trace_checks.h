#pragma once

#include "core/model/diagnostic.h"
#include "core/model/rank.h"
#include "core/support/parallel.h"

namespace traceloom {

// Doubts about data that is well-formed but unlikely to be true. Nothing is changed because of them.
std::vector<Diagnostic> checkCapture(const Rank& rank, const Execution& execution = {1});

} // namespace traceloom
