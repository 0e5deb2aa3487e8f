#pragma once

#include "core/model/rank.h"

namespace traceloom {

// Gives a finished rank the steps of the first source that applies. docs/job-structure.md lists them.
void findSteps(Rank& rank, const StepChoice& choice);

// A value for the setting step_marker that finds this slice and its like, whatever numbers their names hold.
std::string stepMarkerLike(const Rank& rank, SliceId slice);

} // namespace traceloom
