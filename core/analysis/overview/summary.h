#pragma once

#include "core/analysis/engine/analysis.h"

namespace traceloom {

// A chart with the analysis whose rows its filters name. Null where they name none.
struct LinkedChart {
    Chart chart;
    const Analysis* analysis = nullptr;
};

// The first page: the findings, the job, its step times, its breakdown and its top kernels.
std::vector<LinkedChart> summaryOf(const Job& job, const Scope& scope, const Parameters& parameters,
                                   const Execution& execution);

// The charts of one analysis for its table; none if that is empty.
std::vector<LinkedChart> chartsOf(const Analysis& analysis, const Table& table, const AnalysisContext& context);

} // namespace traceloom
