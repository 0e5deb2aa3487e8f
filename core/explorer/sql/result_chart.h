#pragma once

#include "core/analysis/engine/chart.h"
#include "core/explorer/sql/long_table.h"

namespace traceloom {

struct ChartColumns {
    std::size_t by = 0;
    std::size_t value = 0; // of numbers

    bool operator==(const ChartColumns&) const = default;
};

// Unset if the result has no two columns that would make a chart.
std::optional<ChartColumns> columnsToChart(const LongTable& result);
// Bars for the first rows or, where there are many and both columns are numbers, dots.
Chart chartOfResult(const LongTable& result, ChartColumns columns);

} // namespace traceloom
