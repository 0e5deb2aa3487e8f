#include "core/structure/calls/host_groups.h"

#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/structure/calls/operations.h"
#include "core/structure/steps/rank_digest.h"

#include <map>

namespace traceloom {
namespace {

constexpr std::size_t mostMembersAsked = 6;
constexpr std::size_t mostCallsAsked = 64;
constexpr int threadsOfAGroup = 2;
// Misfits run from 0, for calls that end together, to 1 for calls that cannot belong together.
constexpr double doubtOfASubgroup = 0.06;

// A worker thread serves one group.
struct Thread {
    TrackId track = 0;
    std::optional<std::int64_t> id;
    std::vector<double> misfits; // by group
};
using Threads = std::vector<Thread>; // by id

// One rank's calls of each kind, by end, from the Unix epoch.
using CallKey = std::tuple<std::string_view, CallKind, std::int64_t>; // the operation, and its size or its peer
using CallsByKey = std::map<CallKey, std::vector<TimeRange>>;

CallKey keyOf(const RankCalls& calls, const Call& call)
{
    return {calls.operations[call.operation], call.kind,
            call.kind == CallKind::Collective ? call.bytes.value_or(-1) : call.peer.value_or(-1)};
}

// Ranks with the same groups and threads run the same program, so each thread gains from the others' evidence.
void poolMisfits(const Job& job, std::vector<Threads>& threads)
{
    std::map<std::pair<std::vector<int>, std::size_t>, std::vector<Threads*>> alike;
    for (std::size_t rank = 0; rank < threads.size(); ++rank) {
        std::vector<int> sizes;
        for (const ProcessGroup& group : job.ranks[rank].digest->calls.groups)
            sizes.push_back(group.size);
        alike[{std::move(sizes), threads[rank].size()}].push_back(&threads[rank]);
    }
    for (const auto& [kind, ranks] : alike) {
        for (std::size_t nth = 0; nth < kind.second * kind.first.size(); ++nth) {
            const auto misfitIn = [&, groups = kind.first.size()](Threads* own) -> double& { return (*own)[nth / groups].misfits[nth % groups]; };
            double mean = 0;
            for (Threads* own : ranks)
                mean += misfitIn(own) / double(ranks.size());
            for (Threads* own : ranks)
                misfitIn(own) = 0.2 * misfitIn(own) + 0.8 * mean;
        }
    }
}

// Each group starts two worker threads when it is made, so their ids rise with the groups' order.
std::map<TrackId, GroupId> dealThreads(const Threads& threads)
{
    // The cheapest way to deal the threads so far, for each group that the last is in and count of threads there.
    using Deal = std::pair<double, std::map<TrackId, GroupId>>;
    std::map<std::pair<GroupId, int>, Deal> deals{{{0, 0}, {}}};
    for (const Thread& thread : threads) {
        const bool isNeighbour = &thread != threads.data() && thread.id && (&thread)[-1].id == *thread.id - 1;
        std::map<std::pair<GroupId, int>, Deal> next;
        for (GroupId group = 0; group < thread.misfits.size(); ++group) {
            for (const auto& [last, deal] : deals) {
                const int count = last.first == group ? std::min(last.second, threadsOfAGroup) + 1 : 1;
                const bool isOdd = count > threadsOfAGroup || (isNeighbour && last.second == 1 && count == 1);
                const double cost = deal.first + thread.misfits[group] + (last.first > group ? 0.5 : 0) + (isOdd ? 0.2 : 0);
                const auto [entry, isNew] = next.try_emplace({group, count});
                if (isNew || cost < entry->second.first) {
                    entry->second = {cost, deal.second};
                    entry->second.second[thread.track] = group;
                }
            }
        }
        deals = std::move(next);
    }
    return std::ranges::min_element(deals, {}, [](const auto& entry) { return entry.second.first; })->second.second;
}

class GroupGuesser {
public:
    explicit GroupGuesser(const Job& job) : m_job(job), m_byKey(job.ranks.size()) {}

