#pragma once

#include "core/formats/nsight/export_rows.h"

namespace traceloom::nsight {

// Reads the threads: CUDA calls, NVTX, OS calls and MPI calls. Returns the processes that call MPI.
std::set<std::int64_t> readHostTables(ExportRows& rows);

} // namespace traceloom::nsight
