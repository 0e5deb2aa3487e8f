#include "core/analysis/registry.h"

#include <algorithm>
#include <stdexcept>

namespace traceloom {

const std::vector<Analysis>& analyses()
{
    static const std::vector<Analysis> all{
        overviewAnalysis(),        temporalBreakdownAnalysis(), kernelTypeBreakdownAnalysis(), kernelStatsAnalysis(),
        commCompOverlapAnalysis(), sliceStatsAnalysis(),        diagnosticsAnalysis(),
    };
    return all;
}

const Analysis* findAnalysis(std::string_view name)
{
    const auto found = std::ranges::find(analyses(), name, &Analysis::name);
    return found != analyses().end() ? &*found : nullptr;
}

Table runAnalysis(std::string_view name, const Job& job, const Scope& scope, const Execution& execution)
{
    const Analysis* analysis = findAnalysis(name);
    if (analysis == nullptr)
        throw std::invalid_argument("no analysis is named " + std::string(name));
    return std::move(runAnalyses({&analysis, 1}, job, scope, execution).front());
}

} // namespace traceloom
