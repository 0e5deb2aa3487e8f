#pragma once

#include "core/base/parallel.h"
#include "core/model/job.h"
#include "core/model/rules/work_rules.h"

namespace traceloom {

// The job, which must have all its slices in memory, as if it had been loaded with these rules. Ranks that they change
// are copied; the rest are shared.
JobPtr reclassified(const Job& job, const WorkRules& userRules, const Execution& execution = {});

// The same for the setting step_marker. No file is read for either.
JobPtr withStepMarker(const Job& job, const std::string& marker, const Execution& execution = {});

// The job with its ranks related anew: the correction of its clocks switched on or off, or another layout.
JobPtr withSettings(const Job& job, const JobSettings& settings);

} // namespace traceloom
