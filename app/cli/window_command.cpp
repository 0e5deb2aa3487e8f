#include "app/cli/commands.h"
#include "app/cli/job_options.h"
#include "app/cli/remote_options.h"
#include "app/cli/terminal.h"
#include "app/window/main_window.h"
#include "core/base/remote_path.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/explorer/loading/discovery.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/icons.h"

#include <QApplication>
#include <QFileOpenEvent>

#include <cstdlib>

namespace traceloom {
namespace {

void printLackOfDisplay(std::string_view problem)
{
    printProblem("error", problem);
    std::fputs("These commands need no display:\n"
               "  traceloom report findings PATH             prints what costs most\n"
               "  traceloom export report PATH -o job.html   writes a page for a browser\n"
               "  traceloom index PATH -o job.index          writes a small folder to open elsewhere\n",
               stderr);
}

// Qt aborts if the display that is named does not answer, with a message about its plugins.
class DisplayGuard {
public:
    DisplayGuard() : m_previous(qInstallMessageHandler(handle)) {}
    DisplayGuard(const DisplayGuard&) = delete;
    DisplayGuard& operator=(const DisplayGuard&) = delete;
    ~DisplayGuard() { qInstallMessageHandler(m_previous); }

private:
    static void handle(QtMsgType type, const QMessageLogContext&, const QString& message)
    {
        if (qEnvironmentVariableIsSet("QT_DEBUG_PLUGINS"))
            printProblem("note", message.toStdString());
        if (type != QtFatalMsg)
            return;
        printLackOfDisplay("The display for the window could not be opened; QT_DEBUG_PLUGINS=1 shows why.");
        std::_Exit(1);
    }

    QtMessageHandler m_previous;
};

// On macOS a double click arrives as an event, not as an argument.
class FileOpener : public QObject {
public:
    explicit FileOpener(MainWindow& window) : m_window(window) { qApp->installEventFilter(this); }

protected:
    bool eventFilter(QObject*, QEvent* event) override
    {
        if (event->type() == QEvent::FileOpen)
            m_window.open({static_cast<QFileOpenEvent*>(event)->file()});
        return false;
    }

private:
    MainWindow& m_window;
};

} // namespace

int runWindow(const Arguments& arguments, char* programName)
{
    const WorkRules rules = rulesOption(arguments);
    const std::uint64_t memory = memoryOption(arguments);
    const SshOptions ssh = sshOptions(arguments);
    QStringList paths;
    for (const std::filesystem::path& path : inputPaths(arguments.positional())) {
        const bool isHere = isPresent(path);
        paths << toQt(pathText(isHere ? absolutePath(path) : path)); // so that it cannot be taken for HOST:PATH
        if (isHere || RemotePath::parse(path))
            continue;
        const QString hint = suggestionFor(paths.back(), commandNames());
        throw Failure(paths.back() + ": No such file or folder." +
                      (hint.isEmpty() ? " The commands are " + commandNames().join(", ") + "." : hint));
    }
    if (lacksDisplay() && qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        printLackOfDisplay("There is no display for the window.");
        return 1;
    }
    int count = 1;
    std::optional<DisplayGuard> guard(std::in_place);
    const QApplication application(count, &programName);
    guard.reset();
    QApplication::setDesktopFileName("traceloom");
    {
        MainWindow window;
        const FileOpener opener(window);
        QApplication::setWindowIcon(themedIcon("traceloom"));
        window.rules().setFromCommandLine(rules);
        window.setMemory(memory);
        window.setRemoteOptions(ssh, arguments.values("allow-host"));
        window.showOnScreen();
        if (!paths.isEmpty())
            window.open(paths);
        else if (arguments.has("sample"))
            window.openSample();
        QApplication::exec();
    }
    waitForBackgroundWork();
    return 0;
}

} // namespace traceloom
