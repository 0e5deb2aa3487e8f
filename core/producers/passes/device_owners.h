#pragma once

#include "core/model/building/rank_builder.h"
#include "core/model/diagnostic.h"

namespace traceloom {

// For each track the process that it works for: a thread's own, and for a device's the one that launches its work.
// The processes of a merged file may all use the same correlations, and the same device. Such a device's tracks are
// divided, which adds tracks, or else there is a warning.
std::vector<std::string> findOwnersOfTracks(RankBuilder& draft, std::vector<Diagnostic>& diagnostics);

} // namespace traceloom
