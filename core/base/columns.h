#pragma once

#include "core/base/column_memory.h"
#include "core/base/system.h"

#include <algorithm>
#include <vector>

namespace traceloom {

// For millions of values that are written in any order. Those that are kept go into a PackedColumn.
template <class Value>
using PlainColumn = std::vector<Value, ColumnAllocator<Value>>;

template <class Value>
PlainColumn<Value> filledColumn(std::size_t size, Value value = {})
{
    PlainColumn<Value> column;
    column.reserve(size);
    if (spilledBytes() == 0)
        touchPages(column.data(), size * sizeof(Value));
    column.assign(size, value);
    return column;
}

template <class Value, class Allocator>
std::size_t bytesOf(const std::vector<Value, Allocator>& column)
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
