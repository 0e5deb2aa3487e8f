#include "core/model/building/adoption.h"
#include "core/model/building/rank_builder.h"

#include <map>
#include <numeric>
#include <unordered_map>

namespace traceloom {
namespace {

// Gives another rank the types and args that its rows need, each once.
class RowCopier {
public:
    RowCopier(const Rank& from, RankBuilder& to) : m_from(from), m_to(to) {}

    SliceId copy(SliceId row, TrackId track)
    {
        const ArgsRef args = m_to.argStore().add(setLike(m_from.args[row].set), m_from.argStore.ids(m_from.args[row]));
        return m_to.addSlice(track, typeLike(m_from.type[row]), m_from.start[row], m_from.duration[row], args);
    }

private:
    TypeId typeLike(TypeId id)
    {
        const auto [entry, isNew] = m_types.try_emplace(id);
        if (isNew)
            entry->second = m_to.addType(adoptedType(m_from, m_from.types[id], m_to.strings()));
        return entry->second;
    }

    ArgSetId setLike(ArgSetId id)
    {
        const auto [entry, isNew] = m_sets.try_emplace(id);
        if (isNew && id != 0)
            entry->second = m_to.argStore().addSet(adoptedArgs(m_from, id, m_to.strings()));
        return entry->second;
    }

    const Rank& m_from;
    RankBuilder& m_to;
    std::unordered_map<TypeId, TypeId> m_types;
    std::unordered_map<ArgSetId, ArgSetId> m_sets;
};

} // namespace

void RankBuilder::splitInto(std::span<RankBuilder* const> builderOfTrack, RankBuilder& first) &&
{
    std::map<RankBuilder*, RowCopier> copiers;
    std::map<std::string, RankBuilder*> builderOfProcess;
    std::vector<std::pair<RowCopier*, TrackId>> places;
    for (TrackId track = 0; track < m_rank.tracks.size(); ++track) {
        RankBuilder& to = *builderOfTrack[track];
        places.emplace_back(&copiers.try_emplace(&to, m_rank, to).first->second, TrackId(to.tracks().size()));
        to.tracks().push_back(m_rank.tracks[track]);
        builderOfProcess.try_emplace(m_rank.tracks[track].process, &to);
    }
    PlainColumn<SliceId> newRow(m_rank.size(), noSlice);
    for (SliceId row = 0; row < m_rank.size(); ++row) {
        if (m_track[row] < places.size())
            newRow[row] = places[m_track[row]].first->copy(row, places[m_track[row]].second);
    }
    for (const Correlated& entry : m_correlated) {
        if (newRow[entry.slice] != noSlice)
            builderOfTrack[m_track[entry.slice]]->addCorrelation(newRow[entry.slice], entry.correlation);
    }
    for (const FlowEnd& end : m_flowEnds) {
        const TrackId track = end.slice != noSlice ? m_track[end.slice] : end.track;
        if (track == droppedRow)
            continue;
        builderOfTrack[track]->addFlowEnd({end.kind, end.id, places[track].second, end.time, end.phase,
                                           end.slice != noSlice ? newRow[end.slice] : noSlice});
    }
    for (Counter& counter : m_rank.counters)
        builderOfProcess.try_emplace(counter.process, &first).first->second->counters().push_back(std::move(counter));
    *this = RankBuilder();
}

void RankBuilder::copyInto(RankBuilder& part, const std::function<bool(SliceId, TrackId)>& isWanted) const
{
    RowCopier copier(m_rank, part);
    part.tracks() = m_rank.tracks;
    PlainColumn<SliceId> newRow(m_rank.size(), noSlice);
    std::vector<char> hasRows(m_rank.tracks.size());
    forEachRow([&](SliceId row, TrackId track) {
        if (isWanted(row, track)) {
            newRow[row] = copier.copy(row, track);
            hasRows[track] = 1;
        }
    });
    for (const Correlated& entry : m_correlated) {
        if (newRow[entry.slice] != noSlice)
            part.addCorrelation(newRow[entry.slice], entry.correlation);
    }
    for (const FlowEnd& end : m_flowEnds) {
        if (end.slice != noSlice ? newRow[end.slice] != noSlice : hasRows[end.track] != 0)
            part.addFlowEnd(
                {end.kind, end.id, end.track, end.time, end.phase, end.slice != noSlice ? newRow[end.slice] : noSlice});
    }
}

} // namespace traceloom
