#include "core/analysis/kernels/stream_annotations.h"

namespace traceloom {
namespace {

// The shortest among the first so many annotations of a track, of those that have been added: a Fenwick tree.
class ShortestAnnotations {
public:
    explicit ShortestAnnotations(std::size_t count) : m_tree(count + 1, none) {}

    void add(std::size_t place, Nanos duration, SliceId annotation)
    {
        for (std::size_t node = place + 1; node < m_tree.size(); node += node & (0 - node))
            m_tree[node] = std::min(m_tree[node], {duration, annotation});
    }

    SliceId amongFirst(std::size_t count) const
    {
        std::pair<Nanos, SliceId> shortest = none;
        for (; count > 0; count &= count - 1)
            shortest = std::min(shortest, m_tree[count]);
        return shortest.second;
    }

private:
    static constexpr std::pair<Nanos, SliceId> none{maxTime, noSlice};

    std::vector<std::pair<Nanos, SliceId>> m_tree;
};

// Backwards in time, so that annotations only join: one that ends after some work starts does so for all earlier work.
void annotateTrack(const Rank& rank, const Track& track, std::vector<SliceId>& ofWork)
{
    std::vector<SliceId> annotations;
    std::vector<Nanos> starts;
    std::vector<std::pair<Nanos, std::size_t>> ends; // with their places
    for (SliceId slice = track.begin; slice < track.end; ++slice) {
        if (rank.role(slice) != Role::DeviceAnnotation)
            continue;
        ends.emplace_back(rank.end(slice), annotations.size());
        annotations.push_back(slice);
        starts.push_back(rank.start[slice]);
    }
    std::ranges::sort(ends);
    ShortestAnnotations open(annotations.size());
    for (SliceId work = annotations.empty() ? track.begin : track.end; work-- > track.begin;) {
        if (rank.role(work) != Role::Work)
            continue;
        const TimeRange range = rank.range(work);
        for (; !ends.empty() && ends.back().first > range.start; ends.pop_back())
            open.add(ends.back().second, ends.back().first - starts[ends.back().second],
                     annotations[ends.back().second]);
        const auto later = std::ranges::lower_bound(starts, std::max(range.end, range.start + 1));
        ofWork[work] = open.amongFirst(std::size_t(later - starts.begin()));
    }
}

} // namespace

std::vector<SliceId> streamAnnotationsOf(const Rank& rank)
{
    std::vector<SliceId> annotations;
    for (const Track& track : rank.tracks) {
        if (!track.isOnDevice)
            continue;
        annotations.resize(track.end, noSlice);
        annotateTrack(rank, track, annotations);
    }
    return annotations;
}

} // namespace traceloom
