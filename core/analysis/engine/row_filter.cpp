#include "core/analysis/engine/row_filter.h"

#include "core/base/text.h"

namespace traceloom {

RowFilter::RowFilter(std::initializer_list<std::pair<std::string, Cell>> values)
{
    for (const auto& [column, value] : values)
        set(column, value);
}

void RowFilter::set(const std::string& column, const Cell& value)
{
    if (const auto* words = std::get_if<std::string>(&value))
        m_values[column] = *words;
    else if (const auto* whole = std::get_if<std::int64_t>(&value))
        m_values[column] = std::to_string(*whole);
}

std::optional<std::string_view> RowFilter::text(std::string_view column) const
{
    const auto found = m_values.find(column);
    return found != m_values.end() ? std::optional<std::string_view>(found->second) : std::nullopt;
}

std::optional<std::int64_t> RowFilter::number(std::string_view column) const
{
    return parseInteger(text(column).value_or(""));
}

bool RowFilter::agreesWith(const RowFilter& other) const
{
    return std::ranges::all_of(m_values, [&](const auto& entry) { return other.wants(entry.first, entry.second); });
}

RowFilter filterOfRow(const Table& table, const Row& row, const std::vector<std::string>& columns)
{
    RowFilter filter;
    for (const std::string& column : columns) {
        if (!table.hasColumn(column))
            continue;
        const Cell& cell = row[table.columnIndex(column)];
        const std::string_view whenEmpty = table.columns[table.columnIndex(column)].whenEmpty;
        filter.set(column, cell == Cell() && !whenEmpty.empty() ? Cell(std::string(whenEmpty)) : cell);
    }
    return filter;
}

} // namespace traceloom
