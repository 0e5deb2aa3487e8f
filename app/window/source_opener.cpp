#include "app/window/source_opener.h"

#include "app/dialogs/questions.h"
#include "app/workspace/workspace.h"
#include "core/base/text.h"
#include "core/explorer/source_code.h"
#include "widgets/controls/output_file.h"
#include "widgets/selection/source_menu.h"
#include "widgets/support/qt_text.h"

#include "core/producers/advice.h"
#include <QProcess>

namespace traceloom {
namespace {

// The command is split before the file's name goes in, and no shell sees it.
void startEditor(const QString& command, const SourceExcerpt& source)
{
    QStringList words = QProcess::splitCommand(command.contains("{file}") ? command : command + " {file}");
    for (QString& word : words)
        word.replace("{line}", QString::number(source.line)).replace("{file}", toQt(pathText(source.file)));
    if (!QProcess::startDetached(words.front(), words.mid(1)))
        throw std::runtime_error(
            QObject::tr("The editor “%1” could not be started. Choose another under File > Source Code.")
                .arg(words.front())
                .toStdString());
}

} // namespace

SourceOpener::SourceOpener(Selection& selection, Workspace& workspace)
    : QObject(&workspace), m_selection(selection), m_workspace(workspace)
{
    selection.setSourceFolders(toPaths(m_settings.folders));
    connect(&selection, &Selection::sourceRequested, this, &SourceOpener::open);
    connect(&selection, &Selection::sourceFoldersWanted, this, [this] { askForSettings(); });
    connect(&m_job, &LatestJob::failed, this,
            [this](const QString& problem) { showProblem(m_workspace.window(), problem); });
}

void SourceOpener::askForSettings(const std::function<void()>& then)
{
    askForSources(m_workspace.window(), m_settings, [this, then](const SourceSettings& chosen) {
        m_settings = chosen;
        runInBackground([chosen] { Settings::setSources(chosen); });
        m_selection.setSourceFolders(toPaths(chosen.folders));
        if (then && !chosen.folders.isEmpty())
            then();
    });
}

void SourceOpener::open(const std::string& frame, SourceViewer viewer)
{
    if (m_settings.folders.isEmpty() || (viewer == SourceViewer::Editor && m_settings.editor.isEmpty())) {
        askForSettings([this, frame, viewer] { open(frame, viewer); });
        return;
    }
    const auto find = [frame, viewer, job = m_selection.job(), current = m_selection.current(),
                       folders = m_selection.sourceFolders(), editor = m_settings.editor](const Execution&) {
        std::string found =
            frame.empty() && current ? sourceFrameOf(*job->findRank(current->rank)->data, current->slice) : frame;
        const std::optional<CodeLine> code = codeLineOf(found);
        if (!code && frame.empty() && current)
            throw std::runtime_error("No Python line is recorded for this slice. " +
                                     std::string(adviceOn(Recording::PythonFrames, *job)));
        if (!code)
            throw std::runtime_error("Select a slice, or a Python frame of the flame graph, first.");
        if (viewer == SourceViewer::Editor) {
            const SourceExcerpt source = findSource(*code, folders, 0);
            if (source.file.empty())
                throw std::runtime_error(source.problem + " Add its folder under File > Source Code.");
            startEditor(editor, source);
        }
        return found;
    };
    m_job.start(find, [this, viewer](const std::string& found) {
        if (viewer == SourceViewer::Details)
            m_workspace.showSource(found);
    });
}

} // namespace traceloom
