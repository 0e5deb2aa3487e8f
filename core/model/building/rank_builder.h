#pragma once

#include "core/base/parallel.h"
#include "core/model/building/rank_links.h"
#include "core/model/rank.h"

#include <functional>

namespace traceloom {

// Takes the events of one capture in any order. Sorting, nesting and linking happen once, in finish(),
// the same way for every format.
class RankBuilder {
public:
    static constexpr TrackId droppedRow = ~TrackId(0);

    RankBuilder() = default;
    // Goes back to how the rank was before it got its classes.
    explicit RankBuilder(Rank finished);

    StringPool& strings() { return m_rank.strings; }
    ArgStore& argStore() { return m_rank.argStore; }
    RankInfo& info() { return m_rank.info; }
    std::vector<Track>& tracks() { return m_rank.tracks; }
    std::vector<Counter>& counters() { return m_rank.counters; }
    PlainColumn<FlowEnd>& flowEnds() { return m_flowEnds; }

    // The rows so far, in the order in which they were added, and the track of each.
    Rank& draft() { return m_rank; }
    PackedColumn<TrackId>& trackOfRow() { return m_track; }
    // visit(row, track) for those that were not dropped.
    template <class Visit>
    void forEachRow(Visit visit) const
    {
        // Not a scan, since `visit` may add rows, which moves the columns.
        for (SliceId row = 0, count = m_rank.size(); row < count; ++row) {
            if (const TrackId track = m_track[row]; track != droppedRow)
                visit(row, track);
        }
    }
    std::vector<SliceId> rowsOfTypes(const std::vector<char>& markedTypes) const;
    std::vector<Roles> rolesOfTracks() const;

    TypeId addType(const SliceType& type);
    TrackId addTrack(std::string process, std::string thread);
    // Adds, or finds, the derived track for work of one class that ran on the host.
    TrackId hostWorkTrack(WorkClass workClass);
    // An API call and the device slices it caused share a non-zero `correlation`.
    SliceId addSlice(TrackId track, TypeId type, Nanos start, Nanos duration, ArgsRef args = {},
                     std::int64_t correlation = 0);
    void addCorrelation(SliceId row, std::int64_t correlation) { m_correlated.push_back({correlation, row}); }
    void addStep(const StepMark& mark, std::string_view source);
    void addFlowEnd(const FlowEnd& end) { m_flowEnds.push_back(end); }
    void drop(SliceId row) { m_track.set(row, droppedRow); }
    std::size_t sliceCount() const { return m_track.size(); }

    // Hands each track to another builder. Counters follow their process, or go to the first.
    void splitInto(std::span<RankBuilder* const> builderOfTrack, RankBuilder& first) &&;
    // Adds some of the rows to an empty builder, with their tracks, correlations and flows.
    void copyInto(RankBuilder& part, const std::function<bool(SliceId, TrackId)>& isWanted) const;
    const PackedColumn<Correlated>& correlations() const { return m_correlated; }

    Rank finish(const Execution& execution = {}) &&;

private:
    PlainColumn<SliceId> sortedRows(std::vector<TrackId>& newTrackId, const Execution& execution);
    void matchCorrelations();
    void renumber(std::span<const SliceId> newRow, const std::vector<TrackId>& newTrack);

    Rank m_rank;
    PackedColumn<TrackId> m_track;
    PackedColumn<Correlated> m_correlated;
    PackedColumn<Flow> m_launches;
    PlainColumn<FlowEnd> m_flowEnds;
};

inline SliceId RankBuilder::addSlice(TrackId track, TypeId type, Nanos start, Nanos duration, ArgsRef args,
                                     std::int64_t correlation)
{
    if (correlation != 0)
        addCorrelation(m_rank.size(), correlation);
    m_track.push_back(track);
    m_rank.start.push_back(start);
    m_rank.duration.push_back(duration);
    m_rank.type.push_back(type);
    m_rank.args.push_back(args);
    return m_rank.size() - 1;
}

} // namespace traceloom
