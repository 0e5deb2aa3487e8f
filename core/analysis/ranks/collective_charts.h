#pragma once

#include "core/analysis/engine/analysis.h"
#include "core/analysis/ranks/blame.h"

namespace traceloom {

// What the tables across ranks share.

// Its name or, where the trace gives none, its ranks.
std::string groupLabel(const Job& job, GroupId index);

// Excess by rank and step; nothing if no rank has peers.
std::vector<Chart> excessHeatMap(const AnalysisContext& context);
Bars waitAgainstTransfer(const AnalysisContext& context);
// Nothing if no size is known.
std::vector<Chart> bandwidthAgainstSize(const AnalysisContext& context);

// A rank's own work, in the filter's "step" if it has one.
Matches slicesOfRankStep(const ScopedRank& scoped, const RowRequest& request);

} // namespace traceloom
