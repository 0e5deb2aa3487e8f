#pragma once

#include "widgets/figures/figure.h"
#include "widgets/timeline/painting/timeline_overlay.h"

namespace traceloom {

// The rows grow to fill the figure. Those that do not fit are left out from the bottom, and it says so.
Figure timelineFigure(const Inputs& inputs, const TimelineState& state, TimelineOverlay overlay,
                      std::vector<QueryLanesPtr> queries = {});

// How a job is first shown: a lone rank is expanded.
Arrangement defaultArrangement(const Job& job, const Scope& scope);

// The families of the ranks whose slices are in memory.
std::vector<LegendEntry> familyLegend(const TimelineRows& rows);

} // namespace traceloom
