#pragma once

#include "core/formats/importer.h"

namespace traceloom {

// Whether PyTorch's profiler wrote the Chrome trace that begins with this text.
bool isKinetoTrace(std::string_view head);

void readKinetoTrace(InputWindow& input, const ImportLimits& limits, ImportOutput& out);

} // namespace traceloom
