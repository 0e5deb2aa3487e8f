#include "core/analysis/registry.h"
#include "core/analysis/time/class_times.h"

#include <algorithm>

namespace traceloom {
namespace {

std::vector<Row> mergeKernelTypes(std::vector<std::any>& parts, AnalysisContext&)
{
    ClassTimes times;
    for (const std::any& part : parts)
        times += std::any_cast<const ClassTimes&>(part);
    const Nanos busy = times.where({.anyOf = namedClasses});
    std::vector<Row> rows;
    for (ClassSet named = 1; named <= namedClasses; ++named) {
        if (const Nanos time = times.where(ClassCondition::exactly(named)); time > 0)
            rows.push_back({combinationName(named), time, percentOf(time, busy)});
    }
    sortByColumn(rows, 1);
    return rows;
}

} // namespace

Analysis kernelTypeBreakdownAnalysis()
{
    return {.name = "kernel_type_breakdown",
            .title = "Time by kernel type",
            .explanation = "GPU time by which of computation, communication and memory work run together.",
            .whenEmpty = noDeviceWork,
            .columns = {{"kernel_type", "Type", Unit::Text},
                        {"total_us", "Total", Unit::Time},
                        {"total_pct", "Share", Unit::Percent}},
            .ofRank = [](const ScopedRank& scoped, const Parameters&) { return classTimes(scoped); },
            .merge = mergeKernelTypes};
}

} // namespace traceloom
