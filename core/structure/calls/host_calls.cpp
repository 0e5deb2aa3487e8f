#include "core/structure/calls/host_calls.h"

#include "core/base/statistics.h"
#include "core/structure/calls/operations.h"
#include "core/structure/steps/rank_digest.h"

namespace traceloom {

HostCallKey hostKeyOf(const RankCalls& calls, const Call& call)
{
    const std::string_view operation = calls.operations[call.operation];
    if (call.kind != CallKind::Collective)
        return {operation, call.kind, call.peer.value_or(-1)};
    return {operation, call.kind, hasOneSize(operation) ? call.bytes.value_or(-1) : -1};
}

const HostCalls::ByKey& HostCalls::allOf(const JobRank& rank)
{
    ByKey& byKey = m_byKey[std::size_t(&rank - m_job.ranks.data())];
    if (!byKey.empty())
        return byKey;
    for (const Call& call : rank.digest->calls.calls)
        byKey[hostKeyOf(rank.digest->calls, call)].push_back(call.range.shifted(rank.data->info.baseTime));
    for (auto& [key, ranges] : byKey)
        std::ranges::sort(ranges, {}, &TimeRange::end);
    return byKey;
}

std::span<const TimeRange> HostCalls::of(const JobRank& rank, const HostCallKey& key)
{
    const auto found = allOf(rank).find(key);
    return found != allOf(rank).end() ? std::span(found->second) : std::span<const TimeRange>();
}

Nanos HostCalls::offsetBetween(const JobRank& rank, const JobRank& other)
{
    if (!rank.data->info.host.empty() && rank.data->info.host == other.data->info.host)
        return 0;
    std::vector<Nanos> distances;
    for (const auto& [key, own] : allOf(rank)) {
        const std::span<const TimeRange> theirs = of(other, key);
        for (std::size_t i = 0; theirs.size() == own.size() && i < std::min(own.size(), mostAsked); ++i)
            distances.push_back(theirs[i].end - own[i].end);
    }
    const Nanos middle = medianOf(distances);
    return std::abs(middle) / 5 > medianDeviationOf(std::move(distances), middle) ? middle : 0;
}

// The group of all ranks lists none.
int HostCalls::sizeOf(const ProcessGroup& group) const
{
    return !group.members.empty() ? int(group.members.size())
           : group.size > 0       ? group.size
                                  : m_job.ranks.back().number + 1;
}

const JobRank* HostCalls::partnerAt(const JobRank& rank, const ProcessGroup& group, int place) const
{
    if (place < 0 || place >= sizeOf(group))
        return nullptr;
    const std::int64_t number =
        std::int64_t(rank.worldBase) + (group.members.empty() ? place : group.members[std::size_t(place)]);
    return number != rank.number && number < comparedRankBase ? m_job.findRank(int(number)) : nullptr;
}

double misfitOf(TimeRange own, std::span<const TimeRange> theirs, bool mustMeet)
{
    const auto after = std::ranges::lower_bound(theirs, own.end, {}, &TimeRange::end);
    constexpr double usualScatter = 5e6;
    double least = 1;
    for (auto other = after - (after != theirs.begin() ? 1 : 0); other != theirs.end() && other <= after; ++other) {
        const auto distance = double(std::abs(other->end - own.end));
        if (!mustMeet || other->clipped(own).isValid())
            least = std::min(least, 0.25 * distance / (distance + usualScatter));
    }
    return least;
}

} // namespace traceloom
