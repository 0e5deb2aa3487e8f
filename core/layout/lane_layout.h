#pragma once

#include "core/layout/lane.h"

#include <array>

namespace traceloom {

// A row of the expanded timeline: one track, or several near-empty streams packed together.
struct LaneGroup {
    std::vector<TrackId> tracks;
    std::vector<Lane> lanes; // no two slices of a lane overlap
    bool isPack = false;
    bool isInPack = false; // shown only while its pack is unpacked
};

// Where a rank's slices are drawn. A slice's lane says nothing about its parent.
struct LaneLayout {
    // Computation, then communication and copies. Slices of different streams may overlap here.
    // A rank without device work has its outermost operators and its host collectives instead.
    std::array<Lane, 2> summary;
    std::vector<LaneGroup> groups;

    // The same lanes with only those slices for which `flags[slice] & mask` is set.
    LaneLayout filtered(const Rank& rank, std::span<const std::uint8_t> flags, std::uint8_t mask) const;
};

std::array<std::vector<SliceId>, 2> summarySlices(const Rank& rank);
LaneLayout layOutLanes(const Rank& rank);

} // namespace traceloom
