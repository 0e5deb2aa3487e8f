#include "widgets/reports/report_writer.h"

#include "widgets/controls/output_file.h"
#include "widgets/support/qt_text.h"

#include <QProgressDialog>
#include <QTimer>

namespace traceloom {
namespace {

// One piece at a time, so that the window goes on answering.
void drawPieces(QProgressDialog* dialog, const QString& path, std::vector<ReportPiece> pieces, const Theme& theme)
{
    dialog->setMaximum(int(pieces.size()) + 1);
    auto* timer = new QTimer(dialog);
    timer->callOnTimeout(dialog,
                         [=, &theme, pieces = std::move(pieces), html = QByteArray(), next = std::size_t(0)]() mutable {
                             if (dialog->wasCanceled())
                                 return;
                             html += renderPiece(pieces[next++], theme);
                             dialog->setValue(int(next));
                             if (next < pieces.size())
                                 return;
                             timer->stop();
                             writeInBackground(dialog->parentWidget(), path, [html] { return html; });
                             dialog->deleteLater();
                         });
    timer->start(0);
}

} // namespace

void writeReportInBackground(QWidget* window, const QString& path, const ReportRequest& request)
{
    auto* dialog = new QProgressDialog(QObject::tr("Writing the report…"), QObject::tr("Cancel"), 0, 0, window);
    dialog->setWindowTitle(QObject::tr("Report"));
    dialog->setMinimumDuration(300);
    auto* job = new LatestJob(dialog);
    job->setReach(Coverage::Reach::Files);
    auto* poll = new QTimer(dialog);
    poll->callOnTimeout(dialog, [dialog, job] {
        const std::string reading = job->isRunning() ? job->coverage()->progressText() : "";
        dialog->setLabelText(reading.empty() ? QObject::tr("Writing the report…") : toQt(reading));
    });
    poll->start(300);
    QObject::connect(dialog, &QProgressDialog::canceled, dialog, &QObject::deleteLater);
    QObject::connect(job, &LatestJob::failed, dialog, [dialog, window](const QString& cause) {
        showProblem(window, cause);
        dialog->deleteLater();
    });
    const Theme& theme = currentTheme();
    job->start([request, &theme](const Execution& execution) { return composeReport(request, theme, execution); },
               [dialog, path, &theme](std::vector<ReportPiece> pieces) {
                   drawPieces(dialog, path, std::move(pieces), theme);
               });
}

} // namespace traceloom
