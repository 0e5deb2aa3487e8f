#pragma once

#include "core/analysis/engine/parameters.h"
#include "core/explorer/sql/sql_table.h"

namespace traceloom {

// Those of the slices themselves, which an extract holds.
std::vector<SqlTable> tablesOfSlices();
// With the table functions and the tables of `report`, some of whose columns depend on the settings.
std::vector<SqlTable> sqlTables(const Parameters& parameters);

} // namespace traceloom
