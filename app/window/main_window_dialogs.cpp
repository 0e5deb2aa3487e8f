#include "app/window/main_window.h"

#include "app/dialogs/questions.h"
#include "app/dialogs/remote_dialog.h"
#include "app/window/status_area.h"
#include "app/workspace/workspace.h"
#include "core/base/remote_path.h"
#include "core/explorer/extract/extract.h"
#include "core/storage/rules/rules_file.h"
#include "widgets/controls/output_file.h"
#include "widgets/figures/export_dialog.h"
#include "widgets/reports/report_writer.h"
#include "widgets/support/qt_text.h"

#include <QFileDialog>

// MainWindow's commands that ask for a file or a folder.

namespace traceloom {

QString MainWindow::startFolder() const
{
    for (const QStringList& paths : m_settings.recentJobs()) {
        if (!RemotePath::parse(toPaths(paths).front()))
            return QFileInfo(paths.front()).path();
    }
    return {};
}

void MainWindow::askForRemote(bool toCompare)
{
    QStringList recent;
    for (const QStringList& paths : m_settings.recentJobs())
        recent << paths.front();
    auto* dialog = new RemoteDialog(m_hosts, recent, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &RemoteDialog::chosen, this,
            [this, toCompare](const QStringList& paths, const std::shared_ptr<Connection>& connection) {
                m_heldConnections.push_back(connection);
                toCompare ? compareWith(paths) : open(paths);
            });
    connect(dialog, &QDialog::rejected, this, &MainWindow::letGoOfConnections);
    dialog->open();
}

void MainWindow::askForFolder()
{
    if (const QString folder = QFileDialog::getExistingDirectory(this, tr("Open Folder"), startFolder());
        !folder.isEmpty())
        open({folder});
}

void MainWindow::askForFiles()
{
    const QStringList files = QFileDialog::getOpenFileNames(
        this, tr("Open Files"), startFolder(),
        tr("Traces and saved views (*.json *.pfw *.pftrace *.perfetto-trace *.pb *.sqlite *.otf2 *.pickle *.folded "
           "*.txt *.gz "
           "*.zst *.xz *.bz2 *.lz4 *.zip *.tar *.tgz *.txz *.traceloom *.traceloom-index);;All files (*)"));
    if (!files.isEmpty())
        open(files);
}

void MainWindow::askToSaveView()
{
    QFileDialog dialog(this, tr("Save View"),
                       QDir(startFolder()).filePath(toQt(m_selection.job()->title) + ".traceloom"),
                       tr("Saved views (*.traceloom)"));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("traceloom");
    if (dialog.exec() == QDialog::Accepted)
        saveView(dialog.selectedFiles().front());
}

void MainWindow::askToCompare(bool isFolder)
{
    QStringList paths =
        isFolder ? QStringList(QFileDialog::getExistingDirectory(this, tr("Compare With a Folder"), startFolder()))
                 : QFileDialog::getOpenFileNames(this, tr("Compare With Files"), startFolder());
    paths.removeAll(QString());
    if (!paths.isEmpty())
        compareWith(paths);
}

void MainWindow::askForRun()
{
    if (m_selection.job()->runs.empty() || m_selection.job()->runs.front().paths.empty())
        return;
    askWhichRun(this, m_selection.job()->runs, [this](const Paths& run, const Paths& compared) {
        m_pathCheck.cancel();
        startLoading(run, run, std::nullopt);
        if (!compared.empty())
            m_driver.ask(&Explorer::compareWith, compared);
    });
}

void MainWindow::askToWriteReport()
{
    if (m_selection.job()->isEmpty())
        return;
    // A click on a finding or a mark on a range narrows the scope, and a saving in one step is not the job's.
    QStringList kinds{tr("A web page on the whole job (*.html)")};
    if (m_selection.scope() != Scope() || m_selection.highlight())
        kinds << tr("A web page on the selection: %1 (*.html)")
                     .arg(toQt(describe(m_selection.scope(), *m_selection.job())));
    QFileDialog dialog(this, tr("Export Report"),
                       QDir(startFolder()).filePath(toQt(m_selection.job()->title) + ".html"));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters(kinds);
    dialog.setDefaultSuffix("html");
    if (dialog.exec() != QDialog::Accepted)
        return;
    Inputs inputs = m_selection.inputs();
    if (kinds.indexOf(dialog.selectedNameFilter()) < 1) {
        inputs.scope = {};
        inputs.highlight.reset();
    }
    writeReportInBackground(this, dialog.selectedFiles().front(),
                            {inputs, m_workspace->captureView().timeline, m_selection.sourceFolders()});
}

void MainWindow::askToWriteExtract()
{
    const QStringList endings{".json.gz", "", ".sqlite"};
    const QStringList kinds{tr("One Chrome JSON file, for Perfetto (*.json.gz)"),
                            tr("A folder with a PyTorch trace for each rank (*)"), tr("An SQLite database (*.sqlite)")};
    const Job& job = *m_selection.job();
    QFileDialog dialog(this, tr("Export Trace: %1").arg(toQt(describe(m_selection.scope(), job))),
                       QDir(startFolder()).filePath(toQt(job.title).section('.', 0, 0) + "-extract"));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters(kinds);
    dialog.setDefaultSuffix(endings.front());
    connect(&dialog, &QFileDialog::filterSelected, &dialog,
            [&](const QString& kind) { dialog.setDefaultSuffix(endings.value(kinds.indexOf(kind))); });
    if (job.ranks.empty() || dialog.exec() != QDialog::Accepted)
        return;
    const QString path = dialog.selectedFiles().front();
    const QString ending = endings.value(kinds.indexOf(dialog.selectedNameFilter()));
    writeExtractTo(ending.isEmpty() ? path + '/' : extractKindOf(toPaths({path}).front()) ? path : path + ending);
}

void MainWindow::writeExtractTo(const QString& path)
{
    const auto write = [path, inputs = m_selection.inputs()](const Execution& execution) {
        const std::filesystem::path output = toPaths({path}).front();
        const ExtractOutcome outcome = writeExtract(output, extractKindOf(output).value_or(ExtractKind::Folder),
                                                    {inputs.job, inputs.scope, inputs.parameters}, execution);
        QString text = tr("Wrote %1 of %2.")
                           .arg(toQt(counted(outcome.sliceCount, "slice")), toQt(counted(outcome.rankCount, "rank")));
        for (const Diagnostic& note : outcome.notes)
            text += ' ' + printableText(note.message);
        return text;
    };
    doWithProgress(this, tr("Writing the trace…"), write,
                   [this](const QString& text) { m_status->showMessage(text, 15'000); });
}

void MainWindow::askToExport()
{
    auto* dialog = new ExportDialog(m_workspace->exportableViews(), m_workspace->activeView(),
                                    m_workspace->activeViewWidth(), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->open();
}

void MainWindow::askToSaveRules()
{
    const QString path = QFileDialog::getSaveFileName(this, tr("Save Rules"), "rules.json", tr("Rules (*.json)"));
    if (!path.isEmpty())
        writeInBackground(this, path, [json = encodeRules(m_rules.all())] { return QByteArray::fromStdString(json); });
}

} // namespace traceloom
