#pragma once

#include "core/analysis/highlight/highlight.h"

namespace traceloom {

// A coarse picture of the whole job, in equal buckets of its extent.
struct Activity {
    static constexpr std::size_t bucketCount = 2048;

    // For computation and for communication, the share of a bucket in which it runs, as a mean over the ranks.
    std::array<std::vector<float>, 2> busy{std::vector<float>(bucketCount), std::vector<float>(bucketCount)};
    std::vector<char> hasMatch = std::vector<char>(bucketCount);
};

// Only the scope's ranks matter. Needs a job with layouts.
Activity activityOf(const Job& job, const Scope& scope, const Highlight* highlight, const Execution& execution = {});

} // namespace traceloom
