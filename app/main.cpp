#include "app/cli/arguments.h"
#include "app/cli/commands.h"
#include "app/cli/help.h"
#include "app/cli/terminal.h"
#include "app/settings/data_folder.h"
#include "core/base/system.h"
#include "generated/build_info.h"

#include <QCoreApplication>

namespace traceloom {
namespace {

int dispatch(const QStringList& words, char* programName)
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
        return runWindow(words, programName);
    return 0;
}

} // namespace
} // namespace traceloom

int main(int argc, char** argv)
{
    using namespace traceloom;
    prepareConsole();
    useBundledData();

    QCoreApplication::setOrganizationName("traceloom");
    QCoreApplication::setApplicationName("traceloom");
    QCoreApplication::setApplicationVersion(programVersion);
    QStringList words;
    for (int i = 1; i < argc; ++i)
        words << QString::fromLocal8Bit(argv[i]);
    try {
        return dispatch(words, argv[0]);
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
