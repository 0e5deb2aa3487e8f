#pragma once

#include "core/base/parallel.h"
#include "core/model/job.h"

namespace traceloom {

// Each rank infers its steps by itself. Where they differ, tries the next source on all, and keeps that if it applies
// to all. Ranks that are not in memory are read for it, one at a time; if their traces are absent, nothing changes.
void agreeOnSteps(Job& job, const Execution& execution);

} // namespace traceloom
