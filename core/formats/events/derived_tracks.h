#pragma once

#include "core/model/rank_builder.h"

namespace traceloom {

// Adds, or finds, the derived track for work of one class that ran on the host.
TrackId hostWorkTrack(RankBuilder& out, WorkClass workClass);

} // namespace traceloom
