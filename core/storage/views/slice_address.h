#pragma once

#include "core/model/job.h"

namespace traceloom {

// Finds a slice again after a reload, when its index may have changed.
struct SliceAddress {
    int rank = 0;
    std::string process;
    std::string thread;
    std::string name;
    TimeRange range; // in job time

    bool operator==(const SliceAddress&) const = default;
};

SliceAddress addressOf(const Job& job, SliceRef slice);
std::optional<SliceRef> findSlice(const Job& job, const SliceAddress& address);
// Those with exactly that range on the job's clock, track by track, and the outermost first.
std::vector<SliceId> slicesSpanning(const JobRank& entry, TimeRange range);

} // namespace traceloom
