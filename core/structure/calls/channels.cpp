#include "core/structure/calls/channels.h"

#include "core/base/parallel.h"
#include "core/structure/calls/host_groups.h"
#include "core/structure/calls/operations.h"
#include "core/structure/clocks/clock_fit.h"

#include <map>
#include <set>

namespace traceloom {
namespace {

constexpr double widestSpreadOfEnds = 12'000;
constexpr TrackId anyTrack = ~TrackId(0);

struct UngroupedSeries {
    StringId operation = 0;
    CallKind kind = CallKind::Collective;
    CallSeries series;
};

class ChannelFinder {
public:
    ChannelFinder(const Job& job, Collectives& out) : m_job(job), m_out(out) {}

    std::vector<Channel> find() &&
    {
        const std::vector<std::vector<CallAddress>> addresses = findHostGroups(m_job);
        std::vector<RankSeries> ofRanks;
        for (std::uint32_t rank = 0; rank < m_job.ranks.size(); ++rank)
            ofRanks.push_back(adoptNames(rank));
        parallelFor(ofRanks.size(), {},
                    [&](std::size_t rank) { sortCalls(m_job.ranks[rank], addresses[rank], ofRanks[rank]); });
        for (std::uint32_t rank = 0; rank < m_job.ranks.size(); ++rank)
            addSeries(rank, ofRanks[rank]);
        for (GroupId group = 0; group < m_out.groups.size(); ++group)
            completeGroup(m_out.groups[group], m_declaredMembers[group]);
        std::vector<Channel> channels;
        for (auto& [key, channel] : m_channels) {
            if (channel.series.size() == (channel.isMessage ? 2 : m_out.groups[channel.group].ranks.size()))
                channels.emplace_back(std::move(channel)).isNamed = true;
        }
        inferGroups(channels);
        return channels;
    }

private:
    using ChannelKey = std::tuple<GroupId, StringId, std::int64_t, std::int64_t>;

    struct RankSeries {
        std::vector<GroupId> groups; // the job's, by the rank's own
        std::vector<StringId> operations;
        std::map<std::tuple<ChannelKey, CallKind>, CallSeries> named;
        std::map<std::tuple<TrackId, StringId, CallKind>, CallSeries> unnamed;
    };

    GroupId adoptGroup(const ProcessGroup& group, std::uint32_t rank)
    {
        const int base = m_job.ranks[rank].worldBase;
        // Some frameworks give the groups of one kind the same name.
        const auto [entry, isNew] =
            m_groups.try_emplace({group.name, group.members.empty() ? -1 - base : base + group.members.front()},
                                 GroupId(m_out.groups.size()));
        if (isNew) {
            m_out.groups.push_back({group.name, group.description, group.size});
            m_declaredMembers.push_back(&group.members);
        }
        m_out.groups[entry->second].ranks.push_back(rank);
        return entry->second;
    }

    RankSeries adoptNames(std::uint32_t rank)
    {
        const RankCalls& own = m_job.ranks[rank].digest->calls;
        RankSeries series{.operations = std::vector<StringId>(own.operations.size())};
        for (const ProcessGroup& group : own.groups)
            series.groups.push_back(adoptGroup(group, rank));
        // In the order of the calls, which decides that of the channels.
        for (const Call& call : own.calls) {
            if (series.operations[call.operation] == 0)
                series.operations[call.operation] = m_out.operations.intern(own.operations[call.operation]);
        }
        return series;
    }

    static void sortCalls(const JobRank& rank, std::span<const CallAddress> addresses, RankSeries& series)
    {
        const RankCalls& own = rank.digest->calls;
        auto& [groups, operations, named, unnamed] = series;
        for (std::uint32_t i = 0; i < own.calls.size(); ++i) {
            const Call& call = own.calls[i];
            const StringId operation = operations[call.operation];
            const auto [group, peer] = addresses.empty() ? CallAddress{call.group, call.peer} : addresses[i];
            if (group == noGroup || (call.kind != CallKind::Collective && !peer)) {
                // Among calls that name their group, one from before the recording is the edge of a named series.
                // The ends of gloo's messages scatter too widely to tell their peers.
                if (own.groups.empty() || (call.kind == CallKind::Collective ? call.hasLaunch : !own.lackGroups))
                    unnamed[{own.areOnHost || call.isReplayed ? anyTrack : call.track, operation, call.kind}]
                        .calls.push_back(i);
            } else if (call.kind == CallKind::Collective) {
                // On the host, calls run on several threads, and only those of one size keep their order.
                const std::int64_t size = own.areOnHost && !call.sequence && hasOneSize(own.operations[call.operation])
                                              ? call.bytes.value_or(0)
                                              : 0;
                named[{{groups[group], operation, -1, size}, call.kind}].calls.push_back(i);
            } else {
                const std::int64_t other = std::int64_t(*peer) + rank.worldBase;
                const bool sends = call.kind == CallKind::Send;
                named[{{groups[group], operation, sends ? rank.number : other, sends ? other : rank.number}, call.kind}]
                    .calls.push_back(i);
            }
        }
    }

