#pragma once

#include "core/model/scope.h"

namespace traceloom {

// A snapshot's own, or else what the allocation events of a trace make. Without devices if there are none.
std::shared_ptr<const MemoryHistory> memoryHistoryOf(const ScopedRank& scoped);

} // namespace traceloom
