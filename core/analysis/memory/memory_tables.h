#pragma once

#include "core/analysis/memory/memory_scope.h"

namespace traceloom {

inline constexpr Parameter memoryTop{"memory_top", "Allocations", Parameter::Kind::Count, "1000",
                                     "How many of each GPU's largest allocations are listed"};

// The rows of `memory_by_code` for one GPU.
Table holdersTable(const ViewedMemory& viewed);
// The rows of `memory_allocations` for one GPU, as far as the filter wants them. A note says how many were left out.
Table allocationsTable(const ViewedMemory& viewed, const RowFilter& filter, const Parameters& parameters);

} // namespace traceloom
