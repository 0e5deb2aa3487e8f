#pragma once

#include "core/analysis/efficiency/operator_calls.h"
#include "core/analysis/engine/chart.h"

namespace traceloom {

struct RatedCalls {
    const OperatorCalls& calls;
    const DevicePeaks& peaks;
};

// The roofline and the operators that lose most, for those whose amounts are known. Equal calls of ranks are summed.
std::vector<Chart> efficiencyCharts(std::span<const RatedCalls> all);

// "mm", "8944×1024, 1024×2816" and "BFloat16".
std::string operatorLabel(std::string_view name);
std::string shapesLabel(std::string_view shapes);
std::string numberTypeLabel(std::string_view type);

} // namespace traceloom
