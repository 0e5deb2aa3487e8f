#pragma once

#include "core/model/rank.h"

namespace traceloom {

// Turns the names of threads into titles: unnamed ones get their id, and all their process if there are several.
// `roles` are those of each track's slices.
void titleTracks(std::span<Track> tracks, std::span<const Roles> roles);

// Counters of one name get their process in front.
void tellCountersApart(std::vector<Counter>& counters);

} // namespace traceloom
