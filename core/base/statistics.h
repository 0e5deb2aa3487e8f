#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace traceloom {

// Of an even count, the mean of the two in the middle; of none, 0.
template <class Value>
Value medianOf(std::vector<Value> values)
{
    if (values.empty())
        return {};
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    if (values.size() % 2 == 1)
        return *middle;
    const Value below = *std::max_element(values.begin(), middle);
    return below + (*middle - below) / 2;
}

// The lowest value that so many percent do not exceed. There must be one.
template <class Value>
Value percentileOf(std::vector<Value> values, std::size_t percent)
{
    const auto place = values.begin() + std::ptrdiff_t((values.size() * percent + 99) / 100 - 1);
    std::nth_element(values.begin(), place, values.end());
    return *place;
}

// The median distance from `centre`.
template <class Value>
Value medianDeviationOf(std::vector<Value> values, Value centre)
{
    for (Value& value : values)
        value = std::abs(value - centre);
    return medianOf(std::move(values));
}

} // namespace traceloom
