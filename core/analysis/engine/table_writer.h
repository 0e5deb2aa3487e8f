#pragma once

#include "core/analysis/engine/table.h"

#include <span>

namespace traceloom {

// Aligned columns for a terminal. Long names are cut; the other two forms keep them whole.
std::string tableAsText(const Table& table);
// Text that a spreadsheet would run as a formula gets an apostrophe in front.
std::string tableAsCsv(const Table& table, char separator = ',');
std::string tablesAsJson(std::span<const Table> tables);

} // namespace traceloom
