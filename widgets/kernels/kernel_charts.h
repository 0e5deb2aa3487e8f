#pragma once

#include "core/analysis/kernels/kernel_breakdown.h"
#include "widgets/charts/bar_chart.h"
#include "widgets/figures/figure.h"
#include "widgets/tables/table_model.h"

// The kernel breakdown as charts, a table and a figure.
namespace traceloom {

// The combinations of classes that have time; the series of typeChart(), in its order.
std::vector<ClassSet> presentCombinations(const ClassTimes& times);
Swatch swatchOfCombination(ClassSet named);

BarChartData typeChart(const KernelBreakdown& breakdown, bool hasHighlight);
BarChartData topKernelsChart(const KernelBreakdown& breakdown, bool hasHighlight, std::span<const std::uint32_t> rows);
TableContentPtr kernelTable(const KernelBreakdown& breakdown, bool hasHighlight);

Figure kernelFigure(const Inputs& inputs, const KernelBreakdown& breakdown, const QString& filter = {});

} // namespace traceloom
