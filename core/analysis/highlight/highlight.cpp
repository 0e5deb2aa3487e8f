#include "core/analysis/highlight/highlight.h"

#include "core/structure/threads/backward_threads.h"

#include <algorithm>
#include <utility>

namespace traceloom {
namespace {

using WalkKey = std::tuple<Nanos, int, SliceId>;

// visit(key of the nth match, their count, how many of them come before `key`) for each rank.
template <class Visit>
void forEachRankAround(const Highlight& highlight, const Job& job, const WalkKey& key, Visit visit)
{
    for (const JobRank* drawn : drawnRanksIn({}, job)) {
        const RankHighlight* own = highlight.matchesOn(*drawn);
        if (own == nullptr || own->matches.empty())
            continue;
        const auto keyOf = [&](std::size_t nth) {
            return WalkKey(drawn->toJob(own->starts[nth]), drawn->number, own->matches[nth]);
        };
        std::size_t before = 0;
        for (std::size_t stride = std::bit_floor(own->matches.size()); stride > 0; stride /= 2)
            before += before + stride <= own->matches.size() && keyOf(before + stride - 1) < key ? stride : 0;
        visit(keyOf, own->matches.size(), before);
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

bool RankMatches::fit(const Rank& rank) const
{
    const auto isSlice = [&](SliceId slice) { return slice < rank.size(); };
    return std::all_of(matches.begin(), matches.end(), isSlice) && std::ranges::all_of(path, isSlice, &PathLeg::slice);
}

HighlightOrigin originOf(const Highlight* highlight)
{
    return highlight != nullptr ? HighlightOrigin{highlight->recipe, highlight->scope, highlight->settings}
                                : HighlightOrigin();
}

const RankHighlight* Highlight::of(int number, const Rank& rank) const
{
    const auto found = ranks.find(number);
    return found != ranks.end() && found->second.place.data.get() == &rank && !rank.absentRows ? &found->second
                                                                                               : nullptr;
}

const RankHighlight* Highlight::matchesOn(const JobRank& rank) const
{
    const auto found = ranks.find(rank.number);
    if (found == ranks.end())
        return nullptr;
    const JobRank& searched = found->second.place;
    return searched.data == rank.data || (rank.summary && searched.summary == rank.summary) ? &found->second : nullptr;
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
    forEachRankAround(*this, job, origin, [&](auto keyOf, std::size_t size, std::size_t before) {
        keepNearer(wrapped, keyOf(forward ? 0 : size - 1));
        const std::size_t after = before + (before < size && keyOf(before) == origin ? 1 : 0);
        if (forward ? after < size : before > 0)
            keepNearer(next, keyOf(forward ? after : before - 1));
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
    forEachRankAround(*this, job, *key, [&](auto keyOf, std::size_t size, std::size_t before) {
        ordinal += std::int64_t(before);
        isMatch |= before < size && keyOf(before) == *key;
    });
    return isMatch ? std::optional(ordinal) : std::nullopt;
}

std::vector<std::uint8_t> flagsFor(const Rank& rank, const RankMatches& matches)
{
    std::vector<std::uint8_t> flags(rank.size());
    bool hasHostMatch = false;
    for (const SliceId slice : matches.matches) {
        flags[slice] = RankHighlight::Lit;
        hasHostMatch |= isHostSlice(rank.role(slice));
    }
    if (hasHostMatch && matches.path.empty()) {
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
    for (const SliceId slice : matches.matches) {
        if (rank.launch[slice] != noSlice)
            flags[rank.launch[slice]] |= RankHighlight::Related;
    }
    return flags;
}

std::shared_ptr<const RankHighlight> highlightOf(const Highlight* highlight, const ScopedRank& scoped)
{
    const RankHighlight* own = highlight != nullptr ? highlight->matchesOn(scoped.place()) : nullptr;
    if (own != nullptr && own->place.hasDetail() && own->place.data == scoped.place().data)
        return {std::shared_ptr<void>(), own};
    if (own == nullptr || own->matches.empty() || !own->fit(scoped.rank()))
        return nullptr;
    return std::make_shared<const RankHighlight>(
        RankHighlight{static_cast<const RankMatches&>(*own), scoped.entry(), flagsFor(scoped.rank(), *own)});
}

LitSlices::LitSlices(const Highlight& highlight, Execution execution)
    : m_highlight(highlight), m_execution(std::move(execution))
{
    for (const auto& [number, own] : highlight.ranks)
        m_names.insert(own.litNames.begin(), own.litNames.end());
}

bool LitSlices::hasName(std::string_view name, std::optional<int> rank) const
{
    const std::uint64_t hash = stableHash(name);
    if (!rank)
        return m_names.contains(hash);
    const auto own = m_highlight.ranks.find(*rank);
    return own != m_highlight.ranks.end() && std::ranges::binary_search(own->second.litNames, hash);
}

bool LitSlices::hasStep(std::int64_t step, int rank) const
{
    const auto own = m_highlight.ranks.find(rank);
    return own != m_highlight.ranks.end() && std::ranges::binary_search(own->second.litSteps, step);
}

bool LitSlices::hasKey(std::optional<int> rank, const std::string& key,
                       const std::function<std::set<std::string>(const RankHighlight&)>& keysOf) const
{
    const auto [entry, isNew] = m_keys.try_emplace(rank);
    std::vector<const JobRank*> ranks;
    for (auto own = m_highlight.ranks.begin(); isNew && own != m_highlight.ranks.end(); ++own) {
        if (rank.value_or(own->first) == own->first && !own->second.matches.empty())
            ranks.push_back(&own->second.place);
    }
    const auto keysOfRank = [&](const ScopedRank& scoped) {
        const std::shared_ptr<const RankHighlight> own = highlightOf(&m_highlight, scoped);
        return own ? keysOf(*own) : std::set<std::string>();
    };
    if (!ranks.empty()) {
        for (std::set<std::string>& keys : mapRanks(ranks, {}, m_execution, keysOfRank))
            entry->second.merge(keys);
    }
    return entry->second.contains(key);
}

} // namespace traceloom
