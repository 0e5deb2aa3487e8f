#pragma once

#include "core/model/job.h"
#include "core/structure/ranks/capture.h"

namespace traceloom {

using CaptureList = std::vector<Capture*>;

// Sorts captures into the runs that they are of, the earliest first. docs/job-structure.md has the rules.
std::vector<CaptureList> findRuns(std::span<Capture> captures);

// Their names and the paths that open each alone. None if there is only one.
std::vector<Run> describeRuns(std::span<const CaptureList> runs);

} // namespace traceloom
