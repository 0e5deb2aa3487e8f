#pragma once

#include "core/analysis/engine/analysis.h"
#include "core/analysis/kernels/kernel_groups.h"
#include "core/analysis/time/class_times.h"

namespace traceloom {

// The view "kernels". Its charts are the time by type, and a ranking of its rows.

struct KernelBreakdownOptions {
    KernelGrouping grouping = KernelGrouping::Name;
    bool isPerRank = false;
};

// `others` with the settings of the view. The filter narrows its ranking.
Parameters withKernelSettings(Parameters others, const KernelBreakdownOptions& options, std::string_view filter = {});

// The largest total comes first.
struct KernelRow : DurationFigures {
    std::optional<int> rank; // unset where it sums all ranks in scope
    WorkClass workClass = WorkClass::Computation;
    std::string name;
    Total litTime;
    double share = 0;  // in percent of the summed durations of its rank, or of all
    std::string label; // the short name, with a word of the full one where several shorten alike
};

// "Kernel", "Operator" and so on.
std::string_view groupTitle(KernelGrouping grouping);

// A bar for each of the chosen rows.
Bars kernelBars(std::span<const KernelRow> rows, std::span<const std::uint32_t> chosen, KernelGrouping grouping,
                bool hasHighlight);
// The same for the first rows that pass the filter, with their shares.
Bars kernelRanking(std::span<const KernelRow> rows, const Parameters& parameters, bool hasHighlight);

} // namespace traceloom
