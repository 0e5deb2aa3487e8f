#pragma once

#include "core/explorer/loading/load_plan.h"

namespace traceloom {

// Hears of all that a load finds, as it does. A load with one summarises every rank, and keeps no slices.
class LoadObserver {
public:
    virtual ~LoadObserver() = default;

    // Before any input is read.
    virtual void planned(const LoadPlan& plan) = 0;
    // Once for each input, and like the next on many threads at once. The files have their sources and side files.
    virtual void loaded(const PlannedInput& input, const IndexEntry& entry) = 0;
    virtual void joined(std::span<const LoadedFile* const> captures, const LoadedFile& file) = 0;
    // With what was amiss with an index or the cache.
    virtual void assembled(const std::vector<Diagnostic>& diagnostics) = 0;
};

} // namespace traceloom
