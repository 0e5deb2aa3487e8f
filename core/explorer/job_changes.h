#pragma once

#include "core/base/parallel.h"
#include "core/model/job.h"
#include "core/model/rules/work_rules.h"

namespace traceloom {

// The job, which must have all its slices in memory, as if it had been loaded with these rules. Ranks that they change
// are copied; the rest are shared.
JobPtr reclassified(const Job& job, const WorkRules& userRules, const Execution& execution = {});

// The same with other steps. No file is read for either.
JobPtr withSteps(const Job& job, const std::function<StepMarks(const Rank&)>& findMarks,
                 const Execution& execution = {});

// The job with the correction of its clocks switched on or off.
JobPtr withClocksAligned(const Job& job, bool alignsClocks);

} // namespace traceloom
