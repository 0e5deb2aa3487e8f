#include "app/cli/arguments.h"
#include "app/cli/commands.h"
#include "app/cli/completion.h"
#include "app/cli/help.h"
#include "app/cli/terminal.h"
#include "app/remote/ssh_transport.h"
#include "app/settings/data_folder.h"
#include "core/base/system.h"
#include "generated/build_info.h"

#include <QCoreApplication>
#include <QFile>

namespace traceloom {
namespace {

Arguments argumentsOf(const CommandSpec& command, const QStringList& words)
{
    try {
        return {words.mid(command.name.isEmpty() ? 0 : 1), command};
    } catch (const WrongCall&) {
        // The options are not the fault if they were meant for a command.
        if (const QString hint = suggestionFor(words.value(0), commandNames());
            command.name.isEmpty() && !hint.isEmpty() && !words.front().startsWith('-') &&
            !QFile::exists(words.front()))
            throw WrongCall(QString("There is no command “%1”.%2").arg(words.front(), hint));
        for (const QString& word : command.name.isEmpty() && words.front().startsWith('-') ? words : QStringList()) {
            if (commandNames().contains(word))
                throw WrongCall(QString("The command “%1” must come before its options.").arg(word));
        }
        throw;
    }
}

int run(const CommandSpec& command, const Arguments& arguments, char* programName)
{
    setQuiet(arguments.has("quiet"));
    if ((arguments.positional() + arguments.values("file") + arguments.values("against") + arguments.values("baseline"))
                .count("-") > 1 &&
        !QFile::exists("-"))
        throw WrongCall("Standard input can be read only once, and “-” is given twice.");
    if (command.name == "report")
        runReport(arguments);
    else if (command.name == "sql")
        runSql(arguments);
    else if (command.name == "stacks")
        runStacks(arguments);
    else if (command.name == "index")
        runIndex(arguments);
    else if (command.name == "export" && arguments.positional().value(0) == "trace")
        runTraceExport(arguments);
    else if (command.name == "export")
        runExport(arguments, programName);
    else
        return command.name == "check" ? runCheck(arguments) : runWindow(arguments, programName);
    return 0;
}

int dispatch(const QStringList& words, char* programName)
{
    if (words == QStringList(serveOption))
        runServer();
    if (words.size() == 1 && qEnvironmentVariableIsSet(askpassVariable))
        return runAskpass(words.front(), programName);
    // Alone, these two words opened a folder of that name before they were commands.
    const bool isFolder =
        (words == QStringList("sql") || words == QStringList("check")) && QFile::exists(words.front());
    const CommandSpec& command = commandNamed(isFolder ? QString() : words.value(0));
    const QStringList options = words.mid(0, words.indexOf("--"));
    if (words.value(0) == "--complete")
        printResult(completionsOf(words.mid(1)));
    else if (options.contains("--help") || options.contains("-h"))
        printResult(helpText(command));
    else if (options.contains("--version"))
        printResult(QString("traceloom %1\n").arg(programVersion).toStdString());
    else
        return run(command, argumentsOf(command, words), programName);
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
    } catch (const QueryRefused&) {
        return 2;
    } catch (const std::bad_alloc&) {
        printProblem("error", "There is not enough memory.");
    } catch (const std::exception& failure) {
        printProblem("error", failure.what());
    }
    return 1;
}
