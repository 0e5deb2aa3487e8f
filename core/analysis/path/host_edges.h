#pragma once

#include "core/analysis/path/path_graph.h"

namespace traceloom {

// The edges through the runtime's lock, and then those along each thread. `calls` are in row order, and
// `isDataLoading` is by type.
void addHostEdges(PathGraph& graph, const Rank& rank, TimeRange window, const std::vector<SliceId>& calls,
                  const std::vector<char>& isDataLoading);

} // namespace traceloom
