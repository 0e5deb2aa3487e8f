#pragma once

#include "core/base/paths.h"
#include "core/layout/timeline_state.h"
#include "widgets/figures/figure.h"

#include <QByteArray>

namespace traceloom {

struct ReportRequest {
    Inputs inputs;
    TimelineState timeline; // for its marks, and the picture that they were made in
    Paths sourceFolders;    // with them, the report quotes the code of its first finding
    QString title;          // by default the job's
};

// A page that holds all its pictures and loads nothing, in pieces: only the GUI thread can draw them.
using ReportPiece = std::variant<QString, Figure>;

std::vector<ReportPiece> composeReport(const ReportRequest& request, const Theme& theme, const Execution& execution);
QByteArray renderPiece(const ReportPiece& piece, const Theme& theme);

} // namespace traceloom
