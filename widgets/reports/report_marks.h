#pragma once

#include "widgets/reports/html_report.h"

namespace traceloom {

// The marks of a report as a numbered list, and a timeline that shows them with the slices that were marked.
std::vector<ReportPiece> markPieces(const ReportRequest& request, std::optional<std::int64_t> straggler);

} // namespace traceloom
