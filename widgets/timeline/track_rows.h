#pragma once

#include "widgets/timeline/timeline_rows.h"

namespace traceloom {

// Sets the row's height for so many lanes. Folded, they share that of one.
void fitToLanes(TimelineRow& row, std::size_t laneCount, bool isOpen);

// The rows below a rank's own: its streams, its counters, the threads that run the model, and the other threads.
// With `foldsMinor`, the counters and the other threads are each a group, which begins folded.
std::vector<TimelineRow> trackRowsOf(const JobRank& rank, const Arrangement& arrangement, bool foldsMinor);

} // namespace traceloom
