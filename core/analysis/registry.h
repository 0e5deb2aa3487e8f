#pragma once

#include "core/analysis/analysis.h"

namespace traceloom {

// Every analysis, in the order in which users are shown them.
const std::vector<Analysis>& analyses();
const Analysis* findAnalysis(std::string_view name);

// One of the registry's tables. The name must exist.
Table runAnalysis(std::string_view name, const Job& job, const Scope& scope = {}, const Execution& execution = {});

// Each is defined in the file of its name.
Analysis overviewAnalysis();
Analysis temporalBreakdownAnalysis();
Analysis kernelTypeBreakdownAnalysis();
Analysis kernelStatsAnalysis();
Analysis commCompOverlapAnalysis();
Analysis sliceStatsAnalysis();
Analysis diagnosticsAnalysis();

} // namespace traceloom
