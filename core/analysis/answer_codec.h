#pragma once

#include "core/analysis/engine/analysis.h"

// An answer on its way from the host of a remote job.
namespace traceloom {

void putAnswer(Encoder& out, const Answer& answer);
// What it returns is safe to draw. It has rows only if the analysis has a RowCodec. Throws BadEncoding.
Answer takeAnswer(Decoder& in, const Analysis& analysis, const Parameters& parameters, bool withCharts);

} // namespace traceloom
