#pragma once

#include "core/analysis/engine/analysis.h"

namespace traceloom {

constexpr std::array<std::string_view, 21> findingKinds{"slow_device",
                                                        "slow_kernel",
                                                        "slow_host",
                                                        "pause",
                                                        "slow_link",
                                                        "heavy_stage",
                                                        "imbalance",
                                                        "data_loader",
                                                        "slow_call",
                                                        "blocking_calls",
                                                        "tiny_kernels",
                                                        "host_bound",
                                                        "exposed_communication",
                                                        "exposed_copies",
                                                        "low_bandwidth",
                                                        "slow_group",
                                                        "bubbles",
                                                        "unrecorded_work",
                                                        "late_profiler",
                                                        "unexplained",
                                                        "undecided"};

// Something that costs the job time, or a question that the traces leave open.
struct Finding {
    std::string kind;
    std::optional<int> rank;
    std::optional<std::int64_t> step;
    std::optional<std::string> name;
    std::optional<std::string> where;
    std::optional<std::string> change;
    std::optional<double> saving; // as a mean over the steps
    std::string message;
    // Where it is best seen.
    std::optional<int> shownRank;
    std::optional<int> peer;
    std::optional<std::int64_t> shownStep;
    // Its part of a step, once those before it are mended. Unlike savings, these add up.
    double loss = 0;
    std::vector<std::string> mendedCalls; // the host's functions whose time that includes
};

// Three digits are all that a sentence needs.
std::string roughDuration(double nanos);
// “name”, shortened if it is a kernel's.
std::string quotedName(std::string_view name);

// The slices that a row of `culprits` or `findings` is about.
Matches slicesOfFinding(const ScopedRank& scoped, const RowRequest& request);
RowFilter filterOf(const Finding& finding);
// From such a filter: the straggler, or else the rank that shows the finding best.
std::optional<std::int64_t> rankToShow(const RowFilter& filter);
// What the summary and the report open with. A filter is that of a row of `findings`.
Statements statementsOf(std::span<const Finding> findings);

} // namespace traceloom
