#pragma once

#include "core/model/rank.h"

namespace traceloom {

// For each track, whether it is a thread that only stands by, as a progress bar's does, while others run the model.
// It looks at a sample of the slices, and so is quick enough for the GUI thread.
std::vector<bool> findMinorThreads(const Rank& rank);

} // namespace traceloom
