#pragma once

#include "widgets/reports/html_report.h"

class QWidget;

namespace traceloom {

// Computes and writes the report with a progress dialog that can cancel it, and tells the user if that fails.
void writeReportInBackground(QWidget* window, const QString& path, const ReportRequest& request);

} // namespace traceloom
