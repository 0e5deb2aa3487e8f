#include "core/analysis/kernel_breakdown.h"

#include <algorithm>

namespace traceloom {
namespace {

void appendKernelRows(std::vector<KernelRow>& rows, std::optional<int> rank, std::vector<KernelGroup> groups)
{
    Nanos sum = 0;
    for (const KernelGroup& group : groups)
        sum += group.stats.total;
    for (KernelGroup& group : groups) {
        const double share = sum > 0 ? 100.0 * double(group.stats.total) / double(sum) : 0;
        rows.push_back({rank, std::move(group), share});
    }
}

} // namespace

KernelBreakdown kernelBreakdown(const Job& job, const Scope& scope, const KernelBreakdownOptions& options,
                                const Highlight* highlight, const Execution& execution)
{
    auto ofRanks = mapRanks(job, scope, execution, [&](const ScopedRank& scoped) {
        const RankHighlight* own = highlightOf(highlight, scoped);
        return std::tuple(scoped.number(), classTimes(scoped, own), kernelGroups(scoped, options.grouping, own));
    });
    KernelBreakdown breakdown{options};
    std::vector<std::vector<KernelGroup>> toMerge;
    for (auto& [number, times, groups] : ofRanks) {
        breakdown.times += times;
        if (options.isPerRank)
            appendKernelRows(breakdown.rows, number, std::move(groups));
        else
            toMerge.push_back(std::move(groups));
    }
    appendKernelRows(breakdown.rows, std::nullopt, mergeKernelGroups(toMerge));
    std::stable_sort(breakdown.rows.begin(), breakdown.rows.end(),
                     [](const KernelRow& a, const KernelRow& b) { return a.group.stats.total > b.group.stats.total; });
    return breakdown;
}

} // namespace traceloom
