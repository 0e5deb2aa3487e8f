#include "app/window/status_area.h"

#include "core/explorer/remote/job_hosts.h"
#include "core/explorer/residency.h"
#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/icons.h"

#include <QProgressBar>

namespace traceloom {

StatusArea::StatusArea()
    : m_summary(plainLabel({}, true)), m_reading(plainLabel()), m_bytes(plainLabel()), m_progress(new QProgressBar),
      m_cancel(textButton(tr("Cancel"), tr("Stop loading, and keep the ranks that are complete"))),
      m_badge(textButton(tr("Diagnostics"), tr("Show the diagnostics"))), m_offline(plainLabel()),
      m_reconnect(textButton(tr("Connect Again"), tr("Log in again, and keep the view")))
{
    setSizeGripEnabled(false);
    m_summary->setIndent(8);
    m_progress->setAccessibleName(tr("Loading"));
    m_progress->setRange(0, 1000);
    m_progress->setTextVisible(false);
    m_progress->setFixedWidth(200);
    m_badge->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    setMinimumHeight(m_cancel->sizeHint().height() + 6);
    addWidget(m_summary, 1);
    for (QWidget* control :
         std::initializer_list<QWidget*>{m_reading, m_offline, m_reconnect, m_bytes, m_progress, m_cancel, m_badge})
        addPermanentWidget(control);
    connect(m_cancel, &QToolButton::clicked, this, &StatusArea::cancelRequested);
    connect(m_badge, &QToolButton::clicked, this, &StatusArea::diagnosticsRequested);
    m_offline->setAccessibleName(tr("Connection"));
    m_offline->setMinimumWidth(1); // or its text would widen the window
    m_reconnect->setIcon(themedIcon("warning"));
    m_reconnect->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    connect(m_reconnect, &QToolButton::clicked, this, &StatusArea::reconnectionRequested);
    m_connectionPoll.callOnTimeout(this, &StatusArea::showConnection);
    setJob(std::make_shared<const Job>());
    setProgress({});
}

void StatusArea::setProgress(const Progress& progress)
{
    for (QWidget* control : std::initializer_list<QWidget*>{m_bytes, m_progress, m_cancel})
        control->setVisible(progress.isLoading);
    m_reading->setText(progress.ranksToRead.empty() ? QString()
                                                    : tr("Reading %1…").arg(toQt(ranksText(progress.ranksToRead))));
    const auto read = double(progress.load.bytesRead);
    const auto all = double(progress.load.bytesInAll);
    const LoadStage stage = progress.load.stage;
    m_bytes->setText(stage == LoadStage::Connecting  ? tr("Connecting…")
                     : stage == LoadStage::Launching ? tr("Waiting for the launcher…")
                     : all > 0 ? tr("Loading %1 of %2").arg(toQt(formatBytes(read)), toQt(formatBytes(all)))
                               : tr("Looking for traces…"));
    if (std::exchange(m_isLoading, progress.isLoading) != progress.isLoading)
        showConnection();
    m_progress->setValue(all > 0 ? int(1000 * read / all) : 0);
}

void StatusArea::showConnection()
{
    const QString problem = m_isLoading ? QString() : printableText(connectionProblemOf(*m_job));
    m_offline->setText(fontMetrics().elidedText(problem, Qt::ElideRight, width() / 2));
    m_offline->setToolTip("<p>" + problem.toHtmlEscaped() + "</p>");
    m_offline->setVisible(!problem.isEmpty());
    m_reconnect->setVisible(!problem.isEmpty());
}

void StatusArea::setJob(const JobPtr& shown)
{
    m_job = shown;
    const Job& job = *shown;
    connectionsOf(job).empty() ? m_connectionPoll.stop() : m_connectionPoll.start(250);
    showConnection();
    const std::string host = job.remote ? " · on " + job.remote->host() : "";
    const std::string inMemory = inMemoryText(job);
    const std::string summary =
        counted(std::ssize(job.ranks), "rank") + " · " +
        counted(job.sliceCount(), job.hasTimeAxis() ? "slice" : "frame") +
        (job.hasTimeAxis() ? " · " + formatDuration(double(job.extent.length())) : " · folded stacks") +
        (job.isSimulated() ? " · simulated" : "") + host + (inMemory.empty() ? "" : " · " + inMemory);
    m_summary->setText(job.ranks.empty() ? QString() : toQt(summary));

    QStringList counts;
    for (const auto& [severity, noun] :
         {std::pair(Severity::Error, "error"), {Severity::Warning, "warning"}, {Severity::Info, "note"}}) {
        if (const auto count = std::ranges::count(job.diagnostics, severity, &Diagnostic::severity); count > 0)
            counts << toQt(counted(count, noun));
    }
    const bool isAllNotes =
        std::ranges::count(job.diagnostics, Severity::Info, &Diagnostic::severity) == std::ssize(job.diagnostics);
    m_badge->setIcon(themedIcon(isAllNotes ? "info" : "warning"));
    m_badge->setText(counts.join(", "));
    m_badge->setVisible(!counts.isEmpty());
}

} // namespace traceloom
