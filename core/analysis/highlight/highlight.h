#pragma once

#include "core/base/intervals.h"
#include "core/layout/coarse_picture.h"
#include "core/layout/lane_layout.h"
#include "core/model/remote_call.h"

#include <map>
#include <set>
#include <unordered_set>

namespace traceloom {

// A kind of query and its arguments, as words. Saved views store these, so a recipe's meaning never changes.
using QueryRecipe = std::vector<std::string>;

// A stretch of a path through a rank, on the track of `slice`. Times are on the rank's clock.
struct PathLeg {
    SliceId slice = noSlice;
    TimeRange range;
};

struct Matches {
    std::vector<SliceId> slices;
    std::vector<PathLeg> path;      // in time order; with one, nothing but the slices themselves is lit
    bool isPathOfJob = false;       // its legs join those of the other ranks
    std::vector<TimeRange> litTime; // if there is any, the slices are lit only within it

    Matches(std::vector<SliceId> found = {}, std::vector<PathLeg> legs = {})
        : slices(std::move(found)), path(std::move(legs))
    {
    }
};

// The slices in scope for which isWanted(slice) holds.
template <class IsWanted>
std::vector<SliceId> slicesWhere(const ScopedRank& scoped, IsWanted isWanted)
{
    std::vector<SliceId> found;
    scoped.forEachSlice([&](SliceId slice, TimeRange) {
        if (isWanted(slice))
            found.push_back(slice);
    });
    return found;
}

// The same for isWanted(type, its name).
std::vector<SliceId> slicesOfTypes(const ScopedRank& scoped,
                                   const std::function<bool(const SliceType&, std::string_view)>& isWanted);

// Says which slices are to stand out. It is asked again whenever the job or the scope changes.
struct HighlightQuery {
    std::string label;  // for the user
    QueryRecipe recipe; // equal recipes ask for the same slices
    std::function<Matches(const ScopedRank&)> find;
    // In place of `find`, where the answer for one rank depends on the others.
    std::function<std::function<Matches(const ScopedRank&)>(const Job&, const Scope&, const Execution&)> prepare;
    SettingTexts settings; // that it depends on, and that are not in its recipe
};

// What a query found in one rank. It takes a few bytes a match, and outlives the rank's slices.
struct RankMatches {
    PackedColumn<SliceId> matches; // by start
    PackedColumn<Nanos> starts;    // of those; all times are on the rank's clock
    TimeRange extent = TimeRange::nothing();
    std::vector<PathLeg> path;
    bool isPathOfJob = false;
    Intervals litTime;                   // empty where the slices are lit whole
    std::vector<std::uint64_t> litNames; // their hashes, ascending; of work, also those of the short names
    std::vector<std::int64_t> litSteps;  // as the job numbers them
    // Only with matches, and for a rank that may leave the memory.
    CoarsePicture litPicture;
    CoarsePicture matchPicture; // as computation

    // Whether the rank has all those slices, which is not sure if another machine has found them.
    bool fit(const Rank& rank) const;
};

struct RankHighlight : RankMatches {
    enum Flag : std::uint8_t {
        Lit = 1,     // a match, or work that was launched within one
        Related = 2, // a host slice within a match, or the launch of matching work
    };

    JobRank place;                   // all below is empty unless this has its slices and there are matches
    std::vector<std::uint8_t> flags; // by slice
    LaneLayout lanes;                // the rank's lanes with only the lit slices
    std::array<std::vector<Lane>, 2> hostSpanLanes; // likewise
    Lane matchLane;

    bool isLit(SliceId slice) const { return !flags.empty() && (flags[slice] & Lit) != 0; }
    bool isLitOrRelated(SliceId slice) const { return !flags.empty() && flags[slice] != 0; }
};

struct JobPathLeg {
    int rank = 0;
    SliceId slice = noSlice;
    TimeRange range; // in job time
};

// A query's answer for one job and scope.
struct Highlight {
    std::string label;
    QueryRecipe recipe;
    std::map<int, RankHighlight> ranks;
    std::int64_t count = 0;
    TimeRange extent = TimeRange::nothing(); // of the matches, in job time
    std::int64_t unsearchedRanks = 0;        // in scope, but still to be read, or without their slices
    std::vector<JobPathLeg> jobPath;         // by time
    Scope scope;
    SettingTexts settings;

    // Null also if the highlight was made for other data under this number, as happens in mid-load.
    const RankHighlight* of(int number, const Rank& rank) const;
    // The same, but whether or not the rank is in memory, or was when the highlight was made.
    const RankHighlight* matchesOn(const JobRank& rank) const;

    // Matches are walked by start in job time, then by rank, and the walk wraps around.
    // It begins at `from` if there is one, else at `time`.
    std::optional<SliceRef> neighbour(const Job& job, std::optional<SliceRef> from, Nanos time, bool forward) const;
    // Which match of the walk this is, from 1.
    std::optional<std::int64_t> ordinalOf(const Job& job, SliceRef match) const;
};

using HighlightPtr = std::shared_ptr<const Highlight>;

// It may be null.
HighlightOrigin originOf(const Highlight* highlight);

// With the flags, for which a rank with matches is read if need be. It may be null where nothing is lit, and refers to
// the highlight.
std::shared_ptr<const RankHighlight> highlightOf(const Highlight* highlight, const ScopedRank& scoped);
// See RankHighlight::Flag. Work is lit through its launch unless `matches` has a path.
std::vector<std::uint8_t> flagsFor(const Rank& rank, const RankMatches& matches);

// What the lit slices of a highlight are, for telling the rows that they belong to.
class LitSlices {
public:
    LitSlices(const Highlight& highlight, Execution execution);

    // Without a rank, on any.
    bool hasName(std::string_view name, std::optional<int> rank = std::nullopt) const;
    bool hasStep(std::int64_t step, int rank) const;
    // For rows that stand for something else. `keysOf` gives those of a rank's lit slices, and is asked once for each.
    // It reads ranks as far as the execution reaches, and throws Cancelled.
    bool hasKey(std::optional<int> rank, const std::string& key,
                const std::function<std::set<std::string>(const RankHighlight&)>& keysOf) const;

private:
    const Highlight& m_highlight;
    Execution m_execution;
    mutable std::map<std::optional<int>, std::set<std::string>> m_keys;
    std::unordered_set<std::uint64_t> m_names;
};

} // namespace traceloom
