#include "widgets/timeline/timeline_model.h"

#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

template <class Value>
void toggleMember(std::set<Value>& set, const Value& value)
{
    if (set.erase(value) == 0)
        set.insert(value);
}

// An operator's arrows may hang on a call within it, or on the operator around it.
std::vector<SliceId> flowTargets(const JobRank& entry, SliceId from, bool forward)
{
    const Rank& rank = *entry.data;
    const auto linked = [&](SliceId slice) {
        return forward ? entry.layout->successors(rank, slice) : entry.layout->predecessors(rank, slice);
    };
    std::vector<SliceId> targets = linked(from);
    const SliceId end = std::min(rank.tracks[rank.trackOf(from)].end, from + 10'000);
    for (SliceId row = from + 1;
         targets.empty() && row < end && rank.parent[row] != noSlice && rank.parent[row] >= from; ++row)
        targets = linked(row);
    for (SliceId row = rank.parent[from]; targets.empty() && row != noSlice; row = rank.parent[row])
        targets = linked(row);
    return targets;
}

} // namespace

TimelineModel::TimelineModel(Selection& selection, QObject* parent) : QObject(parent), m_selection(selection)
{
    connect(&selection, &Selection::jobChanged, this, &TimelineModel::onJobChanged);
    connect(&selection, &Selection::scopeChanged, this, &TimelineModel::onScopeChanged);
    connect(&selection, &Selection::parametersChanged, this, [this] { layOutQueries(); });
    connect(&selection, &Selection::revealRequested, this, &TimelineModel::reveal);
    connect(&selection, &Selection::rangeRevealRequested, this, &TimelineModel::zoomTo);
    connect(&selection, &Selection::matchesWanted, this, &TimelineModel::showMatches);
    connect(&selection, &Selection::latenessWanted, this, &TimelineModel::showLateness);
    connect(&selection, &Selection::gapChanged, this, [this] {
        if (std::exchange(m_zoomsToNextGap, false))
            setViewport(Viewport::showing(*m_selection.gap(), 1));
    });
    connect(&selection, &Selection::currentChanged, this, [this] { m_zoomsToNextGap = false; });
    // In a job of one rank, the ranks in scope never change.
    connect(&selection, &Selection::queryChanged, this, [this] {
        if (!m_selection.query() && std::exchange(m_hidThreadsForScope, false))
            rearrange([](Arrangement& arrangement) { arrangement.showsGpuOnly = false; });
    });
    connect(this, &TimelineModel::viewportChanged, this, [this] { m_selection.setVisibleRange(viewport().range()); });
    onJobChanged();
}

Viewport TimelineModel::viewport() const
{
    const Viewport whole = wholeViewport(m_selection.job()->drawnExtent());
    return m_state.viewport.value_or(whole).keptWithin(whole);
}

void TimelineModel::restore(const TimelineState& state)
{
    m_state = state;
    m_openedForScope.clear();
    m_pinnedForScope.clear();
    m_hidThreadsForScope = false;
    layOutQueries();
    reorder();
    rebuildRows();
    setScroll(state.scroll);
    emit viewportChanged();
    emit marksChanged();
}

void TimelineModel::onJobChanged()
{
    layOutQueries();
    reorder();
    rebuildRows();
    emit viewportChanged();
}

void TimelineModel::onScopeChanged()
{
    const Scope before = std::exchange(m_seenScope, m_selection.scope());
    if (m_seenScope.ranks != before.ranks) {
        // A lone rank has the room for its tracks, and gives it back when the others return.
        const auto loneRank = [&](const Scope& scope) {
            const auto ranks = ranksIn(scope, *m_selection.job());
            return scope.ranks && ranks.size() == 1 ? std::optional(ranks.front()->number) : std::nullopt;
        };
        for (const int opened : std::exchange(m_openedForScope, {}))
            m_state.arrangement.expandedRanks.erase(opened);
        for (const RowKey& pinned : std::exchange(m_pinnedForScope, {}))
            std::erase(m_state.arrangement.pinned, pinned);
        m_state.arrangement.showsGpuOnly &= !std::exchange(m_hidThreadsForScope, false);
        if (const auto lone = loneRank(m_seenScope))
            openForScope(*lone);
        rebuildRows();
    }
    reorder();
    if (m_seenScope.steps && m_seenScope.steps != before.steps)
        zoomTo(extentOf(m_seenScope, *m_selection.job()));
}

void TimelineModel::rebuildRows()
{
    m_rows = arrangeRows(m_selection.job(), m_selection.scope(), m_state.arrangement, m_order, {m_room}, m_queries);
    emit rowsChanged();
}

