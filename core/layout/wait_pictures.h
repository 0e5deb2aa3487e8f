#pragma once

#include "core/base/parallel.h"
#include "core/model/job.h"

namespace traceloom {

// Gives each rank that is laid out the picture of its waits for other ranks, as the job's collectives tell them.
void drawWaits(Job& job, const Execution& execution = {});

} // namespace traceloom
