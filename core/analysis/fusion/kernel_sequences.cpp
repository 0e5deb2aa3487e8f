#include "core/analysis/engine/declare.h"
#include "core/analysis/fusion/name_sequences.h"
#include "core/base/text.h"

namespace traceloom {
namespace {

constexpr Parameter sequenceQuery{"query", "Operator name", Parameter::Kind::Text,
                                  "aten::", "Look at the outermost CPU slices with this text in their name"};
constexpr Parameter fewestKernels{"min_kernels", "Minimum kernels", Parameter::Kind::Count, "3",
                                  "Shorter sequences are left out"};

std::vector<const Track*> tracksWith(const Rank& rank, const std::vector<char>& marked)
{
    std::vector<const Track*> found;
    for (const Track& track : rank.tracks) {
        if (!track.isOnDevice && std::any_of(rank.type.begin() + track.begin, rank.type.begin() + track.end,
                                             [&](TypeId type) { return marked[type] != 0; }))
            found.push_back(&track);
    }
    return found;
}

// The call tree, with the backward pass below the main thread if there is one of each.
class JoinedTree {
public:
    explicit JoinedTree(const Rank& rank) : m_rank(rank)
    {
        const std::vector<char> isStep = rank.stepMarkerTypes();
        const std::vector<const Track*> mains = tracksWith(rank, isStep);
        std::vector<const Track*> backwards = tracksWith(rank, rank.typesWith(Trait::BackwardOperator));
        std::erase_if(backwards, [&](const Track* track) { return std::ranges::count(mains, track) > 0; });
        if (mains.size() != 1 || backwards.size() != 1)
            return;
        m_backward = backwards.front();
        for (const auto& marked : {rank.typesWith(Trait::BackwardPass), isStep}) {
            for (SliceId slice = mains.front()->begin; slice < mains.front()->end; ++slice) {
                if (marked[rank.type[slice]] != 0)
                    m_holders.push_back(slice);
            }
            if (!m_holders.empty())
                break;
        }
    }

    // visit(slice, parent) for the host's slices, parents first.
    template <class Visit>
    void forEachSlice(Visit visit) const
    {
        for (const bool isBackward : {false, true}) {
            for (const Track& track : m_rank.tracks) {
                if (track.isOnDevice || (&track == m_backward) != isBackward)
                    continue;
                for (SliceId slice = track.begin; slice < track.end; ++slice)
                    visit(slice,
                          isBackward && m_rank.parent[slice] == noSlice ? holderOf(slice) : m_rank.parent[slice]);
            }
        }
    }

private:
    SliceId holderOf(SliceId root) const
    {
        const auto after = std::ranges::upper_bound(m_holders, m_rank.start[root], {},
                                                    [&](SliceId slice) { return m_rank.start[slice]; });
        return after != m_holders.begin() && m_rank.end(after[-1]) >= m_rank.end(root) ? after[-1] : noSlice;
    }