void TimelineModel::reorder()
{
    if (m_state.arrangement.rankOrder.empty() && m_order.empty()) {
        m_orderJob.cancel();
        return;
    }
    m_orderJob.start([inputs = m_selection.inputs(), key = m_state.arrangement.rankOrder](
                         const Execution& execution) { return orderRanks(*inputs.job, inputs.scope, key, execution); },
                     [this](RankOrder order) {
                         m_order = std::move(order);
                         rebuildRows();
                     });
}

void TimelineModel::openForScope(int rank)
{
    if (m_state.arrangement.expandedRanks.insert(rank).second)
        m_openedForScope.push_back(rank);
}

void TimelineModel::setViewport(std::optional<Viewport> viewport)
{
    const Viewport whole = wholeViewport(m_selection.job()->drawnExtent());
    if (viewport)
        viewport = viewport->span < whole.span ? std::optional(viewport->keptWithin(whole)) : std::nullopt;
    if (std::exchange(m_state.viewport, viewport) != viewport)
        emit viewportChanged();
}

void TimelineModel::zoom(double factor, double anchorShare)
{
    const Viewport now = viewport();
    const double widest = wholeViewport(m_selection.job()->drawnExtent()).span;
    setViewport(now.withSpan(std::min(now.span / factor, widest), std::clamp(anchorShare, 0.0, 1.0)));
}

void TimelineModel::pan(double share)
{
    if (m_state.viewport)
        setViewport(viewport().panned(std::clamp(share, -1.0, 1.0)));
}

void TimelineModel::zoomTo(TimeRange range)
{
    setViewport(Viewport::showing(range, marginOfFit));
}

void TimelineModel::goTo(TimeRange range)
{
    setViewport(range.length() > 0 ? Viewport::showing(range, marginOfFit)
                                   : Viewport::showing(range).withSpan(viewport().span, 0.5));
}

void TimelineModel::setScroll(int scroll)
{
    if (std::exchange(m_state.scroll, scroll) != scroll)
        emit scrollChanged();
}

void TimelineModel::setRoom(int room)
{
    const auto rankCount = int(std::ranges::count(m_rows->scrolling, TimelineRow::Kind::Rank, &TimelineRow::kind));
    const int before = std::exchange(m_room, room);
    if (before != room && (m_state.arrangement.isDense || rankCount * TimelineRow::rankHeight > std::min(before, room)))
        rebuildRows();
}

void TimelineModel::rearrange(const std::function<void(Arrangement&)>& change)
{
    const Arrangement before = m_state.arrangement;
    change(m_state.arrangement);
    if (m_state.arrangement.rankOrder != before.rankOrder)
        reorder();
    if (m_state.arrangement != before)
        rebuildRows();
}

void TimelineModel::toggleOpen(const RowKey& key)
{
    rearrange([&](Arrangement& arrangement) {
        if (key.id.empty())
            toggleMember(arrangement.expandedRanks, key.rank);
        else
            toggleMember(arrangement.collapsedTracks, key);
    });
    if (key.id.empty() && m_state.arrangement.expandedRanks.contains(key.rank))
        m_selection.whenDetailed({key.rank}, [] {});
}

void TimelineModel::setAllExpanded(bool areExpanded)
{
    rearrange([&](Arrangement& arrangement) {
        arrangement.expandedRanks.clear();
        arrangement.collapsedTracks.clear();
        for (const JobRank* rank : drawnRanksIn({}, *m_selection.job())) {
            if (areExpanded)
                arrangement.expandedRanks.insert(rank->number);
        }
    });
}

std::optional<TimeRange> TimelineModel::selectedRange() const
{
    if (const auto current = m_selection.current())
        return m_selection.job()->findRank(current->rank)->range(current->slice);
    if (m_selection.gap())
        return m_selection.gap();
    const Scope& scope = m_selection.scope();
    return scope.range || scope.steps ? std::optional(extentOf(scope, *m_selection.job())) : std::nullopt;
}

void TimelineModel::goToSelection()
{
    const std::optional<TimeRange> range = selectedRange();
    if (!range)
        return;
    const Viewport before = viewport();
    const int scrollBefore = m_state.scroll;
    if (const auto current = m_selection.current())
        reveal(*current);
    if (viewport() == before && m_state.scroll == scrollBefore)
        zoomTo(*range);
}

void TimelineModel::selectNeighbour(bool forward)
{
    const auto current = m_selection.current();
    const std::vector<LanePlace> places = current ? m_rows->placesOf(*current) : std::vector<LanePlace>();
    if (places.empty()) {
        selectFirstInView();
        return;
    }
    const LanePlace& place = places.front();
    const PackedColumn<SliceId>& slices = place.row->lanes()[place.lane].slices();
    if (forward ? place.position + 1 < slices.size() : place.position > 0)
        m_selection.reveal({current->rank, slices[forward ? place.position + 1 : place.position - 1]});
}

