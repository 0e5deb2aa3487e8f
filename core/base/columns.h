#pragma once

#include "core/base/system.h"

#include <algorithm>
#include <vector>

namespace traceloom {

// For vectors of millions of values. Room that is never written to costs no memory.

template <class Value>
void reserveColumn(std::vector<Value>& column, std::size_t capacity, bool isFilledSoon = true)
{
    std::vector<Value> moved;
    moved.reserve(std::max(capacity, column.size()));
    touchPages(moved.data(), (isFilledSoon ? moved.capacity() : column.size()) * sizeof(Value));
    moved.assign(column.begin(), column.end());
    column = std::move(moved);
}

constexpr std::size_t columnStride = 1 << 16;

template <class Value>
[[gnu::noinline]] void makeRoomIn(std::vector<Value>& column)
{
    const std::size_t size = column.size();
    if (size == column.capacity())
        reserveColumn(column, std::max<std::size_t>(size * (size <= (1 << 20) ? 8 : 2), 256), false);
    touchPages(column.data() + column.size(),
               std::min(columnStride, column.capacity() - column.size()) * sizeof(Value));
}

template <class Value>
[[gnu::always_inline]] inline void append(std::vector<Value>& column, const Value& value)
{
    if (column.size() == column.capacity() || column.size() % columnStride == 0) [[unlikely]]
        makeRoomIn(column);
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

inline void prefetch([[maybe_unused]] const void* address)
{
#ifdef __GNUC__
    __builtin_prefetch(address);
#endif
}

} // namespace traceloom
