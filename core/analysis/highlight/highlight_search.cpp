#include "core/analysis/highlight/highlight_search.h"

#include "core/analysis/highlight/remote_matches.h"
#include "core/base/sorted_runs.h"
#include "core/base/text.h"
#include "core/layout/rank_layout.h"

#include <utility>

namespace traceloom {
namespace {

void noteWhatIsLit(const ScopedRank& scoped, std::span<const std::uint8_t> flags, RankMatches& found)
{
    const Rank& rank = scoped.rank();
    std::vector<char> hasType(rank.types.size());
    std::vector<char> hasStep(rank.steps.size());
    for (SliceId slice = 0; slice < flags.size(); ++slice) {
        if ((flags[slice] & RankHighlight::Lit) == 0)
            continue;
        if (std::exchange(hasType[rank.type[slice]], 1) == 0) {
            found.litNames.push_back(stableHash(rank.name(slice)));
            if (rank.role(slice) == Role::Work)
                found.litNames.push_back(stableHash(shortName(rank.name(slice))));
        }
        if (const StepId step = rank.step[slice]; step != noStep && std::exchange(hasStep[step], 1) == 0)
            found.litSteps.push_back(scoped.place().stepNumber(step));
    }
    std::ranges::sort(found.litNames);
    std::ranges::sort(found.litSteps);
}

RankMatches summaryOfMatches(const ScopedRank& scoped, Matches given)
{
    RankMatches found{.path = std::move(given.path),
                      .isPathOfJob = given.isPathOfJob,
                      .litTime = Intervals(std::move(given.litTime))};
    if (given.slices.empty())
        return found;
    const Rank& rank = scoped.rank();
    mergeSortedRuns(given.slices.begin(), given.slices.end(),
                    [&](SliceId a, SliceId b) { return std::pair(rank.start[a], a) < std::pair(rank.start[b], b); });
    given.slices.erase(std::unique(given.slices.begin(), given.slices.end()), given.slices.end());
    found.matches = PackedColumn<SliceId>(given.slices);
    std::vector<TimeRange> ranges;
    for (const SliceId slice : given.slices) {
        const TimeRange range = rank.range(slice);
        found.starts.push_back(range.start);
        found.extent = found.extent.united(range);
        if (scoped.place().summary)
            ranges.push_back(range);
    }
    found.starts.seal();
    if (const std::vector<TimeRange>& lit = found.litTime.ranges(); !lit.empty())
        found.extent = found.extent.clipped({lit.front().start, lit.back().end});
    const std::vector<std::uint8_t> flags = flagsFor(rank, found);
    noteWhatIsLit(scoped, flags, found);
    if (scoped.place().summary) {
        found.litPicture =
            coarsePictureOf(rank, [&](SliceId slice) { return (flags[slice] & RankHighlight::Lit) != 0; });
        found.matchPicture.extent = rank.extent;
        found.matchPicture.add(CoarsePicture::Computation, ranges);
    }
    return found;
}

void layOutMatches(RankHighlight& own)
{
    const Rank& rank = *own.place.data;
    own.flags = flagsFor(rank, own);
    own.lanes = own.place.layout->lanes.filtered(rank, own.flags, RankHighlight::Lit);
    for (std::size_t kind = 0; kind < own.hostSpanLanes.size(); ++kind)
        own.hostSpanLanes[kind] = own.place.layout->hostSpans[kind].filtered(own.flags);
    own.matchLane = Lane(rank, PlainColumn<SliceId>(own.matches.begin(), own.matches.end()));
}

} // namespace

std::map<int, std::shared_ptr<const RankMatches>> HighlightSearch::search(const Job& job, const Execution& execution)
{
    std::unique_lock lock(m_mutex);
    std::map<int, std::shared_ptr<const RankMatches>> found = m_found;
    lock.unlock();
    std::vector<const JobRank*> ranks = drawnRanksIn(m_scope, job);
    const auto isSearched = [&](const JobRank* rank) { return found.contains(rank->number); };
    std::erase_if(ranks, isSearched);
    const MatchesByRank ofHost = matchesFromHost({m_query.recipe, m_scope, m_query.settings}, job, ranks, execution);
    found.insert(ofHost.begin(), ofHost.end());
    std::erase_if(ranks, isSearched);
    lock.lock();
    m_found.insert(ofHost.begin(), ofHost.end());
    lock.unlock();
    if (ranks.empty())
        return found;
    const std::function<Matches(const ScopedRank&)> find =
        m_query.prepare ? m_query.prepare(job, m_scope, execution) : m_query.find;
    // What was prepared without some ranks may give other matches with them.
    const bool isFinal = !execution.coverage->couldReachMore();
    const auto searchRank = [&](const ScopedRank& scoped) {
        const auto own = std::make_shared<const RankMatches>(summaryOfMatches(scoped, find(scoped)));
        if (const std::lock_guard again(m_mutex); isFinal)
            m_found.emplace(scoped.number(), own);
        return std::pair(scoped.number(), own);
    };
    std::ranges::copy(mapRanks(ranks, m_scope, execution, searchRank), std::inserter(found, found.end()));
    return found;
}

HighlightPtr HighlightSearch::resolve(const Job& job, const Execution& execution)
{
    auto highlight = std::make_shared<Highlight>(
        Highlight{.label = m_query.label, .recipe = m_query.recipe, .scope = m_scope, .settings = m_query.settings});
    std::vector<RankHighlight*> inMemory;
    for (const auto& [number, found] :
         search(job, {execution.stop, execution.coverage ? execution.coverage : std::make_shared<Coverage>()})) {
        const JobRank& rank = *job.findRank(number);
        if (rank.source && rank.hasDetail() && !found->fit(*rank.data))
            continue;
        RankHighlight& own = highlight->ranks.emplace(number, RankHighlight{*found, rank}).first->second;
        if (rank.hasDetail() && !own.matches.empty())
            inMemory.push_back(&own);
        highlight->count += std::ssize(own.matches);
        for (const PathLeg& leg : own.isPathOfJob ? std::span(own.path) : std::span<PathLeg>())
            highlight->jobPath.push_back({number, leg.slice, rank.toJob(leg.range)});
        if (own.extent.isValid())
            highlight->extent = highlight->extent.united(rank.toJob(own.extent));
    }
    parallelFor(inMemory.size(), execution, [&](std::size_t i) { layOutMatches(*inMemory[i]); });
    highlight->unsearchedRanks = std::ssize(drawnRanksIn(m_scope, job)) - std::ssize(highlight->ranks);
    std::ranges::stable_sort(highlight->jobPath, {}, [](const JobPathLeg& leg) { return leg.range.end; });
    return highlight;
}

} // namespace traceloom