    Threads threadsOf(const JobRank& rank)
    {
        const RankCalls& own = rank.digest->calls;
        std::map<TrackId, std::vector<const Call*>> callsOfThread;
        for (const Call& call : own.calls) {
            if (call.kind == CallKind::Collective && callsOfThread[call.track].size() < mostCallsAsked)
                callsOfThread[call.track].push_back(&call);
        }
        Threads threads;
        for (const auto& [track, calls] : callsOfThread) {
            Thread& thread = threads.emplace_back(Thread{track, parseInteger(rank.data->tracks[track].thread)});
            for (const ProcessGroup& group : own.groups) {
                // Of two groups that fit, the larger could not fit by chance.
                const double prior = (group.members.empty() ? 0 : doubtOfASubgroup) + doubtOfASubgroup / sizeOf(group);
                thread.misfits.push_back(own.groups.size() > 1 ? misfitOf(rank, calls, group) + prior : 0);
            }
        }
        return threads;
    }

    std::vector<CallAddress> addressesOf(const JobRank& rank, const Threads& threads)
    {
        const RankCalls& own = rank.digest->calls;
        const std::map<TrackId, GroupId> groups = dealThreads(threads);
        std::map<CallKey, CallAddress> ofMessages;
        std::vector<CallAddress> addresses;
        for (const Call& call : own.calls) {
            if (call.kind == CallKind::Collective) {
                addresses.push_back({groups.at(call.track)});
                continue;
            }
            const auto [entry, isNew] = ofMessages.try_emplace(keyOf(own, call));
            addresses.push_back(isNew ? entry->second = addressOfMessages(rank, call) : entry->second);
        }
        return addresses;
    }

private:
    const CallsByKey& callsOf(const JobRank& rank)
    {
        CallsByKey& byKey = m_byKey[std::size_t(&rank - m_job.ranks.data())];
        if (!byKey.empty())
            return byKey;
        for (const Call& call : rank.digest->calls.calls)
            byKey[keyOf(rank.digest->calls, call)].push_back(call.range.shifted(rank.data->info.baseTime));
        for (auto& [key, ranges] : byKey)
            std::ranges::sort(ranges, {}, &TimeRange::end);
        return byKey;
    }

    // The group of all ranks lists none.
    int sizeOf(const ProcessGroup& group) const { return group.size > 0 ? group.size : m_job.ranks.back().number + 1; }
    static int memberAt(const ProcessGroup& group, int place)
    {
        return group.members.empty() ? place : group.members[std::size_t(place)];
    }

    // How far the other's clock is ahead, judged by calls that both made equally often.
    Nanos offsetBetween(const JobRank& rank, const JobRank& other)
    {
        if (!rank.data->info.host.empty() && rank.data->info.host == other.data->info.host)
            return 0;
        std::vector<Nanos> distances;
        for (const auto& [key, own] : callsOf(rank)) {
            const auto theirs = callsOf(other).find(key);
            for (std::size_t i = 0; theirs != callsOf(other).end() && theirs->second.size() == own.size() &&
                                    i < std::min(own.size(), mostCallsAsked);
                 ++i)
                distances.push_back(theirs->second[i].end - own[i].end);
        }
        const Nanos middle = medianOf(distances);
        return std::abs(middle) > 5 * medianDeviationOf(std::move(distances), middle) ? middle : 0;
    }

    // 1 if no call of the other's could be the counterpart, and else a little for the distance of their ends.
    static double misfitOf(TimeRange own, std::span<const TimeRange> theirs, bool mustMeet)
    {
        const auto after = std::ranges::lower_bound(theirs, own.end, {}, &TimeRange::end);
        double least = 1;
        for (auto other = after - (after != theirs.begin() ? 1 : 0); other != theirs.end() && other <= after; ++other) {
            const auto distance = double(std::abs(other->end - own.end));
            if (!mustMeet || other->clipped(own).isValid())
                least = std::min(least, 0.25 * distance / (distance + 5e6));
        }
        return least;
    }

