#pragma once

#include "core/formats/nsight/gpu_tracks.h"

namespace traceloom::nsight {

// Reads the waits for streams, devices and events, as markers with the args that Kineto gives them. Call it after the
// work is read, which tells their GPUs.
void readGpuWaits(ExportRows& rows, GpuTracks& tracks);

} // namespace traceloom::nsight
