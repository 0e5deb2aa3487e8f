#include "app/cli/help.h"

#include "app/cli/terminal.h"
#include "core/analysis/registry.h"
#include "core/base/text.h"
#include "core/explorer/sql/schema.h"
#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

using Entries = std::vector<std::pair<std::string, std::string>>; // names, and what each means

constexpr std::size_t widestHelp = 110;
constexpr std::size_t widthOfNames = 26;

constexpr const char* closingWords =
    "PATH is a trace (plain or compressed), a folder that is searched recursively, a zip or tar archive of one, an "
    "index, a saved view, or - for standard input. The exit status is 0 with a result, 1 when nothing could be read or "
    "written, and 2 for a usage error.";

// The first line begins with `head`, and the others are indented.
std::string paragraph(std::string head, std::string_view text, std::size_t indent, std::size_t width)
{
    std::string out;
    if (characterCount(head) > indent) {
        out = head.substr(0, head.find_last_not_of(' ') + 1) + '\n';
        head.clear();
    }
    head.append(indent - characterCount(head), ' ');
    for (const std::string& line : wrapped(text, width - indent))
        out.append(std::exchange(head, std::string(indent, ' '))).append(line) += '\n';
    return out;
}

std::string listOf(const Entries& entries, std::string_view margin, std::optional<std::size_t> width)
{
    std::size_t indent = 0;
    for (const auto& entry : entries)
        indent = std::max(indent, margin.size() + characterCount(entry.first) + 2);
    indent = std::min({indent, margin.size() + widthOfNames, width.value_or(widestHelp) / 3});
    std::string out;
    for (const auto& [name, explanation] : entries) {
        const std::string head = std::string(margin) + name + "  ";
        out += width ? paragraph(head, explanation, indent, *width)
                     : paragraph(head, explanation, std::max(indent, characterCount(head)), std::string::npos);
    }
    return out;
}

std::string callsOf(const QStringList& calls, std::size_t width)
{
    std::string out;
    for (const QString& call : calls) {
        const char* margin = "  ";
        for (const std::string& line : wrapped("traceloom " + call.toStdString(), width - 4))
            out.append(std::exchange(margin, "    ")).append(line) += '\n';
    }
    return out;
}

Entries tableEntries()
{
    Entries entries;
    for (const Analysis& analysis : analyses())
        entries.emplace_back(analysis.name, analysis.explanation);
    return entries;
}

Entries viewEntries()
{
    Entries entries{
        {"report", "One HTML page with the summary, every chart, the tables' first rows and the diagnostics."},
        {"trace", "The slices in scope, as a trace or a database for other tools."},
        {"timeline", "All ranks on one time axis."}};
    for (const Analysis* view : views())
        entries.emplace_back(view->name, view->explanation);
    return entries;
}

Entries columnEntries(const std::vector<SqlTable>& tables)
{
    Entries entries;
    for (const SqlTable& table : tables) {
        std::string columns;
        for (const SqlColumn& column : table.columns) {
            if (column.use != SqlColumn::Use::Argument)
                columns += (columns.empty() ? "" : ", ") + column.name;
        }
        entries.emplace_back(table.name + (table.columns.back().use == SqlColumn::Use::Argument ? "(id)" : ""),
                             columns);
    }
    return entries;
}

Entries settingEntries()
{
    Entries entries;
    for (const Parameter* parameter : allParameters())
        entries.emplace_back(std::string(parameter->key).append("=").append(parameter->standard),
                             parameter->explanation);
    return entries;
}

Entries optionEntries(const CommandSpec& command)
{
    Entries entries;
    for (const OptionSpec& option : command.options) {
        const QString letter = option.letter.isNull() ? QString() : QString('-') + option.letter + ", ";
        entries.emplace_back((letter + "--" + option.name + ' ' + option.value).trimmed().toStdString(),
                             option.explanation.toStdString());
    }
    return entries;
}

QStringList namesOf(const Entries& entries)
{
    QStringList names;
    for (const auto& entry : entries)
        names << toQt(entry.first);
    return names;
}

} // namespace

std::string helpText(const CommandSpec& command)
{
    const std::size_t width = std::min(outputWidth().value_or(80), widestHelp);
    const auto section = [&](const char* title, const Entries& entries) {
        return "\n" + std::string(title) + ":\n" + listOf(entries, "  ", width);
    };
    const bool isWindow = command.name.isEmpty();
    QStringList usages;
    for (const QString& usage : command.usages)
        usages << (command.name + ' ' + usage + " [OPTION...]").trimmed();
    if (isWindow)
        usages << "COMMAND [ARGUMENT...]"
               << "--help | --version";
    std::string text = isWindow ? paragraph({}, "Traceloom explores multi-rank profiler traces.", 0, width) + '\n' : "";
    text += "Usage:\n" + callsOf(usages, width);
    if (isWindow) {
        Entries commands;
        for (const CommandSpec& own : commandSpecs())
            commands.emplace_back(own.name.isEmpty() ? "(none)" : own.name.toStdString(), own.summary.toStdString());
        text += section("Commands", commands);
    }
    if (!command.about.isEmpty())
        text += '\n' + paragraph({}, command.about.toStdString(), 0, width);
    text += "\nExamples:\n" + callsOf(command.examples, width) + section("Options", optionEntries(command));
    if (command.name == "report")
        text += section("Settings", settingEntries()) + section("Tables", tableEntries());
    else if (command.name == "export")
        text += section("Views", viewEntries());
    else if (command.name == "sql")
        text += section("Tables", columnEntries(tablesOfSlices()));
    return text + '\n' + paragraph({}, closingWords, 0, width);
}

std::string tableList()
{
    return listOf(tableEntries(), {}, outputWidth());
}

std::string viewList()
{
    return listOf(viewEntries(), {}, outputWidth());
}

std::string sqlTableList()
{
    return listOf(columnEntries(sqlTables({})), {}, outputWidth());
}

QStringList tableNames()
{
    return namesOf(tableEntries());
}

QStringList viewNames()
{
    return namesOf(viewEntries());
}

} // namespace traceloom
