#pragma once

#include "core/model/side_files.h"

namespace traceloom {

// Whether some operators of the rank ran in the trace's process.
bool sharesProcess(const Rank& rank, const ExecutionTrace& trace);

// By record-function id, or by the order of the names where the two files count differently.
// Files of different runs get no link.
OperatorLinks linkOperators(const Rank& rank, const ExecutionTrace& trace);

} // namespace traceloom
