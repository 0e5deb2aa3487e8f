#include "app/window/status_area.h"

#include "core/explorer/residency.h"
#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/icons.h"

#include <QProgressBar>

namespace traceloom {

StatusArea::StatusArea()
    : m_summary(plainLabel({}, true)), m_reading(plainLabel()), m_bytes(plainLabel()), m_progress(new QProgressBar),
      m_cancel(textButton(tr("Cancel"), tr("Stop loading, and keep the ranks that are complete"))),
      m_badge(textButton(tr("Diagnostics"), tr("Show the diagnostics")))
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
    for (QWidget* control : std::initializer_list<QWidget*>{m_reading, m_bytes, m_progress, m_cancel, m_badge})
        addPermanentWidget(control);
    connect(m_cancel, &QToolButton::clicked, this, &StatusArea::cancelRequested);
    connect(m_badge, &QToolButton::clicked, this, &StatusArea::diagnosticsRequested);
    setProgress({});
    setJob({});
}

void StatusArea::setProgress(const Progress& progress)
{
    for (QWidget* control : std::initializer_list<QWidget*>{m_bytes, m_progress, m_cancel})
        control->setVisible(progress.isLoading);
    m_reading->setText(progress.ranksToRead.empty() ? QString()
                                                    : tr("Reading %1…").arg(toQt(ranksText(progress.ranksToRead))));
    const auto read = double(progress.load.bytesRead);
    const auto all = double(progress.load.bytesInAll);
    m_bytes->setText(all > 0 ? tr("Loading %1 of %2").arg(toQt(formatBytes(read)), toQt(formatBytes(all)))
                             : tr("Looking for traces…"));
    m_progress->setValue(all > 0 ? int(1000 * read / all) : 0);
}

void StatusArea::setJob(const Job& job)
{
    const std::string inMemory = inMemoryText(job);
    const std::string summary =
        counted(std::ssize(job.ranks), "rank") + " · " + counted(job.sliceCount(), "slice") +
        (job.hasTimeAxis() ? " · " + formatDuration(double(job.extent.length())) : " · folded stacks") +
        (job.isSimulated() ? " · simulated" : "") + (inMemory.empty() ? "" : " · " + inMemory);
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
