#pragma once

#include "core/analysis/engine/chart.h"
#include "core/analysis/replay/replay.h"

namespace traceloom {

// One typical step of a few ranks as it was recorded, and below that as it is predicted.
Lanes recordedAndPredicted(const Replayer& replayer, const Replay& predicted, const ReplayChanges& changes);

} // namespace traceloom
