#include "core/analysis/findings/finding.h"
#include "core/analysis/registry.h"
#include "core/explorer/residency.h"
#include "widgets/timeline/timeline_model.h"

namespace traceloom {

// TimelineModel's commands that bring something into view.

void TimelineModel::scrollTo(SliceRef slice)
{
    // Undo, step by step, whatever hides it.
    if (!m_selection.scope().hasRank(slice.rank))
        m_selection.setRanks(std::nullopt);
    const auto isHidden = [&] { return m_rows->placesOf(slice).empty(); };
    if (isHidden())
        rearrange([&](Arrangement& arrangement) { arrangement.expandedRanks.insert(slice.rank); });
    if (isHidden())
        rearrange([](Arrangement& arrangement) { arrangement.showsGpuOnly = false; });
    if (isHidden())
        rearrange([](Arrangement& arrangement) { arrangement.filter.clear(); });
    if (isHidden())
        rearrange([&](Arrangement& arrangement) { arrangement.collapsedTracks.insert(keyOfOtherThreads(slice.rank)); });
    if (const std::vector<LanePlace> places = m_rows->placesOf(slice); !places.empty())
        emit laneWanted(places.front());
}

void TimelineModel::reveal(SliceRef slice)
{
    scrollTo(slice);
    const TimeRange range = m_selection.job()->findRank(slice.rank)->range(slice.slice);
    Viewport wanted = viewport();
    const double length = double(range.length());
    if (length > 0 && length < wanted.span / 400)
        wanted = Viewport::showing(range, 20);
    else if (length > wanted.span)
        wanted = Viewport::showing(range, marginOfFit);
    else if (wanted.shareOf(range.start) < 0 || wanted.shareOf(range.end) > 1)
        wanted = Viewport::showing(range).withSpan(wanted.span, 0.5);
    setViewport(wanted);
}

void TimelineModel::showMatches(Showing showing)
{
    const HighlightPtr highlight = m_selection.highlight();
    const JobPtr job = m_selection.job();
    const std::optional<SliceRef> first =
        highlight ? highlight->neighbour(*job, std::nullopt, highlight->extent.start, true) : std::nullopt;
    if (!first)
        return;
    const RankHighlight& own = highlight->ranks.at(first->rank);
    const RowFilter filter = m_selection.chosenRows().filter;
    const std::optional<std::int64_t> culprit = rankToShow(filter);
    std::vector<int> needed{first->rank};
    if (const auto late = highlight->ranks.find(int(culprit.value_or(-1)));
        showing == Showing::SideBySide && late != highlight->ranks.end() && !late->second.matches.empty())
        needed.push_back(late->first);
    if (!own.place.hasDetail() || availabilityOf(*job, needed).awaitsSome) {
        m_selection.whenDetailed(needed, [this, showing, rank = first->rank] {
            if (m_selection.query() && m_selection.job()->findRank(rank)->hasDetail())
                m_selection.showHighlight(*m_selection.query(), showing);
        });
        return;
    }
    if (showing == Showing::SideBySide) {
        for (const JobRank* rank : ranksIn(m_selection.scope(), *job))
            openForScope(rank->number);
        // Without their threads, two ranks fit on the screen together.
        const bool isOnDevices = isOnDevice(own.place.data->role(first->slice));
        m_hidThreadsForScope = isOnDevices && (m_hidThreadsForScope || !m_state.arrangement.showsGpuOnly);
        m_state.arrangement.showsGpuOnly = isOnDevices;
        rebuildRows();
        setScroll(0);
        // The culprit's longest becomes the current slice, so that Details shows its stack.
        const auto longestOf = [](const auto& entry) {
            const auto& [number, matched] = entry;
            std::tuple longest(Nanos(-1), number, noSlice);
            for (const SliceId slice : matched.matches.run(0, matched.place.hasDetail() ? matched.matches.size() : 0)) {
                if (matched.place.data->duration[slice] > std::get<0>(longest))
                    longest = {matched.place.data->duration[slice], number, slice};
            }
            return longest;
        };
        const auto preferred = [&](const auto& entry) {
            return std::pair(entry.first == culprit && !entry.second.flags.empty(), longestOf(entry));
        };
        const auto [length, rank, slice] = longestOf(*std::ranges::max_element(highlight->ranks, {}, preferred));
        m_selection.setCurrent(SliceRef{rank, slice});
        if (isOnDevices)
            return;
        // A thread's stack would push the peer out of sight.
        if (const RowKey peer{int(filter.number("peer").value_or(rank))};
            peer.rank != rank && std::ranges::count(m_state.arrangement.pinned, peer) == 0)
            togglePinned(m_pinnedForScope.emplace_back(peer));
        scrollTo({rank, slice});
        return;
    }

    if (!highlight->jobPath.empty()) {
        zoomTo({highlight->jobPath.front().range.start, highlight->jobPath.back().range.end});
        return;
    }
    if (!own.path.empty() ||
        std::ranges::all_of(own.lanes.summary, [](const Lane& lane) { return lane.slices().empty(); }))
        rearrange([&](Arrangement& arrangement) { arrangement.expandedRanks.insert(first->rank); });
    if (own.path.empty())
        scrollTo(*first);
    if (std::ranges::all_of(highlight->ranks, [](const auto& entry) { return entry.second.matches.size() <= 1; }))
        m_selection.setCurrent(first);
    const TimeRange shown = viewport().range();
    const TimeRange extent = highlight->extent;
    if (!own.path.empty() || extent.length() > shown.length() * 4)
        zoomTo(extent);
    else if (!shown.isReachedBy(extent) || extent.length() < shown.length() / 20)
        setViewport(Viewport::showing(extent, 1));
}

void TimelineModel::showLateness(TimeRange waited)
{
    const SliceRef late = *m_selection.current();
    rearrange([&](Arrangement& arrangement) { arrangement.expandedRanks.insert(late.rank); });
    // A rank that launched the call late was held up on its host.
    const JobRank& rank = *m_selection.job()->findRank(late.rank);
    const SliceId launch = rank.data->launch[late.slice];
    scrollTo({late.rank, launch != noSlice && rank.range(launch).start > waited.start + waited.length() / 2
                             ? launch
                             : late.slice});
    // Its lateness arose before the others began to wait, so as much again is shown.
    const TimeRange call = rank.range(late.slice);
    zoomTo({waited.start - waited.length(), std::min(call.end, waited.end + waited.length() + 1000)});
}

} // namespace traceloom
