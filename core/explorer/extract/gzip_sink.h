#pragma once

#include "core/base/system.h"

namespace traceloom {

// Gives `sink` all that `write` writes, compressed with gzip.
void writeGzipped(const ByteSink& sink, const std::function<void(const ByteSink&)>& write);

} // namespace traceloom
