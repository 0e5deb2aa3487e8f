#include "core/structure/calls/host_groups.h"

#include "core/base/text.h"
#include "core/structure/calls/host_calls.h"
#include "core/structure/calls/message_flow.h"
#include "core/structure/calls/operations.h"
#include "core/structure/steps/rank_digest.h"

namespace traceloom {
namespace {

constexpr int mostMembersAsked = 6;
constexpr int threadsOfAGroup = 2;
// Of two groups that fit, the larger could not fit by chance.
constexpr double doubtOfASubgroup = 0.06;
constexpr double worstMisfitOfAPair = 0.5;

// A worker thread serves one group.
struct Thread {
    TrackId track = 0;
    std::optional<std::int64_t> id;
    std::vector<double> misfits; // by group
};
using Threads = std::vector<Thread>; // by id

// For the member that fits worst, since any part of the true group fits too.
double misfitOfGroup(HostCalls& all, const JobRank& rank, const std::vector<const Call*>& calls,
                     const ProcessGroup& group)
{
    const int size = all.sizeOf(group);
    // An odd stride reaches every kind of neighbour in a mesh of powers of two.
    const int stride = (size / mostMembersAsked) | 1;
    std::optional<double> worst;
    for (int nth = 0; nth < std::min(size, mostMembersAsked); ++nth) {
        const JobRank* other = all.partnerAt(rank, group, nth * stride % size);
        if (other == nullptr)
            continue;
        const Nanos shift = rank.data->info.baseTime + all.offsetBetween(rank, *other);
        double sum = 0;
        for (const Call* call : calls) {
            const HostCallKey key = hostKeyOf(rank.digest->calls, *call);
            sum += misfitOf(call->range.shifted(shift), all.of(*other, key), endsTogether(std::get<0>(key)));
        }
        worst = std::max(worst.value_or(0), sum / double(calls.size()));
    }
    return worst.value_or(0.5) + (group.members.empty() ? 0 : doubtOfASubgroup) + doubtOfASubgroup / size;
}

Threads threadsOf(HostCalls& all, const JobRank& rank)
{
    const RankCalls& own = rank.digest->calls;
    std::map<TrackId, std::vector<const Call*>> callsOfThread;
    for (const Call& call : own.calls) {
        if (call.kind == CallKind::Collective && callsOfThread[call.track].size() < HostCalls::mostAsked)
            callsOfThread[call.track].push_back(&call);
    }
    Threads threads;
    for (const auto& [track, calls] : callsOfThread) {
        Thread& thread = threads.emplace_back(Thread{track, parseInteger(rank.data->tracks[track].thread)});
        for (const ProcessGroup& group : own.groups)
            thread.misfits.push_back(own.groups.size() > 1 ? misfitOfGroup(all, rank, calls, group) : 0);
    }
    return threads;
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
            const auto misfitIn = [&, groups = kind.first.size()](Threads* own) -> double& {
                return (*own)[nth / groups].misfits[nth % groups];
            };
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
                const double cost =
                    deal.first + thread.misfits[group] + (last.first > group ? 0.5 : 0) + (isOdd ? 0.2 : 0);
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

// What one rank's sends to a place, or its receives from one, would be in some group.
struct Route {
    CallAddress address;
    double misfit = 0;
    int groupSize = 0;
};
using Routes = std::map<HostCallKey, std::vector<Route>>;

// The peer is a place in some group. In the true one, the rank at that place has the other ends, and names ours.
std::optional<Route> routeThrough(HostCalls& all, const JobRank& rank, const Call& call, GroupId index)
{
    const RankCalls& own = rank.digest->calls;
    const ProcessGroup& group = own.groups[index];
    const int number = rank.number - rank.worldBase;
    const int place =
        group.members.empty() ? number : int(std::ranges::find(group.members, number) - group.members.begin());
    const JobRank* other = all.partnerAt(rank, group, call.peer.value_or(all.sizeOf(group) == 2 ? 1 - place : -1));
    const CallKind opposite = call.kind == CallKind::Send ? CallKind::Receive : CallKind::Send;
    const std::span<const TimeRange> theirs =
        other != nullptr ? all.of(*other, {own.operations[call.operation], opposite, call.peer ? place : -1})
                         : std::span<const TimeRange>();
    if (theirs.empty())
        return std::nullopt;
    const std::span<const TimeRange> mine = all.of(rank, hostKeyOf(own, call));
    const Nanos offset = all.offsetBetween(rank, *other);
    double misfit =
        std::abs(double(theirs.size()) - double(mine.size())) / double(std::max(theirs.size(), mine.size()));
    const std::size_t count = std::min(mine.size(), HostCalls::mostAsked);
    for (const TimeRange range : mine.first(count))
        misfit += misfitOf(range.shifted(offset), theirs, true) / double(count);
    return Route{{index, other->number - rank.worldBase}, misfit, all.sizeOf(group)};
}

// Without shapes no peer is recorded. In a pair there is no choice, but a ring's messages fit any pair as well.
Routes routesOf(HostCalls& all, const JobRank& rank, bool mayBeRing)
{
    const RankCalls& own = rank.digest->calls;
    Routes routes;
    for (const Call& call : own.calls) {
        if (call.kind == CallKind::Collective)
            continue;
        const auto [entry, isNew] = routes.try_emplace(hostKeyOf(own, call));
        for (GroupId group = 0; isNew && group < own.groups.size(); ++group) {
            const std::optional<Route> route = routeThrough(all, rank, call, group);
            if (route && (call.peer || route->groupSize == all.sizeOf(own.groups.front()) ||
                          (!mayBeRing && route->misfit < worstMisfitOfAPair)))
                entry->second.push_back(*route);
        }
    }
    return routes;
}

// Ranks list their groups in the same order. One that could carry the messages of all is likelier than one that fits
// here and there. The best route comes first.
void rankRoutes(std::vector<Routes>& ofRanks)
{
    std::map<GroupId, double> carried;
    double count = 0;
    for (const Routes& routes : ofRanks) {
        for (const auto& [key, own] : routes) {
            count += 1;
            for (const Route& route : own)
                carried[route.address.group] += 1;
        }
    }
    for (Routes& routes : ofRanks) {
        for (auto& [key, own] : routes)
            std::ranges::stable_sort(own, {}, [&](const Route& route) {
                return std::pair(route.misfit - carried[route.address.group] / count, route.groupSize);
            });
    }
}

} // namespace

std::vector<std::vector<CallAddress>> findHostGroups(const Job& job)
{
    const auto needsGroups = [](const JobRank& rank) {
        return rank.digest->calls.lackGroups && !rank.digest->calls.groups.empty();
    };
    HostCalls all(job);
    const bool mayBeRing = std::ranges::any_of(job.ranks, needsGroups) && !messagesFlowInTurn(job);
    std::vector<Threads> threads;
    std::vector<Routes> routes;
    for (const JobRank& rank : job.ranks) {
        threads.push_back(needsGroups(rank) ? threadsOf(all, rank) : Threads());
        routes.push_back(needsGroups(rank) ? routesOf(all, rank, mayBeRing) : Routes());
    }
    poolMisfits(job, threads);
    rankRoutes(routes);

    std::vector<std::vector<CallAddress>> addresses(job.ranks.size());
    for (std::size_t i = 0; i < job.ranks.size(); ++i) {
        const RankCalls& own = job.ranks[i].digest->calls;
        const std::map<TrackId, GroupId> groups = dealThreads(threads[i]);
        for (const Call& call : needsGroups(job.ranks[i]) ? std::span(own.calls) : std::span<const Call>()) {
            if (call.kind == CallKind::Collective) {
                addresses[i].push_back({groups.at(call.track)});
            } else {
                const std::vector<Route>& possible = routes[i].at(hostKeyOf(own, call));
                addresses[i].push_back(possible.empty() ? CallAddress() : possible.front().address);
            }
        }
    }
    return addresses;
}

} // namespace traceloom
