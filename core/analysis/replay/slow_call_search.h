#pragma once

#include "core/analysis/replay/host_sampler.h"

#include <set>

namespace traceloom {

// Adds to a rank's evidence the functions that take long and launch no computation.
class SlowCallSearch {
public:
    // `computations` are when those were launched, ascending.
    SlowCallSearch(const Rank& rank, const HostActivity& host, const HostSampler& sampler,
                   std::span<const Nanos> computations, RankEvidence& evidence)
        : m_rank(rank), m_host(host), m_sampler(sampler), m_computations(computations), m_evidence(evidence)
    {
    }

    // From samples of the time in which the device waits, each of which stands for that share of the trace.
    void findSlowCalls(std::span<const SliceId> samples, double share);
    // The same from samples of all the host's work.
    void listOtherCalls(std::span<const SliceId> samples, double share);
    bool isInSlowCall(SliceId sample) const { return m_inSlowCalls.contains(sample); }

private:
    bool isSlowCall(SliceId slice, Nanos shortest) const;
    std::vector<StringId> slowCallsAround(SliceId slice, Nanos shortest) const;
    StringId mostTellingOf(std::map<StringId, std::size_t> depths, StringId outermost) const;
    void addSlowCall(StringId frame, std::span<const SliceId> samples);

    const Rank& m_rank;
    const HostActivity& m_host;
    const HostSampler& m_sampler;
    std::span<const Nanos> m_computations;
    RankEvidence& m_evidence;
    std::set<SliceId> m_inSlowCalls;
};

} // namespace traceloom
