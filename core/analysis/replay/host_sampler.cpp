#include "core/analysis/replay/host_sampler.h"

namespace traceloom {

HostShare HostSampler::shareOf(SliceId slice, double share) const
{
    return {std::string(m_rank.strings[frameOf(slice)]), m_places.of(slice), share};
}

SliceId HostSampler::innermostAt(Nanos time) const
{
    SliceId found = noSlice;
    for (const TrackId thread : m_host.threads) {
        const SliceId after = m_rank.firstFrom(m_rank.tracks[thread], time + 1);
        SliceId slice = after > m_rank.tracks[thread].begin ? after - 1 : noSlice;
        while (slice != noSlice && m_rank.end(slice) <= time)
            slice = m_rank.parent[slice];
        found = slice != noSlice && (found == noSlice || m_rank.start[slice] > m_rank.start[found]) ? slice : found;
    }
    return found;
}

std::vector<SliceId> HostSampler::samplesOf(const Intervals& time) const
{
    const auto length = double(time.lengthWithin(m_host.extent));
    std::vector<SliceId> samples;
    double passed = 0;
    for (const TimeRange range : time.ranges()) {
        const auto next = [&] { return (double(samples.size()) + 0.5) * length / hostSampleCount - passed; };
        while (samples.size() < hostSampleCount && next() < double(range.length()))
            samples.push_back(innermostAt(range.start + Nanos(next())));
        passed += double(range.length());
    }
    std::erase(samples, noSlice);
    return samples;
}

std::map<std::string, std::size_t> HostSampler::placesOf(std::span<const SliceId> slices) const
{
    std::map<std::string, std::size_t> counts;
    for (auto slice = slices.begin(); slice != slices.end();) {
        const auto next = std::find_if(slice, slices.end(), [&](SliceId other) { return other != *slice; });
        counts[m_places.of(*slice)] += std::size_t(next - slice);
        slice = next;
    }
    return counts;
}

std::string HostSampler::commonestPlaceOf(std::span<const SliceId> slices) const
{
    return commonestOf(placesOf(slices));
}

} // namespace traceloom
