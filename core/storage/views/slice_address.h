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

} // namespace traceloom
