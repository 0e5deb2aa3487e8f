#include "core/analysis/engine/declare.h"
#include "core/analysis/kernels/kernel_groups.h"

namespace traceloom {
namespace {

struct KernelStatsRow : DurationFigures {
    int rank = 0;
    std::string type, name;
};

std::vector<KernelStatsRow> kernelStatsOf(const ScopedRank& scoped)
{
    std::vector<KernelStatsRow> rows;
    for (const KernelGroup& group : kernelGroups(scoped))
        rows.push_back(
            {figuresOf(group.stats), scoped.number(), std::string(workClassName(group.workClass)), group.name});
    return rows;
}

} // namespace

Analysis kernelStatsAnalysis()
{
    using R = KernelStatsRow;
    return AnalysisOf<R>{.about = {"kernel_stats", "Kernel statistics",
                                   "The count and the durations of each kernel and memcpy, by rank and full name.",
                                   noDeviceWork},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::type, "kernel_type", "Type", Unit::Text, wordsOfCode},
                                     {&R::name, "name", "Kernel", Unit::Name, kernelLabel},
                                     {&R::count, "count", "Count", Unit::Count},
                                     {&R::total, "total_us", "Total", Unit::Time},
                                     {&R::min, "min_us", "Min", Unit::Time},
                                     {&R::max, "max_us", "Max", Unit::Time},
                                     {&R::mean, "mean_us", "Mean", Unit::Time},
                                     {&R::deviation, "stddev_us", "Deviation", Unit::Time}},
                         .rows = ofEachRank(kernelStatsOf),
                         .stored = {kernelGroupsPartial}};
}

} // namespace traceloom
