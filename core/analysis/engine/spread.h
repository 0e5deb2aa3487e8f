#pragma once

#include "core/analysis/engine/chart.h"

namespace traceloom {

// How one value is distributed over many ranks.
struct Spread {
    double least = 0;
    double lowerQuartile = 0;
    double median = 0;
    double upperQuartile = 0;
    double most = 0;
    std::vector<std::size_t> outliers; // positions among the values, the furthest first
};

// An outlier is five standard deviations from the median, as the median deviation estimates them, and a hundredth of
// `scale`. Among a thousand normal values that is hardly ever chance. There must be a value.
Spread spreadOf(const std::vector<double>& values, double scale);

constexpr std::size_t mostRanksAsBars = 32;
// Whether there is one bar for each rank, and too many to read.
bool hasTooManyRanks(const Bars& chart);

} // namespace traceloom
