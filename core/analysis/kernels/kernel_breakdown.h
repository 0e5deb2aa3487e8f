#pragma once

#include "core/analysis/engine/analysis.h"
#include "core/analysis/kernels/kernel_groups.h"
#include "core/analysis/time/class_times.h"

namespace traceloom {

// The view "kernels". Its charts are the time by type, and a ranking of its rows.

struct KernelBreakdownOptions {
    KernelGroupings groupings;
    bool isPerRank = false;
};

// `others` with the settings of the view. The filter narrows its ranking.
Parameters withKernelSettings(Parameters others, const KernelBreakdownOptions& options, std::string_view filter = {});

// The largest total comes first. A kernel's name has a row for each class of its work, and any other group has one.
struct KernelRow : DurationFigures {
    using TimeOfClass = std::array<Total, std::size_t(WorkClass::None)>;

    std::optional<int> rank;                      // unset where it sums all ranks in scope
    WorkClass workClass = WorkClass::Computation; // that with the most time
    std::string name;
    std::optional<std::string> secondName;
    TimeOfClass times;
    TimeOfClass litTimes;
    double share = 0;  // in percent of the summed durations of its rank, or of all
    std::string label; // no two groups have the same
    std::string secondLabel;
};

// Takes the groups with the largest total first. The rows have no labels yet.
std::vector<KernelRow> rowsOfGroups(const std::vector<KernelGroup>& groups, KernelGroupings groupings,
                                    std::optional<int> rank);

// A bar for each of the chosen rows.
Bars kernelBars(std::span<const KernelRow> rows, std::span<const std::uint32_t> chosen, KernelGroupings groupings,
                bool hasHighlight);
// The same for the first rows that pass the filter, with their shares.
Bars kernelRanking(std::span<const KernelRow> rows, const Parameters& parameters, bool hasHighlight);

} // namespace traceloom