    void addSeries(std::uint32_t rank, RankSeries& own)
    {
        for (auto& [key, series] : own.named) {
            const auto& [channelKey, kind] = key;
            Channel& channel = m_channels
                                   .try_emplace(channelKey, Channel{std::get<0>(channelKey), std::get<1>(channelKey),
                                                                    kind != CallKind::Collective})
                                   .first->second;
            channel.series.insert(kind == CallKind::Send ? channel.series.begin() : channel.series.end(),
                                  {rank, std::move(series.calls)});
        }
        for (auto& [key, series] : own.unnamed)
            m_ungrouped.push_back({std::get<1>(key), std::get<2>(key), {rank, std::move(series.calls)}});
    }

    void completeGroup(CollectiveGroup& group, const std::vector<int>* declared) const
    {
        if (!std::ranges::is_sorted(*declared)) {
            std::ranges::stable_sort(group.ranks, {}, [&](std::uint32_t rank) {
                return std::ranges::find(*declared, m_job.ranks[rank].number - m_job.ranks[rank].worldBase) -
                       declared->begin();
            });
        }
        group.mayHideRanks = group.size > std::ssize(group.ranks);
    }

    int worldOf(const CallSeries& series) const { return m_job.ranks[series.rank].worldBase; }

    // How much the distance between the ends of two series varies, whatever their clocks.
    std::optional<double> spreadOfEnds(const CallSeries& a, const CallSeries& b) const
    {
        std::vector<ClockSample> samples;
        forEachCounterpart(m_job, std::array{&a, &b}, false, [&](std::span<const CallRef> pair) {
            const Nanos end = recordedRange(m_job, pair[0]).end;
            samples.push_back({end, recordedRange(m_job, pair[1]).end - end});
        });
        if (samples.empty())
            return share(a, b) ? std::optional(0.0) : std::nullopt;
        return fitClock(std::move(samples), 0).spread;
    }

