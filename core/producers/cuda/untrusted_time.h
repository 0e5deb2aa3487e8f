#pragma once

#include "core/model/diagnostic.h"
#include "core/model/rank.h"

namespace traceloom {

// The stretches in which the record of a device contradicts itself, by start.
std::vector<Doubt> findDoubts(const Rank& rank);
// Says what the rank's doubts mean for its numbers.
std::vector<Diagnostic> reportDoubts(const Rank& rank);

} // namespace traceloom
