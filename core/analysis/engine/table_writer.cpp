#include "core/analysis/engine/table_writer.h"

#include "core/base/format.h"
#include "core/base/text.h"

#include <cmath>

namespace traceloom {
namespace {

std::string csvText(std::string_view raw, char separator)
{
    std::string text = printable(raw);
    const std::string_view content = trimmed(text);
    if (!content.empty() && std::string_view("=+-@").find(content.front()) != std::string_view::npos)
        text.insert(0, 1, '\'');
    // Spreadsheets in many locales split at semicolons, whatever the separator.
    if (text.find_first_of(std::string{separator, '"', ';'}) == std::string::npos)
        return text;
    std::string quoted = "\"";
    for (const char c : text)
        quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

template <class Write>
std::string joinCells(std::size_t count, std::string_view separator, Write write)
{
    std::string line;
    for (std::size_t i = 0; i < count; ++i)
        line.append(i == 0 ? std::string_view() : separator).append(write(i));
    return line;
}

std::string csvRows(const Table& table, char separator)
{
    std::string out;
    for (const Row& row : table.rows) {
        out += joinCells(table.columns.size(), {&separator, 1}, [&](std::size_t i) {
            const auto* text = std::get_if<std::string>(&row[i]);
            return text != nullptr ? csvText(*text, separator) : exactNumber(row[i], table.columns[i].unit);
        });
        out += '\n';
    }
    return out;
}

constexpr std::string_view jsonOpening = "{\"tables\": {";
constexpr std::string_view jsonEnding = "\n}}\n";

// Up to its first row.
std::string jsonHead(const Table& table)
{
    return "\n  " + jsonString(table.name) + ": {\"columns\": [" +
           joinCells(table.columns.size(), ", ", [&](std::size_t i) { return jsonString(table.columns[i].name); }) +
           "], \"rows\": [";
}

std::string jsonRows(const Table& table)
{
    return joinCells(table.rows.size(), ",", [&](std::size_t row) {
        const auto cellAsJson = [&](std::size_t i) {
            const Cell& cell = table.rows[row][i];
            if (const auto* text = std::get_if<std::string>(&cell))
                return jsonString(*text);
            const std::string number = exactNumber(cell, table.columns[i].unit);
            return number.empty() ? std::string("null") : number;
        };
        return "\n    [" + joinCells(table.columns.size(), ", ", cellAsJson) + "]";
    });
}

} // namespace

std::string exactNumber(const Cell& cell, Unit unit)
{
    if (unit == Unit::Flag)
        return numberIn(cell) != 0 ? "true" : "false";
    if (unit == Unit::TimeInMillis)
        return exactNumber(numberIn(cell) / 1000, Unit::Time);
    if (const auto* whole = std::get_if<std::int64_t>(&cell))
        return formatScaled(*whole, isTime(unit) ? 3 : 0);
    const auto* real = std::get_if<double>(&cell);
    if (real == nullptr || !std::isfinite(*real))
        return {};
    if (unit == Unit::Plain)
        return formatSignificant(*real);
    std::string text = formatFixed(isTime(unit) ? *real / 1000 : *real, 6);
    text.erase(text.find_last_not_of('0') + 1);
    return text.back() == '.' ? text.substr(0, text.size() - 1) : text;
}

std::string tableAsCsv(const Table& table, char separator)
{
    const auto nameAt = [&](std::size_t i) { return csvText(table.columns[i].name, separator); };
    return joinCells(table.columns.size(), {&separator, 1}, nameAt) + '\n' + csvRows(table, separator);
}

std::string tablesAsJson(std::span<const Table> tables)
{
    const auto tableAt = [&](std::size_t i) { return jsonHead(tables[i]) + jsonRows(tables[i]) + "]}"; };
    return std::string(jsonOpening).append(joinCells(tables.size(), ",", tableAt)).append(jsonEnding);
}

std::string pageAs(TableFormat format, const Table& page, bool isFirst, bool isLast, std::optional<std::size_t> width)
{
    if (format == TableFormat::Text)
        return (isFirst ? "" : "\n") + tableAsText(page, width);
    if (format == TableFormat::Csv)
        return isFirst ? tableAsCsv(page) : csvRows(page, ',');
    return (isFirst ? std::string(jsonOpening) + jsonHead(page) : ",") + jsonRows(page) +
           (isLast ? "]}" + std::string(jsonEnding) : "");
}

} // namespace traceloom
