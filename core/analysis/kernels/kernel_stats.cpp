#include "core/analysis/kernels/kernel_groups.h"
#include "core/analysis/registry.h"

namespace traceloom {
namespace {

std::vector<Row> kernelStatsOf(const ScopedRank& scoped, const Parameters&)
{
    std::vector<Row> rows;
    for (const KernelGroup& group : kernelGroups(scoped)) {
        const DurationStats& stats = group.stats;
        rows.push_back({scoped.number(), std::string(workClassName(group.workClass)), group.name, stats.count,
                        stats.total, stats.min, stats.max, stats.mean(), stats.deviation()});
    }
    return rows;
}

} // namespace

Analysis kernelStatsAnalysis()
{
    return {.name = "kernel_stats",
            .title = "Kernel statistics",
            .explanation = "The count and the durations of each kernel and copy, by rank and full name.",
            .whenEmpty = noDeviceWork,
            .columns = {{"rank", "Rank", Unit::Id},
                        {"kernel_type", "Type", Unit::Text, wordsOfCode},
                        {"name", "Kernel", Unit::Name, kernelLabel},
                        {"count", "Count", Unit::Count},
                        {"total_us", "Total", Unit::Time},
                        {"min_us", "Min", Unit::Time},
                        {"max_us", "Max", Unit::Time},
                        {"mean_us", "Mean", Unit::Time},
                        {"stddev_us", "Deviation", Unit::Time}},
            .ofRank = kernelStatsOf};
}

} // namespace traceloom
