#pragma once

#include "core/analysis/memory/memory_scope.h"

namespace traceloom {

// Whether a filter's "name", "where", "module" and "address" hold for it.
bool isWantedAllocation(const RowFilter& filter, const ViewedMemory& viewed, const Allocation& allocation);
std::string addressText(std::uint64_t address);

// The operators that made the allocations which are alive at the moment, as far as the filter wants them.
Matches slicesOfAllocations(const ScopedRank& scoped, const RowRequest& request);

} // namespace traceloom
