#pragma once

#include "core/analysis/memory/memory_scope.h"
#include "core/analysis/stacks/flame_graph.h"

namespace traceloom {

// The bytes that are alive at the moment, by the stack that allocated them.
FlameGraph memoryFlameOf(const ViewedMemory& viewed, const std::stop_token& stop);

} // namespace traceloom
