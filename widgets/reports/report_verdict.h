#pragma once

#include "core/analysis/engine/chart.h"
#include "widgets/reports/html_report.h"

namespace traceloom {

// What a report opens with: the largest finding in words, who and where it is, what fixing it saves, and its picture.
std::vector<ReportPiece> verdictPieces(const Statement& finding, const ReportRequest& request,
                                       const Execution& execution);

constexpr std::size_t ranksOnReportTimeline = 16;

// The scope with no more than `most` of its ranks, and `wanted` among them.
Scope withFewRanks(Scope scope, const Job& job, std::size_t most, std::span<const std::optional<std::int64_t>> wanted);

} // namespace traceloom
