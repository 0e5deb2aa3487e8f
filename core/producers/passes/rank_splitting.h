#pragma once

#include "core/producers/producer.h"

namespace traceloom {

// Divides the only rank of a file: by the producer's labels if it has any, else by process if the user asks.
// The parts are numbered from 0 in the first case, and by the order of all files in the second.
void splitRanks(ImportOutput& out, const Producer& producer);

} // namespace traceloom
