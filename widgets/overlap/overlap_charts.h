#pragma once

#include "core/analysis/time/overlap_breakdown.h"
#include "widgets/charts/bar_chart.h"
#include "widgets/figures/figure.h"

// The overlap breakdown as charts and a figure. The series are `overlapParts`, in that order.
namespace traceloom {

std::vector<LegendEntry> overlapLegend();
BarChartData overlapByRankChart(const OverlapBreakdown& breakdown, bool hasHighlight);
BarChartData overlapByStepChart(const OverlapBreakdown& breakdown, bool hasHighlight);
// The sum over the ranks, as one bar under a legend with the shares.
BarChartData overlapTotalChart(const OverlapBreakdown& breakdown, bool hasHighlight);

Figure overlapFigure(const Inputs& inputs, const OverlapBreakdown& breakdown);

} // namespace traceloom
