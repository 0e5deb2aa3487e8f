#pragma once

#include "core/layout/viewport.h"
#include "core/model/scope.h"

#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace traceloom {

// Names a row in a way that outlasts a reload. An empty id is the rank's own row.
struct RowKey {
    int rank = 0;
    std::string id;

    bool operator==(const RowKey&) const = default;
    bool operator<(const RowKey& other) const { return std::tie(rank, id) < std::tie(other.rank, other.id); }
};

// What a slice's colour tells.
enum class Coloring : std::uint8_t { Class, Family, Name };

// Which rows are shown, and how.
struct Arrangement {
    std::set<int> expandedRanks;
    std::set<RowKey> collapsedTracks;
    std::vector<RowKey> pinned;
    std::string filter;
    bool showsGpuOnly = false;
    bool unpacksReplays = false;
    Coloring coloring = Coloring::Class;
    bool showsHostSpans = false; // the host's annotations and modules, above the streams
    bool isDense = false;        // ranks that are not expanded share the height
    std::string rankOrder;       // the key of a RankOrdering

    bool operator==(const Arrangement&) const = default;
};

// An instant or a range that the user has marked.
struct Mark {
    TimeRange range;
    std::string note;

    bool operator==(const Mark&) const = default;
};

// A track of the slices that a query gives, under the scope in which it was pinned.
struct QueryTrack {
    std::string sql;
    Scope scope;

    bool operator==(const QueryTrack&) const = default;
};

// All that the user has done to the timeline.
struct TimelineState {
    std::optional<Viewport> viewport; // unset while it follows the whole job
    int scroll = 0;
    Arrangement arrangement;
    std::vector<Mark> marks;
    std::vector<QueryTrack> queryTracks;

    bool operator==(const TimelineState&) const = default;
};

} // namespace traceloom
