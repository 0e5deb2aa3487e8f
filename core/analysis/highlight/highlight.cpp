#include "core/analysis/highlight/highlight.h"

#include "core/base/text.h"
#include "core/layout/rank_layout.h"
#include "core/structure/threads/backward_threads.h"

#include <algorithm>
#include <utility>

namespace traceloom {
namespace {

using WalkKey = std::tuple<Nanos, int, SliceId>;

std::vector<std::uint8_t> flagsFor(const Rank& rank, const std::vector<SliceId>& matches, bool spreads)
{
    std::vector<std::uint8_t> flags(rank.size());
    bool hasHostMatch = false;
    for (const SliceId slice : matches) {
        flags[slice] = RankHighlight::Lit;
        hasHostMatch |= isHostSlice(rank.role(slice));
    }
    if (hasHostMatch && spreads) {
        for (const Track& track : rank.tracks) {
            for (SliceId slice = track.begin; !track.isOnDevice && slice < track.end; ++slice) {
                if (rank.parent[slice] != noSlice && flags[rank.parent[slice]] != 0)
                    flags[slice] |= RankHighlight::Related;
            }
        }
        const BackwardThreads backward(rank);
        const auto isFlagged = [&](SliceId slice) { return slice != noSlice && flags[slice] != 0; };
        for (const SliceId slice : rank.work) {
            if (const SliceId launch = rank.launch[slice];
                isFlagged(launch) || (launch != noSlice && isFlagged(backward.waiterOf(launch))))
                flags[slice] = RankHighlight::Lit;
        }
    }
    for (const SliceId slice : matches) {
        if (rank.launch[slice] != noSlice)
            flags[rank.launch[slice]] |= RankHighlight::Related;
    }
    return flags;
}

// visit(key of a match, matches, how many of them come before `key`) for each rank.
template <class Visit>
void forEachRankAround(const Highlight& highlight, const Job& job, const WalkKey& key, Visit visit)
{
    for (const JobRank* drawn : drawnRanksIn({}, job)) {
        const JobRank& entry = *drawn;
        const RankHighlight* own = highlight.of(entry.number, *entry.data);
        if (own == nullptr || own->matches.empty())
            continue;
        const auto keyOf = [&](SliceId slice) { return WalkKey(entry.range(slice).start, entry.number, slice); };
        const auto first = std::partition_point(own->matches.begin(), own->matches.end(),
                                                [&](SliceId slice) { return keyOf(slice) < key; });
        visit(keyOf, own->matches, std::size_t(first - own->matches.begin()));
    }
}

std::optional<WalkKey> walkKeyOf(const Job& job, std::optional<SliceRef> ref)
{
    const JobRank* entry = ref ? job.findRank(ref->rank) : nullptr;
    return entry != nullptr ? std::optional(WalkKey(entry->range(ref->slice).start, ref->rank, ref->slice))
                            : std::nullopt;
}

} // namespace

std::vector<SliceId> slicesOfTypes(const ScopedRank& scoped,
                                   const std::function<bool(const SliceType&, std::string_view)>& isWanted)
{
    const Rank& rank = scoped.rank();
    const std::vector<char> marked = rank.typesWhere(std::cref(isWanted));
    if (std::ranges::count(marked, 1) == 0)
        return {};
    return slicesWhere(scoped, [&](SliceId slice) { return marked[rank.type[slice]] != 0; });
}

const RankHighlight* Highlight::of(int number, const Rank& rank) const
{
    const auto found = ranks.find(number);
    return found != ranks.end() && found->second.rank.get() == &rank ? &found->second : nullptr;
}

std::optional<SliceRef> Highlight::neighbour(const Job& job, std::optional<SliceRef> from, Nanos time,
                                             bool forward) const
{
    const WalkKey origin = walkKeyOf(job, from).value_or(WalkKey(time, -1, 0));
    std::optional<WalkKey> next;
    std::optional<WalkKey> wrapped;
    const auto keepNearer = [&](std::optional<WalkKey>& best, const WalkKey& key) {
        if (!best || (forward ? key < *best : key > *best))
            best = key;
    };
    forEachRankAround(*this, job, origin, [&](auto keyOf, const std::vector<SliceId>& matches, std::size_t before) {
        keepNearer(wrapped, keyOf(forward ? matches.front() : matches.back()));
        const std::size_t after = before + (before < matches.size() && keyOf(matches[before]) == origin ? 1 : 0);
        if (forward ? after < matches.size() : before > 0)
            keepNearer(next, keyOf(matches[forward ? after : before - 1]));
    });
    const std::optional<WalkKey> found = next ? next : wrapped;
    return found ? std::optional(SliceRef{std::get<1>(*found), std::get<2>(*found)}) : std::nullopt;
}

std::optional<std::int64_t> Highlight::ordinalOf(const Job& job, SliceRef match) const
{
    const auto key = walkKeyOf(job, match);
    if (!key)
        return std::nullopt;
    std::int64_t ordinal = 1;
    bool isMatch = false;
    forEachRankAround(*this, job, *key, [&](auto keyOf, const std::vector<SliceId>& matches, std::size_t before) {
        ordinal += std::int64_t(before);
        isMatch |= before < matches.size() && keyOf(matches[before]) == *key;
    });
    return isMatch ? std::optional(ordinal) : std::nullopt;
}

LitSlices::LitSlices(const Highlight& highlight) : m_highlight(highlight)
{
    for (const auto& [number, own] : highlight.ranks) {
        const Rank& rank = *own.rank;
        std::vector<char> hasType(rank.types.size());
        std::vector<char> hasStep(rank.steps.size());
        for (SliceId slice = 0; slice < own.flags.size(); ++slice) {
            if (!own.isLit(slice))
                continue;
            if (std::exchange(hasType[rank.type[slice]], 1) == 0) {
                m_names.emplace(rank.name(slice), number);
                if (rank.role(slice) == Role::Work)
                    m_names.emplace(shortName(rank.name(slice)), number);
            }
            if (rank.step[slice] != noStep && std::exchange(hasStep[rank.step[slice]], 1) == 0)
                m_steps.emplace(own.stepNumbers[rank.step[slice]], number);
        }
    }
}

bool LitSlices::hasName(std::string_view name, std::optional<int> rank) const
{
    const auto found = m_names.lower_bound({std::string(name), rank.value_or(0)});
    return found != m_names.end() && found->first == name && (!rank || found->second == rank);
}

bool LitSlices::hasKey(std::optional<int> rank, const std::string& key,
                       const std::function<std::set<std::string>(const RankHighlight&)>& keysOf) const
{
    const auto [entry, isNew] = m_keys.try_emplace(rank);
    for (auto own = m_highlight.ranks.begin(); isNew && own != m_highlight.ranks.end(); ++own) {
        if (rank.value_or(own->first) == own->first && !own->second.matches.empty())
            entry->second.merge(keysOf(own->second));
    }
    return entry->second.contains(key);
}

HighlightPtr resolveHighlight(const HighlightQuery& query, const Job& job, const Scope& scope,
                              const Execution& execution)
{
    const std::function<Matches(const ScopedRank&)> find =
        query.prepare ? query.prepare(job, scope, execution) : query.find;
    const std::vector<const JobRank*> ranks = drawnRanksIn(scope, job);
    auto found = mapRanks(ranks, scope, withoutReading(execution), [&](const ScopedRank& scoped) {
        const Rank& rank = scoped.rank();
        Matches matches = find(scoped);
        RankHighlight own{.rank = scoped.entry().data,
                          .matches = std::move(matches.slices),
                          .path = std::move(matches.path),
                          .isPathOfJob = matches.isPathOfJob,
                          .litTime = Intervals(std::move(matches.litTime))};
        for (StepId step = 0; step < own.rank->steps.size(); ++step)
            own.stepNumbers.push_back(scoped.place().stepNumber(step));
        if (own.matches.empty())
            return std::pair(scoped.number(), std::move(own));
        std::stable_sort(own.matches.begin(), own.matches.end(), [&](SliceId a, SliceId b) {
            return std::pair(rank.start[a], a) < std::pair(rank.start[b], b);
        });
        own.matches.erase(std::unique(own.matches.begin(), own.matches.end()), own.matches.end());
        own.flags = flagsFor(rank, own.matches, own.path.empty());
        own.lanes = scoped.layout().lanes.filtered(rank, own.flags, RankHighlight::Lit);
        for (std::size_t kind = 0; kind < own.hostSpanLanes.size(); ++kind)
            own.hostSpanLanes[kind] = scoped.layout().hostSpans[kind].filtered(own.flags);
        own.matchLane = Lane(rank, own.matches);
        return std::pair(scoped.number(), std::move(own));
    });
    auto highlight = std::make_shared<Highlight>(Highlight{query.label});
    highlight->unsearchedRanks = std::ssize(ranks) - std::ssize(found);
    for (auto& [number, own] : found) {
        highlight->count += std::ssize(own.matches);
        TimeRange extent = TimeRange::nothing();
        for (const SliceId slice : own.matches)
            extent = extent.united(own.rank->range(slice));
        if (const std::vector<TimeRange>& lit = own.litTime.ranges(); !lit.empty())
            extent = extent.clipped({lit.front().start, lit.back().end});
        for (const PathLeg& leg : own.isPathOfJob ? std::span(own.path) : std::span<PathLeg>())
            highlight->jobPath.push_back({number, leg.slice, job.findRank(number)->toJob(leg.range)});
        if (extent.isValid())
            highlight->extent = highlight->extent.united(job.findRank(number)->toJob(extent));
        highlight->ranks.emplace(number, std::move(own));
    }
    std::ranges::stable_sort(highlight->jobPath, {}, [](const JobPathLeg& leg) { return leg.range.end; });
    return highlight;
}

} // namespace traceloom
