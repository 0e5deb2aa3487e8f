#pragma once

#include "core/analysis/ranks/rank_order.h"
#include "core/explorer/sql/query_lanes.h"
#include "core/layout/rank_layout.h"
#include "core/layout/timeline_state.h"
#include "core/model/scope.h"
#include "core/structure/calls/collectives.h"

namespace traceloom {

struct TimelineRow {
    enum class Kind : std::uint8_t { Rank, Track, Counter, HostSpans, Query };
    static constexpr int padding = 3;
    static constexpr int rankHeight = 40;

    Kind kind = Kind::Rank;
    const JobRank* rank = nullptr;
    std::size_t index = 0; // of the lane group, the counter, the host's spans or the query, or among the dense rows
    RowKey key;
    QString title;
    int top = 0;
    int height = 0;
    int lanePitch = 0;
    int rankBottom = 0; // where the last row of its rank ends
    bool isOpen = false;
    bool isPinnedCopy = false;
    bool isDense = false;     // then it has no lanes
    bool startsGroup = false; // of ranks, such as a stage
    std::string note;         // below a rank's title
    std::span<const Arrival> arrivals;
    const CoarsePicture* waits = nullptr;
    std::span<const Lane> queryLanes;

    // Its lanes in the rank's layout, or in a filtered copy of that.
    std::span<const Lane> lanesIn(const LaneLayout& layout) const;
    std::span<const Lane> lanes() const { return kind == Kind::Query ? queryLanes : lanesIn(rank->layout->lanes); }
    const Counter& counter() const { return rank->layout->counter(*rank->data, index); }
    const HostSpans& hostSpans() const { return rank->layout->hostSpans[index]; }
    int laneTop(std::size_t lane) const { return padding + int(lane) * lanePitch; }
    int laneHeight() const { return lanePitch > 3 ? lanePitch - 1 : lanePitch; }
    // The tracks whose slices it shows.
    std::vector<TrackId> tracks() const;
};

struct LanePlace {
    const TimelineRow* row = nullptr;
    std::size_t lane = 0;
    std::size_t position = 0; // in the lane
};

// The rows of the timeline from top to bottom, for the ranks in scope.
struct TimelineRows {
    JobPtr job;              // keeps the rows' ranks alive
    std::vector<Step> steps; // of the ranks in scope
    std::vector<TimelineRow> pinned;
    std::vector<TimelineRow> scrolling;
    std::vector<QueryLanesPtr> queries;
    int pinnedHeight = 0;
    int scrollingHeight = 0;

    // Everywhere the slice is drawn: pinned tracks first, then its own track, then the summary lanes.
    std::vector<LanePlace> placesOf(SliceRef slice) const;
};

RowKey keyOfTrack(int rank, const Track& track);

// Dense rows share `room`, down to one unit each.
std::shared_ptr<const TimelineRows> arrangeRows(JobPtr job, const Scope& scope, const Arrangement& arrangement,
                                                const RankOrder& order = {}, int room = 900,
                                                std::vector<QueryLanesPtr> queries = {});

} // namespace traceloom
