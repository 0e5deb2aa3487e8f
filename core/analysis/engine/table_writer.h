#pragma once

#include "core/analysis/engine/table.h"

#include <span>

namespace traceloom {

enum class TableFormat : std::uint8_t { Text, Json, Csv };

// Aligned columns. Long names are cut; the other two forms keep them whole. Within a width, names are cut further,
// texts are wrapped, and the columns that still do not fit follow in a second block.
std::string tableAsText(const Table& table, std::optional<std::size_t> width = std::nullopt);
// Text that a spreadsheet would run as a formula gets an apostrophe in front.
std::string tableAsCsv(const Table& table, char separator = ',');
std::string tablesAsJson(std::span<const Table> tables);
// One of the pages in which a long table is written.
std::string pageAs(TableFormat format, const Table& page, bool isFirst, bool isLast, std::optional<std::size_t> width);

// With all its digits, as files have it. Empty if it is not known.
std::string exactNumber(const Cell& cell, Unit unit);

} // namespace traceloom