    const Rank& m_rank;
    const Track* m_backward = nullptr;
    std::vector<SliceId> m_holders;
};

// For each host slice, the one at or above it that has the text in its name and is as shallow as any such.
std::vector<SliceId> patternOwners(const ScopedRank& scoped, std::string_view text)
{
    const Rank& rank = scoped.rank();
    const std::vector<char> isAsked = rank.typesWhere(
        [&](const SliceType& type, auto name) { return isHostSlice(type.role) && mentions(name, text); });
    const JoinedTree tree(rank);
    std::vector<std::uint32_t> depths(rank.size());
    std::uint32_t least = ~0U;
    tree.forEachSlice([&](SliceId slice, SliceId parent) {
        depths[slice] = parent == noSlice ? 0 : depths[parent] + 1;
        if (isAsked[rank.type[slice]] != 0 && depths[slice] < least && scoped.contains(slice))
            least = depths[slice];
    });
    std::vector<SliceId> owners(rank.size(), noSlice);
    tree.forEachSlice([&](SliceId slice, SliceId parent) {
        if (depths[slice] > least)
            owners[slice] = owners[parent];
        else if (depths[slice] == least && isAsked[rank.type[slice]] != 0 && scoped.contains(slice))
            owners[slice] = slice;
    });
    return owners;
}

struct PatternUses {
    std::vector<SliceId> slices;
    Total gpu, cpu;
};

std::map<NameSequence, PatternUses> patternsOf(const ScopedRank& scoped, const Parameters& parameters)
{
    const Rank& rank = scoped.rank();
    std::map<NameSequence, PatternUses> patterns;
    if (rank.work.empty())
        return patterns;
    const std::vector<SliceId> owners = patternOwners(scoped, parameters.text(sequenceQuery));
    std::vector<std::pair<SliceId, SliceId>> owned;
    scoped.forEachWork([&](SliceId work, TimeRange) {
        if (rank.launch[work] != noSlice && owners[rank.launch[work]] != noSlice)
            owned.emplace_back(owners[rank.launch[work]], work);
    });
    std::ranges::stable_sort(owned, {}, &std::pair<SliceId, SliceId>::first);

    const std::int64_t fewest = parameters.count(fewestKernels);
    NameSequence names;
    for (std::size_t next = 0; next < owned.size();) {
        const SliceId owner = owned[next].first;
        Total gpu;
        names.assign(1, rank.typeOf(owner).name);
        for (; next < owned.size() && owned[next].first == owner; ++next) {
            names.push_back(rank.typeOf(owned[next].second).name);
            gpu += scoped.clipped(owned[next].second).length();
        }
        if (std::ssize(names) <= fewest)
            continue;
        PatternUses& uses = patterns[names];
        uses.slices.push_back(owner);
        uses.gpu += gpu;
        uses.cpu += scoped.clipped(owner).length();
    }
    return patterns;
}

struct SequenceRow {
    int rank = 0;
    std::string pattern;
    std::int64_t count = 0;
    Total gpu, cpu;
};

std::vector<SequenceRow> kernelSequencesOf(const ScopedRank& scoped, const Parameters& parameters)
{
    std::vector<SequenceRow> rows;
    for (const auto& [names, uses] : patternsOf(scoped, parameters))
        rows.push_back(
            {scoped.number(), joinNames(scoped.rank(), names, "|"), std::ssize(uses.slices), uses.gpu, uses.cpu});
    return largestFirst(std::move(rows), &SequenceRow::count);
}

Matches usesOfPattern(const ScopedRank& scoped, const RowRequest& request)
{
    Matches found;
    for (const auto& [names, uses] : patternsOf(scoped, request.parameters)) {
        if (request.filter.wants("pattern", joinNames(scoped.rank(), names, "|")))
            found.slices.insert(found.slices.end(), uses.slices.begin(), uses.slices.end());
    }
    return found;
}

} // namespace

Analysis kernelSequencesAnalysis()
{
    using R = SequenceRow;
    return AnalysisOf<R>{.about = {"kernel_sequences",
                                   "Frequent kernel sequences",
                                   "The sequences of kernels that operators launch repeatedly.",
                                   {"No outermost operator with that name launches that many kernels in this scope. "
                                    "Lower the minimum (min_kernels) or name other operators (query).",
                                    Recording::KernelsOfOperators}},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::pattern, "pattern", "Operator and its kernels", Unit::Name,
                                      [](std::string_view text) { return sequenceLabel(text, "|"); }},
                                     {&R::count, "count", "Count", Unit::Count},
                                     {&R::gpu, "gpu_us", "GPU time", Unit::Time},
                                     {&R::cpu, "cpu_us", "CPU time", Unit::Time}},
                         .parameters = {&sequenceQuery, &fewestKernels},
                         .rows = ofEachRank(kernelSequencesOf),
                         .page = {Topic::Fusion, "Sequences",
                                  "A frequent sequence with more CPU time than GPU time gains most from being fused."},
                         .keys = {&R::rank, &R::pattern},
                         .bars = {{"Most frequent", {&R::pattern}, &R::count, {Swatch::Computation}}},
                         .slicesOf = usesOfPattern};
}

} // namespace traceloom
