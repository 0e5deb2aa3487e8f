#pragma once

#include "core/model/job.h"

namespace traceloom {

// The sizes in a text such as "tp2,dp4", the axis that varies fastest first. Unset if it is not valid.
std::optional<std::vector<std::pair<Parallelism, int>>> parseLayout(std::string_view text);

// Gives each rank its place along the axes, from the first that tells it: the job's settings, the trace's metadata,
// the file's name, the process groups, and for the stage the messages that were matched.
void placeRanks(Job& job);

} // namespace traceloom
