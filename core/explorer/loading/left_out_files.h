#pragma once

#include "core/model/loaded_file.h"

namespace traceloom {

// Puts a note in the place of each rank that would count time twice, or is no part of the job: stacks beside their
// traces, a server's recording of its graphs, a merged copy beside its ranks, and a copy of one file.
void leaveOutRepeats(std::vector<LoadedFile>& files);

} // namespace traceloom
