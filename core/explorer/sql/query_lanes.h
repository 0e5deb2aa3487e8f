#pragma once

#include "core/explorer/sql/queried_slices.h"
#include "core/layout/timeline_state.h"

namespace traceloom {

// What the timeline draws of a query that is pinned as a track.
struct QueryLanes {
    struct OfRank {
        std::weak_ptr<const Rank> rank; // which may be evicted meanwhile
        std::vector<Lane> lanes;
    };

    QueryTrack track;
    std::string title;
    std::string problem; // why it has no slices, if the query failed
    std::shared_ptr<const QueriedSlices> slices;
    std::map<int, OfRank> ranks; // of those that are in memory

    std::span<const Lane> lanesOn(const JobRank& rank) const;
};

using QueryLanesPtr = std::shared_ptr<const QueryLanes>;

// Runs the query, unless its `slices` are known already. Throws Cancelled.
QueryLanesPtr layOutQuery(const QueryTrack& track, std::shared_ptr<const QueriedSlices> slices, const JobPtr& job,
                          const Parameters& parameters, const Execution& execution);

} // namespace traceloom
