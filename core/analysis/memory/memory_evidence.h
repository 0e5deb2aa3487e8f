#pragma once

#include "core/analysis/memory/gpu_memory.h"

// What findings on memory are made from. docs/memory.md gives the rules.
namespace traceloom {

struct Stretch {
    const MemoryHistory& history;
    const DeviceHistory& device;
    Moment first = 0;
    Moment last = 0;

    std::string whereOf(SiteId site) const { return std::string(history.texts[history.sites[site].where]); }
};

// Where there are too few steps, the repeats of the model's first allocation stand for them.
std::optional<Evidence> growthIn(const Stretch& stretch, std::span<const Step> steps);
std::optional<Evidence> needlessGrowthIn(const Stretch& stretch);
std::optional<Evidence> trappedAtEndOf(const Stretch& stretch);
std::optional<RefusedRequest> lastRefusalIn(const MemoryHistory& history, const DeviceHistory& device,
                                            std::span<const std::pair<Moment, Moment>> moments);

} // namespace traceloom
