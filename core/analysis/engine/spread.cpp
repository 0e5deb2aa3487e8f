#include "core/analysis/engine/spread.h"

#include "core/base/statistics.h"

#include <cmath>

namespace traceloom {

Spread spreadOf(const std::vector<double>& values, double scale)
{
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    const std::size_t quarter = (sorted.size() - 1) / 4;
    Spread spread{sorted.front(), sorted[quarter], medianOf(sorted), sorted[sorted.size() - 1 - quarter],
                  sorted.back()};
    const double reach = std::max(5 * 1.4826 * medianDeviationOf(sorted, spread.median), scale / 100);
    const auto distance = [&](std::size_t position) { return std::abs(values[position] - spread.median); };
    for (std::size_t position = 0; position < values.size(); ++position) {
        if (distance(position) > reach)
            spread.outliers.push_back(position);
    }
    std::ranges::stable_sort(spread.outliers, std::greater(), distance);
    return spread;
}

bool hasTooManyRanks(const Bars& chart)
{
    return chart.bars.size() > mostRanksAsBars && std::ranges::all_of(chart.bars, [](const Bar& bar) {
               return bar.filter.values().size() == 1 && bar.filter.number("rank");
           });
}

} // namespace traceloom
