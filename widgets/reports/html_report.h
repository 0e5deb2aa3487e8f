#pragma once

#include "widgets/figures/figure.h"

#include <QByteArray>

class QWidget;

namespace traceloom {

// A page that holds all its pictures and loads nothing, in pieces: only the GUI thread can draw them.
using ReportPiece = std::variant<QString, Figure>;

std::vector<ReportPiece> composeReport(const Inputs& inputs, const Theme& theme, const Execution& execution);
QByteArray renderPiece(const ReportPiece& piece, const Theme& theme);

// Computes and writes it with a progress dialog that can cancel it, and tells the user if that fails.
void writeReportInBackground(QWidget* window, const QString& path, const Inputs& inputs);

} // namespace traceloom
