#pragma once

#include "core/analysis/engine/table.h"

#include <map>

namespace traceloom {

// Names some rows of a table by the values in its key columns. A column that it does not name may hold anything.
class RowFilter {
public:
    RowFilter() = default;
    RowFilter(std::initializer_list<std::pair<std::string, Cell>> values);

    // An empty cell sets nothing.
    void set(const std::string& column, const Cell& value);
    void include(const RowFilter& other) { m_values.insert(other.m_values.begin(), other.m_values.end()); }
    const std::map<std::string, std::string, std::less<>>& values() const { return m_values; }
    std::optional<std::string_view> text(std::string_view column) const;
    std::optional<std::int64_t> number(std::string_view column) const;

    bool wants(std::string_view column, std::string_view value) const { return text(column).value_or(value) == value; }
    bool wants(std::string_view column, std::int64_t value) const { return !text(column) || number(column) == value; }
    // Whether a row could pass both.
    bool agreesWith(const RowFilter& other) const;

    bool operator==(const RowFilter&) const = default;
    // For the codec.
    static auto members(auto& filter) { return std::tie(filter.m_values); }

private:
    std::map<std::string, std::string, std::less<>> m_values;
};

RowFilter filterOfRow(const Table& table, const Row& row, const std::vector<std::string>& columns);

} // namespace traceloom
