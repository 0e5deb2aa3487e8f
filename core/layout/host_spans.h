#pragma once

#include "core/layout/lane.h"

namespace traceloom {

class WorkOrigins;

// Slices of the host, each laid over the GPU work that was launched within it.
struct HostSpans {
    struct Kind {
        std::string label;
        bool isBackward = false;
    };

    Rank spans;                 // only what lanes need: the times and the types
    std::vector<Kind> kinds;    // by type of span
    PackedColumn<SliceId> host; // by span
    std::vector<Lane> lanes;

    // The lanes with only those spans whose slice on the host has a flag.
    std::vector<Lane> filtered(std::span<const std::uint8_t> flags) const;
};

HostSpans spansOfAnnotations(const Rank& rank);
// A call of a module has a second span for its backward work.
HostSpans spansOfModules(const Rank& rank, const WorkOrigins& origins);

} // namespace traceloom