    // For the member that fits worst, since any part of the true group fits too.
    double misfitOf(const JobRank& rank, const std::vector<const Call*>& calls, const ProcessGroup& group)
    {
        const auto size = std::size_t(sizeOf(group));
        const std::size_t asked = std::min(size, mostMembersAsked);
        std::optional<double> worst;
        for (std::size_t nth = 0; nth < asked; ++nth) {
            // An odd stride reaches every kind of neighbour in a mesh of powers of two.
            const JobRank* other = m_job.findRank(
                rank.worldBase + memberAt(group, int(nth * (size == asked ? 1 : (size / asked) | 1) % size)));
            if (other == nullptr || other == &rank)
                continue;
            const Nanos shift = rank.data->info.baseTime + offsetBetween(rank, *other);
            double sum = 0;
            for (const Call* call : calls) {
                const CallKey key = keyOf(rank.digest->calls, *call);
                const auto theirs = callsOf(*other).find(key);
                sum += theirs == callsOf(*other).end()
                           ? 1
                           : misfitOf(call->range.shifted(shift), theirs->second, endsTogether(std::get<0>(key)));
            }
            worst = std::max(worst.value_or(0), sum / double(calls.size()));
        }
        return worst.value_or(0.5);
    }

    // The peer is a place in some group. In the true one, the rank at that place has the other ends, and names ours.
    CallAddress addressOfMessages(const JobRank& rank, const Call& call)
    {
        const RankCalls& own = rank.digest->calls;
        const int number = rank.number - rank.worldBase;
        const std::vector<TimeRange>& mine = callsOf(rank).at(keyOf(own, call));
        const CallKind opposite = call.kind == CallKind::Send ? CallKind::Receive : CallKind::Send;
        std::optional<std::tuple<double, int, CallAddress>> best;
        for (GroupId index = 0; index < own.groups.size(); ++index) {
            const ProcessGroup& group = own.groups[index];
            const int place =
                group.members.empty() ? number : int(std::ranges::find(group.members, number) - group.members.begin());
            // Without shapes no peer is recorded, but in a pair there is no choice.
            const int target = call.peer.value_or(sizeOf(group) == 2 ? 1 - place : -1);
            const JobRank* other = target >= 0 && target < sizeOf(group) && target != place
                                       ? m_job.findRank(rank.worldBase + memberAt(group, target))
                                       : nullptr;
            if (other == nullptr)
                continue;
            const auto theirs =
                callsOf(*other).find({own.operations[call.operation], opposite, call.peer ? place : -1});
            if (theirs == callsOf(*other).end())
                continue;
            const Nanos offset = offsetBetween(rank, *other);
            double misfit = std::abs(double(theirs->second.size()) / double(mine.size()) - 1);
            const std::size_t count = std::min({mine.size(), theirs->second.size(), mostCallsAsked});
            for (std::size_t i = 0; i < count; ++i)
                misfit += misfitOf(mine[i].shifted(offset), theirs->second, true) / double(count);
            if (!best || std::pair(misfit, sizeOf(group)) < std::pair(std::get<0>(*best), std::get<1>(*best)))
                best = {misfit, sizeOf(group), {index, memberAt(group, target)}};
        }
        return best ? std::get<2>(*best) : CallAddress();
    }

    const Job& m_job;
    std::vector<CallsByKey> m_byKey; // filled when they are first asked for
};

} // namespace

std::vector<std::vector<CallAddress>> findHostGroups(const Job& job)
{
    GroupGuesser guesser(job);
    const auto needsGroups = [](const JobRank& rank) { return rank.digest->calls.lackGroups && !rank.digest->calls.groups.empty(); };
    std::vector<Threads> threads;
    for (const JobRank& rank : job.ranks)
        threads.push_back(needsGroups(rank) ? guesser.threadsOf(rank) : Threads());
    poolMisfits(job, threads);
    std::vector<std::vector<CallAddress>> addresses(job.ranks.size());
    for (std::size_t i = 0; i < job.ranks.size(); ++i) {
        if (needsGroups(job.ranks[i]))
            addresses[i] = guesser.addressesOf(job.ranks[i], threads[i]);
    }
    return addresses;
}

} // namespace traceloom
