#pragma once

#include "core/analysis/engine/analysis.h"

// The host's ends of the tasks Answers and LitRows.
namespace traceloom {

void serveAnswers(Decoder& arguments, const AnalysisContext& context, Encoder& result);
void serveLitRows(Decoder& arguments, const AnalysisContext& context, Encoder& result);

} // namespace traceloom