void TimelineModel::selectFirstInView()
{
    for (const TimelineRow& row : m_rows->scrolling) {
        for (const Lane& lane : row.top >= m_state.scroll ? row.lanes() : std::span<const Lane>()) {
            const TimeRange shown = row.rank->toOwn(viewport().range());
            if (const SliceId slice = lane.firstReaching(*row.rank->data, shown); slice != noSlice) {
                m_selection.setCurrent(SliceRef{row.key.rank, slice});
                return;
            }
        }
    }
}

void TimelineModel::selectAboveOrBelow(bool below)
{
    const auto current = m_selection.current();
    std::vector<LanePlace> places = current ? m_rows->placesOf(*current) : std::vector<LanePlace>();
    std::erase_if(places, [](const LanePlace& place) { return place.row->isPinnedCopy; });
    if (places.empty()) {
        selectFirstInView();
        return;
    }
    const std::vector<TimelineRow>& rows = m_rows->scrolling;
    const TimeRange shown = viewport().range();
    const Nanos time = std::clamp(places.front().row->rank->range(current->slice).start, shown.start, shown.end);
    const std::ptrdiff_t direction = below ? 1 : -1;
    auto lane = std::ptrdiff_t(places.front().lane) + direction;
    for (std::ptrdiff_t index = places.front().row - rows.data(); index >= 0 && index < std::ssize(rows);
         index += direction) {
        const TimelineRow& row = rows[std::size_t(index)];
        // An open rank's summary repeats its tracks, and would lead back to them.
        const auto lanes = row.kind == TimelineRow::Kind::Rank && row.isOpen ? std::span<const Lane>() : row.lanes();
        if (&row != places.front().row)
            lane = below ? 0 : std::ssize(lanes) - 1;
        for (; lane >= 0 && lane < std::ssize(lanes); lane += direction) {
            const SliceId slice =
                lanes[std::size_t(lane)].sliceNear(*row.rank->data, row.rank->toOwn(time), shown.length() / 20);
            if (slice != noSlice) {
                m_selection.setCurrent(SliceRef{row.key.rank, slice});
                emit laneWanted({&row, std::size_t(lane)});
                return;
            }
        }
    }
}

void TimelineModel::followFlow(bool forward)
{
    const auto current = m_selection.current();
    if (!current)
        return;
    const std::vector<SliceId> targets =
        flowTargets(*m_selection.job()->findRank(current->rank), current->slice, forward);
    if (!targets.empty())
        m_selection.reveal({current->rank, targets.front()});
}

void TimelineModel::turnSliceIntoRange()
{
    const std::optional<TimeRange> range = selectedRange();
    if (!range || range->length() == 0)
        return;
    m_selection.setCurrent(std::nullopt);
    m_selection.setRange(range);
}

void TimelineModel::selectLongestGap()
{
    const Job& job = *m_selection.job();
    const std::vector<const JobRank*> ranks = ranksIn(m_selection.scope(), job);
    if (ranks.empty())
        return;
    const auto current = m_selection.current();
    const GapPlace place{current ? current->rank : ranks.front()->number, {}, extentOf(m_selection.scope(), job)};
    m_selection.whenDetailed({place.rank}, [this, place] {
        m_selection.setGapPlace(place);
        m_zoomsToNextGap = true;
    });
}

void TimelineModel::toggleMark(Nanos fallback)
{
    const TimeRange range = selectedRange().value_or(TimeRange{fallback, fallback});
    if (const auto same = std::ranges::find(m_state.marks, range, &Mark::range); same != m_state.marks.end()) {
        removeMark(std::size_t(same - m_state.marks.begin()));
        return;
    }
    QString note = tr("Mark %1").arg(m_state.marks.size() + 1);
    if (const auto current = m_selection.current()) {
        const JobRank& rank = *m_selection.job()->findRank(current->rank);
        note = toQt(rank.layout->labels[rank.data->type[current->slice]]).left(40);
    }
    m_state.marks.push_back({range, note.toStdString()});
    emit marksChanged();
}

void TimelineModel::setMarkNote(std::size_t mark, const QString& note)
{
    if (mark >= m_state.marks.size())
        return;
    m_state.marks[mark].note = note.toStdString();
    emit marksChanged();
}

void TimelineModel::removeMark(std::size_t mark)
{
    if (mark >= m_state.marks.size())
        return;
    m_state.marks.erase(m_state.marks.begin() + std::ptrdiff_t(mark));
    emit marksChanged();
}

} // namespace traceloom
