#pragma once

#include "core/analysis/engine/table.h"

#include <QString>

namespace traceloom {

// Its first rows. In a table that goes rank by rank, those of `straggler` come first.
QString tableHtml(const Table& table, std::size_t mostRows, std::optional<std::int64_t> straggler = std::nullopt);

} // namespace traceloom
