#pragma once

#include "core/model/job.h"
#include "core/model/work_rules.h"
#include "core/support/parallel.h"

namespace traceloom {

// The job, which must have all its slices in memory, as if it had been loaded with these rules. Ranks that they change
// are copied; the rest are shared.
JobPtr reclassified(const Job& job, const WorkRules& userRules, const Execution& execution = {});

} // namespace traceloom
