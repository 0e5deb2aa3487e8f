#pragma once

#include "core/formats/nsight/gpu_tracks.h"

namespace traceloom::nsight {

// Reads kernels, copies, memsets and the graphs that were recorded whole.
void readGpuWork(ExportRows& rows, GpuTracks& tracks);

} // namespace traceloom::nsight
