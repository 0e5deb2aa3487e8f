#pragma once

#include "widgets/selection/selection.h"
#include "widgets/timeline/timeline_rows.h"

namespace traceloom {

// The timeline's own state, and every command on it. Needs no widget.
class TimelineModel : public QObject {
    Q_OBJECT

public:
    explicit TimelineModel(Selection& selection, QObject* parent = nullptr);

    Selection& selection() const { return m_selection; }
    const TimelineState& state() const { return m_state; }
    const Arrangement& arrangement() const { return m_state.arrangement; }
    const std::shared_ptr<const TimelineRows>& rows() const { return m_rows; }
    Viewport viewport() const;
    void restore(const TimelineState& state);

    // Unset follows the whole job as it grows.
    void setViewport(std::optional<Viewport> viewport);
    void zoom(double factor, double anchorShare);
    void pan(double share);
    void zoomTo(TimeRange range);
    // Fits a range, or centres an instant.
    void goTo(TimeRange range);
    void setScroll(int scroll);
    // The height that the ranks should fit into.
    void setRoom(int room);

    void rearrange(const std::function<void(Arrangement&)>& change);
    void toggleOpen(const RowKey& key);
    // Unpinning one of a query's rows removes them all.
    void togglePinned(const RowKey& key);
    bool isPinned(const TimelineRow& row) const;
    // `slices` are those that it gives at present.
    void pinQuery(const QueryTrack& track, const std::shared_ptr<const QueriedSlices>& slices);
    void setAllExpanded(bool areExpanded);

    // Brings the current slice, gap or scope into view; if it is in view already, fills the view with it.
    void goToSelection();
    void selectNeighbour(bool forward);
    void selectAboveOrBelow(bool below);
    void followFlow(bool forward);
    void turnSliceIntoRange();
    void selectLongestGap();

    // Marks the current slice, else the scope's range, else `fallback`; or removes the mark that is there.
    void toggleMark(Nanos fallback);
    void setMarkNote(std::size_t mark, const QString& note);
    void removeMark(std::size_t mark);

signals:
    void viewportChanged();
    void rowsChanged();
    void scrollChanged();
    void marksChanged();
    void queryFailed(const QString& problem);
    void laneWanted(const traceloom::LanePlace& place);

private:
    static constexpr double marginOfFit = 0.08;

    void onJobChanged();
    void onScopeChanged();
    void rebuildRows();
    void reorder();
    void layOutQueries(const std::shared_ptr<const QueriedSlices>& ofLast = nullptr);
    void openForScope(int rank);
    void showMatches(Showing showing);
    void showLateness(TimeRange waited);
    void scrollTo(SliceRef slice);
    void selectFirstInView();
    void reveal(SliceRef slice);
    std::optional<TimeRange> selectedRange() const;

    Selection& m_selection;
    TimelineState m_state;
    std::shared_ptr<const TimelineRows> m_rows;
    Scope m_seenScope;
    // What was changed for the ranks in scope, and is undone when they change.
    std::vector<int> m_openedForScope;
    std::vector<RowKey> m_pinnedForScope;
    bool m_hidThreadsForScope = false;
    RankOrder m_order;
    LatestJob m_orderJob;
    std::vector<QueryLanesPtr> m_queries;
    std::uint64_t m_revisionOfQueries = 0;
    LatestJob m_queryJob;
    int m_room = 400;
    bool m_zoomsToNextGap = false;
};

} // namespace traceloom
