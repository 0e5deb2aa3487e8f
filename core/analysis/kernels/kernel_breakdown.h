#pragma once

#include "core/analysis/highlight/highlight.h"
#include "core/analysis/kernels/kernel_groups.h"
#include "core/analysis/time/class_times.h"

namespace traceloom {

struct KernelBreakdownOptions {
    KernelGrouping grouping = KernelGrouping::Name;
    bool isPerRank = false;
};

struct KernelRow {
    std::optional<int> rank; // unset where it sums all ranks in scope
    KernelGroup group;
    std::string label; // the short name, with a word of the full one where several shorten alike
    double share = 0;  // in percent of the summed durations of its rank, or of all
};

// What the kernel view shows: kernel_type_breakdown and kernel_stats, with their highlighted parts.
struct KernelBreakdown {
    KernelBreakdownOptions options;
    ClassTimes times;
    std::vector<KernelRow> rows; // the largest total first
};

KernelBreakdown kernelBreakdown(const Job& job, const Scope& scope, const KernelBreakdownOptions& options,
                                const Highlight* highlight = nullptr, const Execution& execution = {});

} // namespace traceloom
