#pragma once

#include "core/analysis/engine/analysis.h"

namespace traceloom {

// For the views whose one row is a FlameGraph.
RowCodec flameCodec();

} // namespace traceloom
