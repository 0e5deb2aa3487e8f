#include "core/analysis/engine/declare.h"
#include "core/analysis/time/class_times.h"

namespace traceloom {
namespace {

struct KernelTypeRow {
    std::string type;
    Total total;
    std::optional<double> share;
};

std::vector<KernelTypeRow> kernelTypeRows(const Parts<ClassTimes>& parts, AnalysisContext&)
{
    ClassTimes times;
    for (const auto& [rank, own] : parts)
        times += own;
    const Total busy = times.where({.anyOf = namedClasses});
    std::vector<KernelTypeRow> rows;
    for (ClassSet named = 1; named <= namedClasses; ++named) {
        if (const Total time = times.where(ClassCondition::exactly(named)); time > 0)
            rows.push_back({combinationName(named), time, percentOf(time, busy)});
    }
    return largestFirst(std::move(rows), &KernelTypeRow::total);
}

} // namespace

Analysis kernelTypeBreakdownAnalysis()
{
    using R = KernelTypeRow;
    return AnalysisOf<R>{
        .about = {"kernel_type_breakdown", "Time by kernel type",
                  "GPU time by kernel type (computation, communication, memory) and by their overlaps.", noDeviceWork},
        .columns = {{&R::type, "kernel_type", "Type", Unit::Text},
                    {&R::total, "total_us", "Total", Unit::Time},
                    {&R::share, "total_pct", "Share", Unit::Percent}},
        .rows = merged(classTimesPartial, kernelTypeRows),
        .stored = {classTimesPartial}};
}

} // namespace traceloom
