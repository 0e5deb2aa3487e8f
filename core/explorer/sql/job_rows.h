#pragma once

#include "core/analysis/engine/parameters.h"
#include "core/analysis/highlight/highlight.h"
#include "core/explorer/sql/flat_args.h"
#include "core/explorer/sql/indexed_part.h"

#include <deque>

namespace traceloom {

// What a query is asked of.
struct QueryInputs {
    JobPtr job;
    Scope scope;
    Parameters parameters;
    std::optional<HighlightPtr> highlight; // set where there can be one
};

// The slices of one rank as queries see them. What takes a pass over them is found when it is first asked for.
class RankRows {
public:
    RankRows(JobRank entry, const QueryInputs& inputs, const std::stop_token& stop, bool isLasting);

    const ScopedRank& scoped() const { return m_scoped; }
    const Rank& rank() const { return *m_entry.data; }
    int number() const { return m_entry.number; }
    const Parameters& parameters() const { return m_parameters; }
    // Whether its texts outlive the query.
    bool isLasting() const { return m_isLasting; }

    // Tracks that only repeat others have no rows in `slice`.
    bool isListed(SliceId slice) const;
    // noSlice unless that is the id of a listed slice of this rank.
    SliceId sliceWithId(std::int64_t id) const;
    SqlValue idOf(SliceId slice) const { return slice != noSlice ? SqlValue(sqlIdOf(number(), slice)) : SqlValue(); }
    std::int64_t timeOf(Nanos own) const { return m_entry.toJob(own) - m_origin; }
    std::int64_t startOf(SliceId slice) const { return timeOf(m_scoped.clipped(slice).start); }
    SqlValue stepOf(SliceId slice) const;
    // On the rank's clock, when the slices in scope start whose `ts` may lie within the bounds.
    TimeRange startsWithin(Conditions::Bounds bounds) const;

    std::uint32_t depthOf(SliceId slice);
    Nanos selfTimeOf(SliceId slice);
    // Whether the highlight of the query's inputs lights it.
    bool isLit(SliceId slice);
    FlatArgs& args() { return m_args; }
    IndexedPart& partOf(const SqlTable& table);

private:
    JobRank m_entry;
    ScopedRank m_scoped;
    const Parameters& m_parameters;
    Nanos m_origin;
    bool m_isLasting;
    bool m_hasDerivedTracks;
    PlainColumn<std::uint32_t> m_depths;
    PlainColumn<Nanos> m_selfTimes;
    HighlightPtr m_highlight;
    std::optional<std::shared_ptr<const RankHighlight>> m_lit;
    FlatArgs m_args;
    std::map<const SqlTable*, IndexedPart> m_parts;
};

// The ranks in scope, for one query on one thread. Those that are not in memory are read one at a time, and only the
// last few are kept.
class JobRows {
public:
    JobRows(QueryInputs inputs, Execution execution);

    const QueryInputs& inputs() const { return m_inputs; }
    const Execution& execution() const { return m_execution; }
    std::span<const JobRank* const> ranks() const { return m_ranks; }
    // Of the first rank whose number is at least that.
    std::size_t positionFrom(std::int64_t number) const;
    bool isAllInMemory() const { return m_isAllInMemory; }
    double sliceCount() const { return m_sliceCount; }

    // These two give null for a rank that has to be left out, which goes to the execution's coverage.
    std::shared_ptr<RankRows> rowsAt(std::size_t position);
    std::shared_ptr<RankRows> rowsWithId(std::int64_t id);
    IndexedPart& partOf(const SqlTable& table);

    // What the memory budget leaves for the query, beside the job. Half is for SQLite, and half for the allowance.
    std::uint64_t room() const { return m_room; }
    Allowance& allowance() { return m_allowance; }

    std::vector<Diagnostic> notes;
    bool usesComparison = false;
    bool usesHighlight = false;

private:
    std::shared_ptr<RankRows> read(const JobRank& rank);

    QueryInputs m_inputs;
    Execution m_execution;
    std::vector<const JobRank*> m_ranks;
    bool m_isAllInMemory;
    double m_sliceCount = 0;
    std::uint64_t m_room;
    Allowance m_allowance;
    std::vector<std::weak_ptr<RankRows>> m_known;
    std::vector<char> m_isLeftOut;
    std::vector<std::shared_ptr<RankRows>> m_lasting;
    std::deque<std::pair<std::shared_ptr<RankRows>, std::uint64_t>> m_recent; // with their bytes, the oldest first
    std::uint64_t m_recentBytes = 0;
    std::size_t m_readings = 0;
    std::map<const SqlTable*, IndexedPart> m_parts;
};

} // namespace traceloom