    // With no step to count in, only ends that agree as they were recorded can tell.
    bool share(const CallSeries& a, const CallSeries& b) const
    {
        const auto endOf = [&](std::uint32_t call) { return recordedRange(m_job, {b.rank, call}).end; };
        const auto agreeing = std::ranges::count_if(a.calls, [&](std::uint32_t call) {
            const Nanos end = recordedRange(m_job, {a.rank, call}).end;
            const auto other = std::ranges::lower_bound(b.calls, end - 30'000, {}, endOf);
            return other != b.calls.end() && endOf(*other) <= end + 30'000;
        });
        return 2 * agreeing > std::ssize(a.calls);
    }

    Channel* channelToJoin(std::vector<Channel>& inferred, std::vector<CallKind>& kinds,
                           const UngroupedSeries& own) const
    {
        Channel* best = nullptr;
        double least = widestSpreadOfEnds;
        for (std::size_t i = 0; i < inferred.size(); ++i) {
            Channel& channel = inferred[i];
            const bool fits = channel.isMessage ? own.kind != CallKind::Collective && own.kind != kinds[i] &&
                                                      channel.series.size() == 1
                                                : own.kind == CallKind::Collective;
            if (!fits || channel.operation != own.operation || channel.series.back().rank == own.series.rank ||
                worldOf(channel.series.back()) != worldOf(own.series))
                continue;
            if (const auto spread = spreadOfEnds(channel.series.back(), own.series); spread && *spread < least) {
                best = &channel;
                least = *spread;
            }
        }
        return best;
    }

    void inferGroups(std::vector<Channel>& channels)
    {
        std::vector<Channel> inferred;
        std::vector<CallKind> kinds;
        for (UngroupedSeries& own : m_ungrouped) {
            if (Channel* channel = channelToJoin(inferred, kinds, own)) {
                channel->series.insert(own.kind == CallKind::Send ? channel->series.begin() : channel->series.end(),
                                       std::move(own.series));
            } else {
                inferred.push_back(
                    {0, own.operation, own.kind != CallKind::Collective, false, {std::move(own.series)}});
                kinds.push_back(own.kind);
            }
        }
        guessAllRanks(inferred);
        std::map<std::vector<std::uint32_t>, GroupId> groups;
        const int worldSize = m_job.ranks.front().data->info.worldSize.value_or(int(m_job.ranks.size()));
        for (Channel& channel : inferred) {
            if (channel.series.size() < std::min<std::size_t>(m_job.ranks.size(), 2) ||
                (channel.isMessage && channel.series.size() < 2))
                continue;
            std::vector<std::uint32_t> ranks;
            for (const CallSeries& series : channel.series)
                ranks.push_back(series.rank);
            std::ranges::sort(ranks);
            const auto [entry, isNew] = groups.try_emplace(ranks, GroupId(m_out.groups.size()));
            if (isNew)
                m_out.groups.push_back({.ranks = std::move(ranks)});
            channel.group = entry->second;
            CollectiveGroup& group = m_out.groups[channel.group];
            group.mayHideRanks |= channel.isGuess || worldSize > std::ssize(m_job.ranks);
            group.size = group.mayHideRanks ? 0 : int(group.ranks.size());
            channels.push_back(std::move(channel));
        }
    }

    // In a large group the ends can be too far apart to tell. Series that every rank is left with are tried together.
    void guessAllRanks(std::vector<Channel>& inferred) const
    {
        std::map<std::tuple<int, StringId, std::size_t>, std::vector<Channel*>> alike;
        for (Channel& channel : inferred) {
            if (!channel.isMessage && channel.series.size() == 1)
                alike[{worldOf(channel.series.front()), channel.operation, channel.series.front().calls.size()}]
                    .push_back(&channel);
        }
        for (const auto& [key, lone] : alike) {
            std::set<std::uint32_t> ranks;
            for (const Channel* channel : lone)
                ranks.insert(channel->series.front().rank);
            if (ranks.size() != lone.size() ||
                std::ssize(ranks) != std::ranges::count(m_job.ranks, std::get<0>(key), &JobRank::worldBase))
                continue;
            for (Channel* other : std::span(lone).subspan(1)) {
                lone.front()->series.push_back(std::move(other->series.front()));
                lone.front()->isGuess = true;
                other->series.clear();
            }
        }
    }

    const Job& m_job;
    Collectives& m_out;
    std::map<std::pair<std::string, int>, GroupId> m_groups;
    std::vector<const std::vector<int>*> m_declaredMembers;
    std::map<ChannelKey, Channel> m_channels;
    std::vector<UngroupedSeries> m_ungrouped;
};

using KeyedCall = std::pair<std::int64_t, std::uint32_t>;

std::vector<KeyedCall> keyedCalls(const Job& job, const CallSeries& series, bool bySequence)
{
    const RankDigest& digest = *job.ranks[series.rank].digest;
    std::vector<KeyedCall> keyed;
    for (const std::uint32_t index : series.calls) {
        const Call& call = digest.calls.calls[index];
        if (bySequence)
            keyed.emplace_back(*call.sequence, index);
        else if (call.step != noStep || !digest.steps.front().number)
            keyed.emplace_back(call.step != noStep ? *digest.steps[call.step].number : -1, index);
    }
    if (!std::ranges::is_sorted(keyed))
        std::ranges::sort(keyed);
    return keyed;
}

} // namespace

std::vector<Channel> findChannels(const Job& job, Collectives& out)
{
    return ChannelFinder(job, out).find();
}

void forEachCounterpart(const Job& job, std::span<const CallSeries* const> series, bool trustsSequence,
                        const std::function<void(std::span<const CallRef>)>& visit)
{
    const bool bySequence = trustsSequence && std::ranges::all_of(series, [&](const CallSeries* own) {
                                return std::ranges::all_of(own->calls, [&](std::uint32_t call) {
                                    return callOf(job, {own->rank, call}).sequence.has_value();
                                });
                            });
    std::vector<std::vector<KeyedCall>> keyed;
    for (const CallSeries* own : series)
        keyed.push_back(keyedCalls(job, *own, bySequence));

    std::vector<std::size_t> firsts(series.size());
    std::vector<CallRef> members(series.size());
    while (firsts.front() < keyed.front().size()) {
        const std::int64_t key = keyed.front()[firsts.front()].first;
        std::size_t count = 0;
        bool areCountsEqual = true;
        for (std::size_t i = 0; i < series.size(); ++i) {
            while (firsts[i] < keyed[i].size() && keyed[i][firsts[i]].first < key)
                ++firsts[i];
            std::size_t end = firsts[i];
            while (end < keyed[i].size() && keyed[i][end].first == key)
                ++end;
            count = i == 0 ? end - firsts[i] : count;
            areCountsEqual = areCountsEqual && end - firsts[i] == count;
        }
        for (std::size_t nth = 0; areCountsEqual && nth < count; ++nth) {
            for (std::size_t i = 0; i < series.size(); ++i)
                members[i] = {series[i]->rank, keyed[i][firsts[i] + nth].second};
            visit(members);
        }
        firsts.front() += count;
    }
}

void forEachCounterpart(const Job& job, const Channel& channel,
                        const std::function<void(std::span<const CallRef>)>& visit)
{
    std::vector<const CallSeries*> series;
    series.reserve(channel.series.size());
    for (const CallSeries& own : channel.series)
        series.push_back(&own);
    // A sequence number counts a rank's calls in the group, and the two ends of a message have made different ones.
    forEachCounterpart(job, series, !channel.isMessage || job.ranks[series.front()->rank].digest->calls.areCertain,
                       visit);
}

} // namespace traceloom
