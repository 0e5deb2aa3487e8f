#pragma once

#include "core/analysis/ranks/rank_order.h"
#include "core/explorer/sql/query_lanes.h"
#include "core/layout/rank_layout.h"
#include "core/layout/timeline_state.h"
#include "core/model/scope.h"
#include "core/structure/calls/collectives.h"

namespace traceloom {

struct TimelineRow {
    enum class Kind : std::uint8_t { Rank, Track, Counter, HostSpans, Query, Group };
    static constexpr int padding = 3;
    static constexpr int usualPitch = 17;
    static constexpr int rankHeight = 2 * (usualPitch + padding);
    static constexpr int thinPitch = 2;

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
    bool isInGroup = false;   // of rows, which begins folded
    std::string note;         // below a rank's title, or what a group holds
    // Python frames that last as long as their thread say nothing of time, and are drawn thin.
    std::size_t firstThinLane = 0;
    std::size_t thinLaneCount = 0;
    std::span<const Arrival> arrivals;
    const CoarsePicture* waits = nullptr;
    std::span<const Lane> queryLanes;

    // Its lanes in the rank's layout, or in a filtered copy of that.
    std::span<const Lane> lanesIn(const LaneLayout& layout) const;
    std::span<const Lane> lanes() const { return kind == Kind::Query ? queryLanes : lanesIn(rank->layout->lanes); }
    const Counter& counter() const { return rank->layout->counter(*rank->data, index); }
    const HostSpans& hostSpans() const { return rank->layout->hostSpans[index]; }
    int laneTop(std::size_t lane) const;
    int laneHeight(std::size_t lane = 0) const;
    // At that distance from its top. It may be past the last.
    std::size_t laneAt(int y) const;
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

// The height that the rows should keep within. Dense rows share it, down to one unit each, and others get a little
// lower.
struct RowRoom {
    int height = 900;
    bool isFilled = false; // the lanes also grow to fill it
};

// The keys of a rank's groups of rows. In Arrangement::collapsedTracks they unfold them.
RowKey keyOfCounters(int rank);
RowKey keyOfOtherThreads(int rank);

std::shared_ptr<const TimelineRows> arrangeRows(JobPtr job, const Scope& scope, const Arrangement& arrangement,
                                                const RankOrder& order = {}, RowRoom room = {},
                                                std::vector<QueryLanesPtr> queries = {});

} // namespace traceloom
