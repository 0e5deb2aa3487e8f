#pragma once

#include "core/analysis/path/path_graph.h"

namespace traceloom {

// The edges through the device's work, and from it back to the calls that wait. The work has its nodes already.
// Longer gaps between two kernels than `longestGap` get no edge.
void addDeviceEdges(PathGraph& graph, const Rank& rank, Nanos longestGap);

} // namespace traceloom
