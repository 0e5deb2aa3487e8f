#include "app/cli/commands.h"
#include "app/cli/help.h"
#include "app/cli/open_job.h"
#include "app/cli/terminal.h"
#include "core/analysis/engine/table_writer.h"
#include "core/analysis/registry.h"
#include "core/explorer/loading/remote_view.h"
#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

std::vector<const Analysis*> analysesNamed(const QString& names)
{
    std::vector<const Analysis*> wanted;
    for (const QString& name : names.split(',')) {
        const Analysis* analysis = findAnalysis(name.trimmed().toStdString());
        if (analysis == nullptr) {
            const QString hint = suggestionFor(name.trimmed(), tableNames());
            throw WrongCall(QString("There is no table “%1”.%2")
                                .arg(name, hint.isEmpty() ? " The tables are " + tableNames().join(", ") + "." : hint));
        }
        if (std::ranges::count(wanted, analysis) == 0)
            wanted.push_back(analysis);
    }
    return wanted;
}

std::string formatTables(const std::vector<Table>& tables, TableFormat format)
{
    if (format == TableFormat::Json)
        return tablesAsJson(tables);
    std::string out;
    for (const Table& table : tables) {
        if (tables.size() > 1)
            out += (out.empty() ? "# " : "\n# ") + table.name + "\n";
        out += format == TableFormat::Csv ? tableAsCsv(table) : tableAsText(table, outputWidth());
    }
    return out;
}

} // namespace

void runReport(const Arguments& arguments)
{
    if (arguments.has("list")) {
        printResult(tableList());
        return;
    }
    const auto format = tableFormatOption(arguments);
    if (arguments.positional().isEmpty())
        throw WrongCall("Name a table and a path, as in “traceloom report overview traces/”.");
    const std::vector<const Analysis*> wanted = analysesNamed(arguments.positional().front());

    if (const Paths first = toPaths({arguments.positional().value(1)});
        !arguments.has("against") && !isSavedView(first.front()) && !remoteViewAmong(first)) {
        if (const auto lone = std::ranges::find(wanted, true, &Analysis::comparesRuns);
            lone != wanted.end() && wanted.size() == 1)
            throw WrongCall(
                QString("%1 compares two runs. Name the second with --against PATH.").arg((*lone)->name.c_str()));
    }
    const OpenJob opened(arguments, arguments.positional().mid(1), OpenJob::Purpose::Tables);
    if (std::ranges::none_of(wanted, &Analysis::comparesRuns))
        opened.warnOfUnusedComparison(wanted.size() == 1 ? toQt(wanted.front()->name) : "Each of these tables");
    const bool hasRanks = !opened.job->isEmpty();
    // The diagnostics are the one table that is worth most when nothing could be read.
    if (hasRanks || std::ranges::count(wanted, findAnalysis("diagnostics")) > 0) {
        std::vector<Table> tables;
        opened.compute(
            [&] { tables = runAnalyses(wanted, *opened.job, opened.scope, opened.execution, opened.parameters); });
        printResult(formatTables(tables, format));
        for (std::size_t i = 0; hasRanks && i < tables.size(); ++i) {
            printDiagnostics(tables[i].notes);
            if (tables[i].rows.empty() && format == TableFormat::Text && !lacksRanks(tables[i]))
                printProblem("note", tables[i].name + ": " + withAdvice(wanted[i]->whenEmpty, *opened.job));
        }
    }
    if (!hasRanks)
        throw Failure("Nothing could be read.");
}

} // namespace traceloom
