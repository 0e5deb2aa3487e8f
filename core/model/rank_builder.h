#pragma once

#include "core/base/parallel.h"
#include "core/model/diagnostic.h"
#include "core/model/rank.h"
#include "core/model/rank_links.h"
#include "core/model/work_rules.h"

#include <memory>
#include <stop_token>

namespace traceloom {

// Takes the events of one capture in any order. Sorting, nesting and linking happen once, in finish(),
// the same way for every format.
class RankBuilder {
public:
    explicit RankBuilder(WorkRules userRules = {}) : m_userRules(std::move(userRules)) {}

    StringPool& strings() { return m_rank.strings; }
    ArgStore& argStore() { return m_rank.argStore; }
    RankInfo& info() { return m_rank.info; }

    // The rows so far, in the order in which they were added, and the track of each.
    Rank& draft() { return m_rank; }
    std::vector<TrackId>& trackOfRow() { return m_track; }
    const WorkRules& userRules() const { return m_userRules; }

    void reserve(std::size_t slices);
    // Work without a class gets one here.
    TypeId addType(const SliceType& type);
    TrackId addTrack(std::string process, std::string thread);
    std::vector<Track>& tracks() { return m_rank.tracks; }
    std::vector<Counter>& counters() { return m_rank.counters; }

    // An API call and the device slices it caused share a non-zero `correlation`.
    SliceId addSlice(TrackId track, TypeId type, Nanos start, Nanos duration, ArgsRef args = {},
                     std::int64_t correlation = 0);
    void addCorrelation(SliceId row, std::int64_t correlation) { append(m_correlated, {correlation, row}); }
    void addStep(std::int64_t number, TimeRange range) { m_steps.push_back({number, range}); }
    void addFlowEnd(const FlowEnd& end) { m_flowEnds.push_back(end); }
    std::size_t sliceCount() const { return m_track.size(); }

    // Drops the slices with a start and a duration of 0 if all others start over a second later,
    // since they were never timed.
    Tally dropUntimedSlices();

    // Moves all that is not on the device, and the ends of flows, to a new track with the same ids.
    void splitOffHostThread(TrackId shared);
    // Hands each track to another builder. Counters follow their process, or go to the first.
    void splitInto(std::span<RankBuilder* const> builderOfTrack, RankBuilder& first) &&;
    // The track of the launch of each track's first correlated device slice, else the track itself.
    std::vector<TrackId> launchingTracks() const;

    std::shared_ptr<const Rank> finish(const Execution& execution = {}) &&;

private:
    std::vector<SliceId> sortedRows(std::vector<TrackId>& newTrackId, const Execution& execution);
    std::vector<Flow> takeLaunches();

    void renumber(const std::vector<SliceId>& newRow, const std::vector<TrackId>& newTrack);

    WorkRules m_userRules;
    Rank m_rank;
    std::vector<TrackId> m_track;
    std::vector<Correlated> m_correlated;
    std::vector<Step> m_steps;
    std::vector<FlowEnd> m_flowEnds;
};

inline SliceId RankBuilder::addSlice(TrackId track, TypeId type, Nanos start, Nanos duration, ArgsRef args,
                                     std::int64_t correlation)
{
    const Role role = m_rank.types[type].role;
    if (isOnDevice(role))
        m_rank.tracks[track].isOnDevice = true;
    if (correlation != 0)
        addCorrelation(m_rank.size(), correlation);
    append(m_track, track);
    append(m_rank.start, start);
    append(m_rank.duration, duration);
    append(m_rank.type, type);
    append(m_rank.args, args);
    return m_rank.size() - 1;
}

} // namespace traceloom
