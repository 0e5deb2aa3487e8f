#pragma once

#include "core/model/rank.h"

namespace traceloom {

// Whether a rank that was decoded keeps to all that a built one does, so that no analysis can be led astray by it.
bool isSoundExtract(const Rank& rank);

} // namespace traceloom
