#include "core/analysis/engine/table.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/model/names/labels.h"

#include <cmath>
#include <unordered_set>

namespace traceloom {

std::size_t Table::columnIndex(std::string_view columnName) const
{
    const auto found = std::ranges::find(columns, columnName, &Column::name);
    if (found == columns.end())
        throw std::invalid_argument(name + " has no column " + std::string(columnName));
    return std::size_t(found - columns.begin());
}

bool Table::hasColumn(std::string_view columnName) const
{
    return std::ranges::count(columns, columnName, &Column::name) > 0;
}

void Table::removeColumn(std::string_view columnName)
{
    const auto position = std::ptrdiff_t(columnIndex(columnName));
    columns.erase(columns.begin() + position);
    for (Row& row : rows)
        row.erase(row.begin() + position);
}

Cell idCell(const std::string& text)
{
    const std::optional<std::int64_t> number = parseInteger(text);
    return number ? Cell(*number) : Cell(text);
}

double numberIn(const Cell& cell)
{
    const auto* whole = std::get_if<std::int64_t>(&cell);
    const auto* real = std::get_if<double>(&cell);
    return whole != nullptr ? double(*whole) : real != nullptr ? *real : 0;
}

std::string numberText(double value, Unit unit)
{
    switch (unit) {
    case Unit::Flag: return value != 0 ? "Yes" : "No";
    case Unit::TimeInMillis:
    case Unit::Time: return formatDuration(value);
    case Unit::TimeChange: return (value > 0 ? "+" : value < 0 ? "−" : "") + formatDuration(std::abs(value));
    case Unit::Percent: return formatPercent(value);
    case Unit::PercentChange: return (value > 0 ? "+" : value < 0 ? "−" : "") + formatPercent(std::abs(value));
    case Unit::Ratio: return formatPercent(100 * value);
    case Unit::Bytes: return formatBytes(value);
    case Unit::Bandwidth: return formatBytes(value * 1e9) + "/s";
    case Unit::Count: return formatCount(std::llround(value));
    case Unit::Quantity: return formatQuantity(value);
    case Unit::Plain: return formatSignificant(value, 10);
    case Unit::Samples: return counted(std::llround(std::min(value / 1000, 1e18)), "sample");
    case Unit::SamplesChange:
        return (value > 0 ? "+" : value < 0 ? "−" : "") + numberText(std::abs(value), Unit::Samples);
    case Unit::Text:
    case Unit::Name:
    case Unit::Id: break;
    }
    return formatFixed(value, 0);
}

std::string shownText(const Cell& cell, const Column& column)
{
    if (const auto* text = std::get_if<std::string>(&cell)) {
        const auto label = column.labels.find(*text);
        return label != column.labels.end() ? label->second
                                            : printable(column.shown != nullptr ? column.shown(*text) : *text);
    }
    if (const auto* id = column.unit == Unit::Id ? std::get_if<std::int64_t>(&cell) : nullptr)
        return std::to_string(*id);
    if (const auto* whole = column.unit == Unit::Plain ? std::get_if<std::int64_t>(&cell) : nullptr)
        return formatCount(*whole);
    if (std::holds_alternative<std::monostate>(cell))
        return std::string(column.whenEmpty.empty() ? "–" : column.whenEmpty);
    return numberText(numberIn(cell), column.unit);
}

void labelNames(Table& table)
{
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        Column& column = table.columns[i];
        if (column.unit != Unit::Name || (column.shown == nullptr && column.labels.empty()))
            continue;
        std::unordered_set<std::string_view> seen;
        std::vector<std::string_view> names;
        std::vector<std::string> labels;
        for (const Row& row : table.rows) {
            if (const auto* name = std::get_if<std::string>(&row[i]); name != nullptr && seen.insert(*name).second) {
                names.emplace_back(*name);
                labels.push_back(shownText(row[i], column));
            }
        }
        tellApart(names, labels);
        for (std::size_t name = 0; name < names.size(); ++name)
            column.labels[std::string(names[name])] = std::move(labels[name]);
    }
}

std::string kernelLabel(std::string_view name)
{
    return displayName(name, Role::Work);
}

std::string anyNameLabel(std::string_view name)
{
    const bool isKernel =
        name.starts_with("void ") || name.find_first_of(" :(<") == std::string_view::npos ||
        (name.ends_with(')') && (mentions(name, "::") || mentions(name, "Kernel") || mentions(name, "kernel")));
    return displayName(name, isKernel ? Role::Work : Role::Operator);
}

std::string fileLabel(std::string_view path)
{
    return printable(pathText(pathFromText(path).filename()));
}

std::string wordsOfCode(std::string_view code)
{
    // Scripts know these by their codes. To a reader, a host would be a machine.
    constexpr std::pair<std::string_view, const char*> ownWords[]{{"host_bound", "CPU-bound"},
                                                                  {"slow_host", "Slow CPU code"},
                                                                  {"copies", "Memcpy"},
                                                                  {"exposed_copies", "Exposed memcpy"}};
    if (const auto own = std::ranges::find_if(ownWords, [&](const auto& entry) { return entry.first == code; });
        own != std::end(ownWords))
        return own->second;
    std::string words = toLower(code);
    std::ranges::replace(words, '_', ' ');
    const std::size_t capitals = words.starts_with("gpu") || words.starts_with("cpu") ? 3 : 1;
    for (char& c : std::span(words).first(std::min(capitals, words.size())))
        c = c >= 'a' && c <= 'z' ? char(c - 'a' + 'A') : c;
    return words;
}

} // namespace traceloom
