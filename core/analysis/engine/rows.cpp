#include "core/analysis/engine/rows.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace traceloom {

const std::string& nameOf(const Member& member, const std::vector<Column>& columns)
{
    const auto found = std::ranges::find(columns, member.offset, [](const Column& own) { return own.member.offset; });
    if (found == columns.end())
        throw std::invalid_argument("a member of a row is named that has no column");
    return found->name;
}

Table tableOf(std::string name, std::vector<Column> columns, const ErasedList& rows)
{
    Table table{std::move(name), std::move(columns), std::vector<Row>(rows.size())};
    for (std::size_t row = 0; row < rows.size(); ++row) {
        table.rows[row].reserve(table.columns.size());
        for (const Column& column : table.columns)
            table.rows[row].push_back(column.member.cellIn(rows[row]));
    }
    return table;
}

std::vector<std::size_t> largestFirst(const std::vector<Total>& keys)
{
    std::vector<std::size_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) { return keys[a] > keys[b]; });
    return order;
}

} // namespace traceloom
