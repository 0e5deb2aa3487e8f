#pragma once

#include "core/analysis/memory/memory_scope.h"

namespace traceloom {

// The live memory over time, stacked as `memoryBy` says. A series' filter is its "where", "name" or "module".
Areas memoryChartOf(const ViewedMemory& viewed, const Job& job, const Parameters& parameters);

// The columns of a filter that choose a GPU.
RowFilter filterOfGpu(const GpuChoice& gpu);
std::optional<GpuChoice> gpuOfFilter(const RowFilter& filter);

} // namespace traceloom
