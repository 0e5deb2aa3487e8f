#pragma once

#include "core/producers/producer.h"

namespace traceloom {

// Fills the streams, copies and synchronisations of a finished rank, from the names and args that CUPTI's users write.
void fillDeviceTables(Rank& rank, const Producer& producer);

} // namespace traceloom
