#pragma once

#include "core/explorer/loading/job_assembly.h"

namespace traceloom {

// Gives the job its memory timelines and execution traces, each with its rank where that can be told.
void attachSideFiles(Job& job, std::span<const LoadedFile> files, const Execution& execution);

} // namespace traceloom
