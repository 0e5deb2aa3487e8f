#pragma once

#include "core/formats/perfetto/perfetto_sequence.h"

// PyTorch's own Perfetto export holds what its JSON does, in other words and places.
namespace traceloom::perfetto {

// By the tables that it interns before its events.
bool isPyTorchExport(const IncrementalState& state, const StringPool& strings);

// Gives the GPU's slices the categories, tracks and correlations that they have in the JSON.
void restateAsPyTorchJson(RankBuilder& out);

} // namespace traceloom::perfetto
