#pragma once

#include "core/producers/producer.h"

// The parts of what producer.cpp does.
namespace traceloom::pytorch {

std::span<const Advice> advice();

// Fills the rank's info from the members beside the events.
void readHeader(RankBuilder& draft, ImportOutput& file);

// Makes counters of the totals that each allocation reports.
void countMemory(RankBuilder& draft);

// Tells from the stacks of a snapshot where in the code each allocation was made.
void nameAllocationSites(MemoryHistory& history);

// In a container, process 7 with its thread 7 has the ids of stream 7 on GPU 7.
void separateThreadsFromStreams(RankBuilder& draft);
void titleTracks(std::span<Track> tracks, std::span<const Roles> roles);

} // namespace traceloom::pytorch
