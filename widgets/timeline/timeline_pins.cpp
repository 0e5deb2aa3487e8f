#include "widgets/timeline/timeline_model.h"

#include "core/base/text.h"
#include "widgets/support/qt_text.h"

// TimelineModel's pinned rows, and its tracks of queries.

namespace traceloom {

void TimelineModel::togglePinned(const RowKey& key)
{
    for (const std::vector<TimelineRow>* rows : {&m_rows->pinned, &m_rows->scrolling}) {
        const auto row = std::ranges::find(*rows, key, &TimelineRow::key);
        if (row != rows->end() && row->kind == TimelineRow::Kind::Group)
            return;
        if (row != rows->end() && row->kind == TimelineRow::Kind::Query) {
            std::erase(m_state.queryTracks, m_rows->queries[row->index]->track);
            layOutQueries();
            rebuildRows();
            return;
        }
    }
    rearrange([&](Arrangement& arrangement) {
        if (std::erase(arrangement.pinned, key) == 0)
            arrangement.pinned.push_back(key);
    });
}

bool TimelineModel::isPinned(const TimelineRow& row) const
{
    return row.kind == TimelineRow::Kind::Query || std::ranges::count(m_state.arrangement.pinned, row.key) > 0;
}

// It takes the place of one with the same title, as after a query was edited.
void TimelineModel::pinQuery(const QueryTrack& track, const std::shared_ptr<const QueriedSlices>& slices)
{
    const auto titleOfTrack = [](const QueryTrack& own) {
        return trimmed(own.sql).starts_with("--") ? titleOfQuery(own.sql) : own.sql;
    };
    std::erase_if(m_state.queryTracks, [&](const QueryTrack& own) { return titleOfTrack(own) == titleOfTrack(track); });
    m_state.queryTracks.push_back(track);
    layOutQueries(slices);
}

void TimelineModel::layOutQueries(const std::shared_ptr<const QueriedSlices>& ofLast)
{
    const std::vector<QueryTrack>& tracks = m_state.queryTracks;
    std::erase_if(m_queries, [&](const QueryLanesPtr& own) { return std::ranges::count(tracks, own->track) == 0; });
    if (tracks.empty()) {
        m_queryJob.cancel();
        return;
    }
    // A query may take minutes, and gives the same slices whichever ranks are in memory.
    std::vector<std::shared_ptr<const QueriedSlices>> known(tracks.size());
    for (const QueryLanesPtr& own : m_queries) {
        if (m_revisionOfQueries == m_selection.jobRevision())
            known[std::size_t(std::ranges::find(tracks, own->track) - tracks.begin())] = own->slices;
    }
    known.back() = ofLast ? ofLast : known.back();
    m_queryJob.setReach(Coverage::Reach::Files);
    m_queryJob.start(
        [tracks, known, inputs = m_selection.inputs()](const Execution& execution) {
            std::vector<QueryLanesPtr> queries(tracks.size());
            for (std::size_t i = 0; i < tracks.size(); ++i)
                queries[i] =
                    freedInBackground(layOutQuery(tracks[i], known[i], inputs.job, inputs.parameters, execution));
            return queries;
        },
        [this, revision = m_selection.jobRevision()](std::vector<QueryLanesPtr> queries) {
            m_queries = std::move(queries);
            m_revisionOfQueries = revision;
            rebuildRows();
            for (const QueryLanesPtr& own : m_queries) {
                if (!own->problem.empty())
                    emit queryFailed(
                        tr("The track “%1” is empty: %2").arg(toQt(own->title), printableText(own->problem)));
            }
        });
}

} // namespace traceloom
