#include "app/cli/program.h"

#include "app/build_info.h"
#include "app/cli/commands.h"
#include "app/cli/help.h"
#include "app/cli/job_request.h"
#include "app/cli/terminal.h"
#include "app/window/main_window.h"
#include "core/import/discovery.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/icons.h"

#include <QApplication>

namespace traceloom {
namespace {

bool lacksDisplay()
{
#if defined(Q_OS_UNIX) && !defined(Q_OS_MACOS)
    return qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
           qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
#else
    return false;
#endif
}

void runWindow(const QStringList& words, char* programName)
{
    const Arguments arguments(words, {"rules", "memory"}, {"sample"});
    const WorkRules rules = rulesOption(arguments);
    const std::uint64_t memory = memoryOption(arguments);
    for (const QString& path : arguments.positional()) {
        if (!isPresent(toPaths({path}).front()))
            throw Failure(path +
                          ": No such file or folder. The commands are “report”, “export”, “stacks” and “index”.");
    }
    if (lacksDisplay())
        throw Failure(
            "There is no display for the window. “traceloom report” and “traceloom export” need none; see --help.");
    int count = 1;
    const QApplication application(count, &programName);
    QApplication::setDesktopFileName("traceloom");
    {
        MainWindow window;
        QApplication::setWindowIcon(themedIcon("traceloom"));
        window.rules().setFromCommandLine(rules);
        window.setMemory(memory);
        window.show();
        if (!arguments.positional().isEmpty())
            window.open(arguments.positional());
        else if (arguments.has("sample"))
            window.openSample();
        QApplication::exec();
    }
    waitForBackgroundWork();
}

void dispatch(const QStringList& words, char* programName)
{
    const QString command = words.value(0);
    const QStringList options = words.mid(0, words.indexOf("--"));
    if (options.contains("--help") || options.contains("-h"))
        printResult(helpText(command));
    else if (options.contains("--version"))
        printResult(QString("traceloom %1\n").arg(programVersion).toStdString());
    else if (command == "report")
        runReport(words.mid(1));
    else if (command == "stacks")
        runStacks(words.mid(1));
    else if (command == "index")
        runIndex(words.mid(1));
    else if (command == "export")
        runExport(words.mid(1), programName);
    else
        runWindow(words, programName);
}

} // namespace

int runProgram(int argc, char** argv)
{
    QCoreApplication::setOrganizationName("traceloom");
    QCoreApplication::setApplicationName("traceloom");
    QCoreApplication::setApplicationVersion(programVersion);
    QStringList words;
    for (int i = 1; i < argc; ++i)
        words << QString::fromLocal8Bit(argv[i]);
    try {
        dispatch(words, argv[0]);
        return 0;
    } catch (const WrongCall& wrong) {
        printProblem("error", wrong.what());
        printProblem("note", "“traceloom --help” shows how to call it.");
        return 2;
    } catch (const std::bad_alloc&) {
        printProblem("error", "There is not enough memory.");
    } catch (const std::exception& failure) {
        printProblem("error", failure.what());
    }
    return 1;
}

} // namespace traceloom
