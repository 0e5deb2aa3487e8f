#pragma once

#include "core/support/system.h"

#include <algorithm>
#include <vector>

namespace traceloom {

// For vectors of millions of values. Room that is never written to costs no memory.

template <class Value>
void reserveColumn(std::vector<Value>& column, std::size_t capacity)
{
    std::vector<Value> moved;
    moved.reserve(std::max(capacity, column.size()));
    preferLargePages(moved.data(), moved.capacity() * sizeof(Value));
    moved.assign(column.begin(), column.end());
    column = std::move(moved);
}

template <class Value>
void append(std::vector<Value>& column, const Value& value)
{
    if (column.size() == column.capacity()) [[unlikely]]
        reserveColumn(column, std::max<std::size_t>(column.size() * (column.size() < (1 << 24) ? 4 : 2), 64));
    column.push_back(value);
}

template <class Value>
std::vector<Value> filledColumn(std::size_t size, Value value = {})
{
    std::vector<Value> column;
    reserveColumn(column, size);
    column.assign(size, value);
    return column;
}

template <class Value>
std::size_t bytesOf(const std::vector<Value>& column)
{
    return column.size() * sizeof(Value);
}

} // namespace traceloom
