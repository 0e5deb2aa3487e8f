#include "core/analysis/engine/table_writer.h"

#include "core/base/format.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace traceloom {
namespace {

constexpr std::size_t longestNameInText = 72;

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
    std::string text = formatFixed(isTime(unit) ? *real / 1000 : *real, 6);
    text.erase(text.find_last_not_of('0') + 1);
    return text.back() == '.' ? text.substr(0, text.size() - 1) : text;
}

std::size_t characterCount(std::string_view text)
{
    return std::size_t(std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; }));
}

std::string cutToLength(std::string text, std::size_t characters)
{
    if (characterCount(text) <= characters)
        return text;
    std::size_t bytes = 0;
    for (std::size_t i = 1; i < characters; ++i)
        bytes += utf8Length(std::string_view(text).substr(bytes));
    return text.substr(0, bytes) + "…";
}

std::string textCell(const Cell& cell, Unit unit)
{
    if (const auto* text = std::get_if<std::string>(&cell))
        return unit == Unit::Name ? cutToLength(printable(*text), longestNameInText) : printable(*text);
    if (unit == Unit::TimeInMillis)
        return formatFixed(numberIn(cell) / 1e6, 3);
    if (const auto* real = std::get_if<double>(&cell))
        return isTime(unit) ? formatFixed(*real / 1000, 3) : formatFixed(*real, 2);
    std::string number = exactNumber(cell, unit);
    if (number.empty())
        return "-";
    if (isTime(unit)) {
        number += number.find('.') == std::string::npos ? "." : "";
        number.resize(number.find('.') + 4, '0');
    }
    return number;
}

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

} // namespace

std::string tableAsText(const Table& table)
{
    const std::size_t count = table.columns.size();
    std::vector<std::vector<std::string>> lines(1);
    for (const Column& column : table.columns)
        lines.back().push_back(column.name);
    for (const Row& row : table.rows) {
        lines.emplace_back();
        for (std::size_t i = 0; i < count; ++i)
            lines.back().push_back(textCell(row[i], table.columns[i].unit));
    }
    std::vector<std::size_t> widths(count);
    for (const auto& line : lines) {
        for (std::size_t i = 0; i < count; ++i)
            widths[i] = std::max(widths[i], characterCount(line[i]));
    }
    std::string out;
    for (const auto& line : lines) {
        out += joinCells(count, "  ", [&](std::size_t i) {
            const std::string padding(widths[i] - characterCount(line[i]), ' ');
            return table.columns[i].unit <= Unit::Name ? line[i] + padding : padding + line[i];
        });
        out.erase(out.find_last_not_of(' ') + 1);
        out += '\n';
    }
    return out;
}

std::string tableAsCsv(const Table& table, char separator)
{
    const std::size_t count = table.columns.size();
    const std::string_view between(&separator, 1);
    std::string out =
        joinCells(count, between, [&](std::size_t i) { return csvText(table.columns[i].name, separator); });
    out += '\n';
    for (const Row& row : table.rows) {
        out += joinCells(count, between, [&](std::size_t i) {
            const auto* text = std::get_if<std::string>(&row[i]);
            return text != nullptr ? csvText(*text, separator) : exactNumber(row[i], table.columns[i].unit);
        });
        out += '\n';
    }
    return out;
}

std::string tablesAsJson(std::span<const Table> tables)
{
    const auto tableAsJson = [&](std::size_t index) {
        const Table& table = tables[index];
        const std::size_t count = table.columns.size();
        const auto rowAsJson = [&](std::size_t row) {
            const auto cellAsJson = [&](std::size_t i) {
                const Cell& cell = table.rows[row][i];
                if (const auto* text = std::get_if<std::string>(&cell))
                    return jsonString(*text);
                const std::string number = exactNumber(cell, table.columns[i].unit);
                return number.empty() ? std::string("null") : number;
            };
            return "\n    [" + joinCells(count, ", ", cellAsJson) + "]";
        };
        return "\n  " + jsonString(table.name) + ": {\"columns\": [" +
               joinCells(count, ", ", [&](std::size_t i) { return jsonString(table.columns[i].name); }) +
               "], \"rows\": [" + joinCells(table.rows.size(), ",", rowAsJson) + "]}";
    };
    return "{\"tables\": {" + joinCells(tables.size(), ",", tableAsJson) + "\n}}\n";
}

} // namespace traceloom
