#pragma once

#include "core/analysis/stacks/flame_graph.h"

namespace traceloom {

// One line for each call path with time of its own: the frames from the root, joined by semicolons, and whole
// microseconds. What rounding takes from one line goes to the next, so that the lines add up to the total.
std::string foldedStacks(const FlameGraph& graph);

} // namespace traceloom
