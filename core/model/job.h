#pragma once

#include "core/model/diagnostic.h"
#include "core/model/rank.h"

#include <memory>

namespace traceloom {

struct RankIndex;

// A rank's place in a job. Its columns keep their own clock; adding `clockShift` gives *job time*,
// which is what scopes, viewports and everything else that spans ranks use.
struct JobRank {
    int number = 0;
    Nanos clockShift = 0;
    std::shared_ptr<const Rank> data;
    std::shared_ptr<const RankIndex> index; // only if the job was loaded to be drawn

    TimeRange range(SliceIndex slice) const { return data->range(slice).shifted(clockShift); }
};

struct SliceRef {
    int rank = 0; // its number
    SliceIndex slice = noSlice;

    bool operator==(const SliceRef&) const = default;
};

// One of several runs that were opened together.
struct Run {
    std::string name;               // of its folder
    std::vector<std::string> paths; // that open it alone
    int traceCount = 0;
};

// An immutable picture of what has loaded. Copies share the ranks.
struct Job {
    std::string title;
    std::vector<JobRank> ranks; // by number
    std::vector<Diagnostic> diagnostics;
    std::vector<Run> runs; // none if it is one run
    TimeRange extent;
    std::vector<Step> steps; // by number, in job time; `marked` is that of the lowest rank with the step

    // Derives `extent` and `steps` from the ranks.
    void summarise();
    const JobRank* findRank(int number) const;
    std::int64_t sliceCount() const;
    bool isSimulated() const;
};

std::vector<Step> stepsOf(std::span<const JobRank* const> ranks);

using JobPtr = std::shared_ptr<const Job>;

} // namespace traceloom
