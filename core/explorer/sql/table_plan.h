#pragma once

#include "core/explorer/sql/table_cursor.h"

struct sqlite3_index_info;

namespace traceloom {

// Which of a query's conditions a table hears of, and the order in which it gives its rows.
struct TablePlan {
    std::vector<std::pair<int, Conditions::Test>> conditions; // in the order of their values
    std::vector<OrderTerm> order;

    bool operator==(const TablePlan&) const = default;
};

// Tells SQLite what the plan takes and costs. None if a table function would lack its argument.
std::optional<TablePlan> planFor(const SqlTable& table, JobRows& job, sqlite3_index_info& request);

} // namespace traceloom
