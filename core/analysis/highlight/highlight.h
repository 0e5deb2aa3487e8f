#pragma once

#include "core/base/intervals.h"
#include "core/layout/lane_layout.h"
#include "core/model/scope.h"

#include <map>
#include <set>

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
};

struct RankHighlight {
    enum Flag : std::uint8_t {
        Lit = 1,     // a match, or work that was launched within one
        Related = 2, // a host slice within a match, or the launch of matching work
    };

    std::shared_ptr<const Rank> rank;
    std::vector<SliceId> matches;                   // by start
    std::vector<std::uint8_t> flags;                // by slice; empty without matches
    LaneLayout lanes;                               // the rank's lanes with only the lit slices; empty without matches
    std::array<std::vector<Lane>, 2> hostSpanLanes; // likewise
    Lane matchLane;
    std::vector<std::int64_t> stepNumbers; // by StepId, as the job has them
    std::vector<PathLeg> path;
    bool isPathOfJob = false;
    Intervals litTime; // on the rank's clock; empty where the slices are lit whole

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
    std::map<int, RankHighlight> ranks;
    std::int64_t count = 0;
    TimeRange extent = TimeRange::nothing(); // of the matches, in job time
    std::int64_t unsearchedRanks = 0;        // in scope, but with no slices in memory
    std::vector<JobPathLeg> jobPath;         // by time

    // Null also if the highlight was made for other data under this number, as happens in mid-load.
    const RankHighlight* of(int number, const Rank& rank) const;

    // Matches are walked by start in job time, then by rank, and the walk wraps around.
    // It begins at `from` if there is one, else at `time`.
    std::optional<SliceRef> neighbour(const Job& job, std::optional<SliceRef> from, Nanos time, bool forward) const;
    // Which match of the walk this is, from 1.
    std::optional<std::int64_t> ordinalOf(const Job& job, SliceRef match) const;
};

using HighlightPtr = std::shared_ptr<const Highlight>;

inline const RankHighlight* highlightOf(const Highlight* highlight, const ScopedRank& scoped)
{
    return highlight != nullptr ? highlight->of(scoped.number(), *scoped.place().data) : nullptr;
}

// What the lit slices of a highlight are, for telling the rows that they belong to.
class LitSlices {
public:
    explicit LitSlices(const Highlight& highlight);

    // Without a rank, on any.
    bool hasName(std::string_view name, std::optional<int> rank = std::nullopt) const;
    bool hasStep(std::int64_t step, int rank) const { return m_steps.contains({step, rank}); }
    // For rows that stand for something else. `keysOf` gives those of a rank's lit slices, and is asked once for each.
    bool hasKey(std::optional<int> rank, const std::string& key,
                const std::function<std::set<std::string>(const RankHighlight&)>& keysOf) const;

private:
    const Highlight& m_highlight;
    mutable std::map<std::optional<int>, std::set<std::string>> m_keys;
    std::set<std::pair<std::string, int>> m_names; // of work, also the short ones
    std::set<std::pair<std::int64_t, int>> m_steps;
};

// Needs a job with layouts. Throws Cancelled.
HighlightPtr resolveHighlight(const HighlightQuery& query, const Job& job, const Scope& scope,
                              const Execution& execution = {});

} // namespace traceloom
