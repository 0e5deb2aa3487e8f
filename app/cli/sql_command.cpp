#include "app/cli/commands.h"
#include "app/cli/help.h"
#include "app/cli/open_job.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/explorer/loading/remote_view.h"
#include "core/explorer/sql/query.h"
#include "core/storage/files/whole_file.h"

#include <QTextStream>

#include "widgets/support/qt_text.h"
#include <QFile>

namespace traceloom {
namespace {

std::string queryInFile(const QString& path)
{
    try {
        const QByteArray bytes = QByteArray::fromStdString(readWholeFile(inputPaths({path}).front()));
        return QTextStream(bytes).readAll().toStdString();
    } catch (const BadFile& bad) {
        throw Failure(path + ": Could not be read: " + bad.what() + ".");
    }
}

// Its line of the query, and under that a mark at the place.
void printPlace(std::string_view sql, std::size_t byte)
{
    constexpr std::size_t reach = 60;
    const auto shown = [](std::string_view text) {
        std::string spaced(text);
        std::ranges::replace(spaced, '\t', ' ');
        return printable(spaced);
    };
    const std::string_view before = sql.substr(0, byte);
    const std::size_t start = std::max(before.rfind('\n') + 1, byte - std::min(byte, reach));
    const std::string head = std::to_string(std::ranges::count(before, '\n') + 1) + " | " + shown(before.substr(start));
    const std::string_view rest = sql.substr(byte, std::min(sql.find_first_of("\r\n", byte) - byte, reach));
    std::fputs(("  " + head + shown(rest) + "\n  " + std::string(characterCount(head), ' ') + "^\n").c_str(), stderr);
}

void answer(const std::string& sql, const Arguments& arguments, const QStringList& paths)
{
    const TableFormat format = tableFormatOption(arguments);
    // A saved view's settings may name a table's columns.
    if (paths.size() != 1 || !(isSavedView(inputPaths(paths).front()) || remoteViewAmong(inputPaths(paths)))) {
        JobRequest request;
        applyLoadOptions(arguments, request);
        checkQuery(sql, request.parameters);
    }
    const OpenJob opened(arguments, paths, OpenJob::Purpose::Tables);
    if (opened.job->isEmpty())
        throw Failure("Nothing could be read.");
    std::shared_ptr<const QueryResult> result;
    opened.compute([&] { result = runQuery(sql, {opened.job, opened.scope, opened.parameters}, opened.execution); });
    writeTable(*result, format, printResult, {}, outputWidth());
    printDiagnostics(result->notes);
    opened.warnOfRanksLeftOut();
    if (!result->usesComparison)
        opened.warnOfUnusedComparison("This query");
}

} // namespace

void runSql(const Arguments& arguments)
{
    if (arguments.has("list")) {
        printResult(sqlTableList());
        return;
    }
    QStringList paths = arguments.positional();
    const std::optional<QString> file = arguments.value("file");
    if (paths.size() < (file ? 1 : 2))
        throw WrongCall("Give a query and a path, as in “traceloom sql \"SELECT COUNT(*) FROM slice\" traces/”.");
    const std::string sql = file ? queryInFile(*file) : paths.takeFirst().toStdString();
    try {
        answer(sql, arguments, paths);
    } catch (const WrongQuery& wrong) {
        printProblem("error", wrong.what());
        if (wrong.byte)
            printPlace(sql, *wrong.byte);
        if (!file && QFile::exists(toQt(sql)))
            printProblem("note", "The query comes before the paths. For one in a file, use -f FILE.");
        throw QueryRefused();
    }
}

} // namespace traceloom
