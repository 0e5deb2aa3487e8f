#pragma once

#include "core/model/job.h"

#include <map>

namespace traceloom {

// The operation, and a collective's size or a message's peer.
using HostCallKey = std::tuple<std::string_view, CallKind, std::int64_t>;
HostCallKey hostKeyOf(const RankCalls& calls, const Call& call);

// What the guesses at gloo's groups go by.
class HostCalls {
public:
    static constexpr std::size_t mostAsked = 64; // of one kind

    explicit HostCalls(const Job& job) : m_job(job), m_byKey(job.ranks.size()) {}

    // By end, from the Unix epoch.
    std::span<const TimeRange> of(const JobRank& rank, const HostCallKey& key);
    // How far the other's clock is ahead, judged by calls that both made equally often.
    Nanos offsetBetween(const JobRank& rank, const JobRank& other);

    int sizeOf(const ProcessGroup& group) const;
    // The other member at that place of one of the rank's groups; null if there is none, or it has no trace.
    const JobRank* partnerAt(const JobRank& rank, const ProcessGroup& group, int place) const;

private:
    using ByKey = std::map<HostCallKey, std::vector<TimeRange>>;

    const ByKey& allOf(const JobRank& rank);

    const Job& m_job;
    std::vector<ByKey> m_byKey; // filled when they are first asked for
};

// From 0, if one of `theirs` ends with this call, to 1 if none could be its counterpart.
double misfitOf(TimeRange own, std::span<const TimeRange> theirs, bool mustMeet);

} // namespace traceloom
