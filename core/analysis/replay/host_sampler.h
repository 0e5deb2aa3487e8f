#pragma once

#include "core/analysis/replay/code_place.h"
#include "core/analysis/replay/host_activity.h"
#include "core/analysis/replay/rank_evidence.h"

namespace traceloom {

constexpr std::size_t hostSampleCount = 1000;
// What takes less is no evidence.
constexpr double leastShareOfTrace = 0.005;

template <class Key>
Key commonestOf(const std::map<Key, std::size_t>& counts)
{
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

// Tells what a rank's host does in some of its time, at a cost that does not grow with the trace.
class HostSampler {
public:
    HostSampler(const Rank& rank, const HostActivity& host)
        : m_rank(rank), m_host(host), m_places(rank), m_marksSteps(rank.stepMarkerTypes())
    {
    }

    // Of the driving threads, the one that has entered a slice last is the one that runs.
    SliceId innermostAt(Nanos time) const;
    // The innermost slices at even distances. Where there is none, the sample is left out.
    std::vector<SliceId> samplesOf(const Intervals& time) const;

    StringId frameOf(SliceId slice) const { return m_rank.typeOf(slice).frame; }
    bool marksStep(SliceId slice) const { return m_marksSteps[m_rank.type[slice]] != 0; }
    std::string placeOf(SliceId slice) const { return m_places.of(slice); }
    HostShare shareOf(SliceId slice, double share) const;
    // With the number of these slices in each.
    std::map<std::string, std::size_t> placesOf(std::span<const SliceId> slices) const;
    std::string commonestPlaceOf(std::span<const SliceId> slices) const;

private:
    const Rank& m_rank;
    const HostActivity& m_host;
    const CodePlaces m_places;
    const std::vector<char> m_marksSteps;
};

} // namespace traceloom
