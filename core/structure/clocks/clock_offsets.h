#pragma once

#include "core/structure/calls/channels.h"

namespace traceloom {

// From the ends of the collectives, which members reach together. Offsets hold at `pivot` on the lowest rank's clock.
std::vector<ClockOffset> estimateClocks(const Job& job, const std::vector<Channel>& channels,
                                        const StringPool& operations, Nanos pivot);

} // namespace traceloom
