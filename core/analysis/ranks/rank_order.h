#pragma once

#include "core/model/scope.h"

namespace traceloom {

// How the timeline can order its ranks. Saved views store the key.
struct RankOrdering {
    std::string key; // empty for by number
    std::string title;
};

// By number, host, step time and blame, and by the stages, replicas and kinds of process group that the job has.
std::vector<RankOrdering> rankOrderings(const Job& job);

struct RankPlace {
    std::size_t position = 0;
    std::string note;         // what put it there
    bool startsGroup = false; // the rank before it is of another host, stage, replica or group
};

// "stage 1 · replica 0", with the `first` axis first. Empty if its place is not known.
std::string placeText(const JobRank& rank, Parallelism first = Parallelism::Stage);

// By rank number. Empty for the order by number, and for a key that the job does not have.
using RankOrder = std::map<int, RankPlace>;
RankOrder orderRanks(const Job& job, const Scope& scope, const std::string& key, const Execution& execution = {});

} // namespace traceloom
