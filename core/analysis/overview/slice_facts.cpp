#include "core/analysis/overview/slice_facts.h"

#include "core/layout/rank_layout.h"
#include "core/structure/origins/work_origins.h"

#include <algorithm>
#include <unordered_map>

namespace traceloom {
namespace {

constexpr std::size_t longestWorkListed = 5;

void examineDescendants(const JobRank& entry, SliceId slice, SliceFacts& facts)
{
    const Rank& rank = *entry.data;
    const SliceId trackEnd = rank.tracks[rank.trackOf(slice)].end;
    facts.selfTime = rank.duration[slice];
    Nanos coveredUntil = rank.start[slice];
    // A slice's descendants are the rows that follow it, up to the first whose parent lies before it.
    for (SliceId row = slice; row < trackEnd; ++row) {
        if (row != slice && (rank.parent[row] == noSlice || rank.parent[row] < slice))
            break;
        if (rank.parent[row] == slice) {
            facts.selfTime -= TimeRange{std::max(rank.start[row], coveredUntil), rank.end(row)}.length();
            coveredUntil = std::max(coveredUntil, rank.end(row));
        }
        if (rank.role(row) != Role::ApiCall)
            continue;
        for (const SliceId launched : entry.layout->launchedBy(rank, row)) {
            if (rank.role(launched) == Role::Work) {
                facts.work.push_back(launched);
                facts.workTime += rank.duration[launched];
                facts.workExtent = facts.workExtent.united(entry.range(launched));
            }
        }
    }
    facts.workCount = std::ssize(facts.work);
    const auto listed = std::ptrdiff_t(std::min(facts.work.size(), longestWorkListed));
    std::partial_sort(facts.work.begin(), facts.work.begin() + listed, facts.work.end(), [&](SliceId a, SliceId b) {
        return std::pair(rank.duration[b], a) < std::pair(rank.duration[a], b);
    });
    facts.work.resize(std::size_t(listed));
}

template <class IsWanted>
SliceId innermostFrom(const Rank& rank, SliceId slice, IsWanted isWanted)
{
    while (slice != noSlice && !isWanted(slice))
        slice = rank.caller(slice);
    return slice;
}

Total backwardTimeOf(const Rank& rank, const WorkOrigins& origins, SliceId call)
{
    std::unordered_map<SliceId, bool> isWithin{{noSlice, false}, {call, true}};
    Total time;
    for (const SliceId work : rank.work) {
        std::vector<SliceId> chain{origins.passOf(work) == ModelPass::Backward ? origins.moduleOf(work) : noSlice};
        while (!isWithin.contains(chain.back()))
            chain.push_back(origins.outerModuleOf(chain.back()));
        const bool counts = isWithin[chain.back()];
        for (const SliceId own : chain)
            isWithin[own] = counts;
        time += counts ? rank.duration[work] : 0;
    }
    return time;
}

void findOrigin(const JobRank& entry, SliceId asked, SliceFacts& facts)
{
    const Rank& rank = *entry.data;
    const auto isOperator = [&](SliceId slice) { return rank.role(slice) == Role::Operator; };
    const WorkOrigins origins(rank);
    facts.callingOperator = origins.operatorOf(rank.originOf(asked) != noSlice ? rank.originOf(asked) : asked);
    facts.shapedOperator =
        innermostFrom(rank, asked, [&](SliceId slice) { return isOperator(slice) && !rank.shapesOf(slice).empty(); });
    facts.forwardOperator = origins.forwardOperatorOf(asked);
    facts.pythonLine = origins.lineOf(asked);
    facts.module = origins.moduleOf(asked);
    facts.pass = origins.passOf(asked);
    if (rank.typeOf(asked).has(Trait::Module))
        facts.backwardTime = backwardTimeOf(rank, origins, asked);
}

// The slices of one name in one rank.
struct RankCallTimes {
    int rank = 0;
    PackedColumn<Nanos> durations;
    std::pair<Nanos, SliceId> slowest{-1, noSlice};
    std::pair<Nanos, SliceId> slowestWithLaunch{-1, noSlice};
};

RankCallTimes callTimesIn(const ScopedRank& scoped, std::string_view name, Role role)
{
    const Rank& rank = scoped.rank();
    const std::optional<StringId> id = rank.strings.find(name);
    const std::vector<char> isWanted =
        rank.typesWhere([&](const SliceType& type, auto) { return type.frame == id && type.role == role; });
    RankCallTimes times{scoped.number()};
    for (const Track& track : rank.tracks) {
        if (!id || (isOnDevice(role) && !track.isOnDevice))
            continue;
        scoped.forEachSlice(track, [&](SliceId slice, TimeRange) {
            if (isWanted[rank.type[slice]] == 0)
                return;
            const Nanos duration = rank.duration[slice];
            times.durations.push_back(duration);
            if (duration > times.slowest.first)
                times.slowest = {duration, slice};
            if (duration > times.slowestWithLaunch.first && rank.launch[slice] != noSlice)
                times.slowestWithLaunch = {duration, slice};
        });
    }
    times.durations.seal();
    return times;
}

auto sentPartsOf(MaybeConst<CallDistribution> auto& it)
{
    auto& stats = it.stats;
    return std::tie(stats.count, stats.total, stats.min, stats.max, stats.squares.low, stats.squares.high, it.bins,
                    it.isLogarithmic, it.longerCalls, it.uncountedRanks, it.slowest.rank, it.slowest.slice,
                    it.slowestWithLaunch.rank, it.slowestWithLaunch.slice);
}

// The name, the role and the duration of the slice that is asked about.
using AskedCall = std::tuple<std::string, Role, Nanos>;

std::optional<CallDistribution> distributionOnHost(const Job& job, const Scope& scope, const AskedCall& asked,
                                                   const Execution& execution)
{
    CallDistribution sent;
    const auto read = [&](Decoder& in) {
        auto parts = sentPartsOf(sent);
        in.get(parts);
        const auto isCount = [&](std::int64_t count) { return count >= 0 && count <= sent.stats.count; };
        requireSense(std::ranges::all_of(sent.bins, isCount) && isCount(sent.longerCalls) && sent.stats.min >= 0);
    };
    const std::optional<RemoteCaller> caller = RemoteCaller::ifNeeded(job, scope, execution);
    return caller && caller->call(RemoteTask::CallTimes, encoded(asked), execution, read) ? std::optional(sent)
                                                                                          : std::nullopt;
}

CallDistribution distributionOf(const Job& job, const Scope& scope, const AskedCall& asked, const Execution& execution)
{
    if (const std::optional<CallDistribution> sent = distributionOnHost(job, scope, asked, execution))
        return *sent;
    const std::vector<RankCallTimes> ofRanks = mapRanks(job, scope, execution, [&](const ScopedRank& scoped) {
        return callTimesIn(scoped, std::get<std::string>(asked), std::get<Role>(asked));
    });
    CallDistribution distribution;
    distribution.uncountedRanks = std::ssize(ranksIn(scope, job)) - std::ssize(ofRanks);
    Nanos longest = -1;
    Nanos longestWithLaunch = -1;
    for (const RankCallTimes& times : ofRanks) {
        if (times.slowest.first > longest)
            distribution.slowest = {times.rank, times.slowest.second};
        if (times.slowestWithLaunch.first > longestWithLaunch)
            distribution.slowestWithLaunch = {times.rank, times.slowestWithLaunch.second};
        longest = std::max(longest, times.slowest.first);
        longestWithLaunch = std::max(longestWithLaunch, times.slowestWithLaunch.first);
        for (const Nanos duration : times.durations) {
            distribution.stats.add(duration);
            distribution.longerCalls += duration > std::get<Nanos>(asked) ? 1 : 0;
        }
    }
    distribution.isLogarithmic = distribution.stats.max / 20 > std::max<Nanos>(distribution.stats.min, 1);
    for (const RankCallTimes& times : ofRanks) {
        for (const Nanos duration : times.durations)
            ++distribution.bins[distribution.binOf(duration)];
    }
    return distribution;
}

} // namespace

std::size_t CallDistribution::binOf(Nanos duration) const
{
    if (stats.max <= stats.min)
        return 0;
    const auto scaled = [&](Nanos value) {
        return isLogarithmic ? std::log(double(std::max<Nanos>(value, 1))) : double(value);
    };
    const double share = (scaled(duration) - scaled(stats.min)) / (scaled(stats.max) - scaled(stats.min));
    return std::size_t(std::clamp(share * binCount, 0.0, binCount - 1.0));
}

SliceFacts sliceFacts(const Job& job, const Scope& scope, SliceRef ref, const Execution& execution,
                      const Parameters& parameters)
{
    const JobRank& entry = *job.findRank(ref.rank);
    const Rank& rank = *entry.data;
    SliceFacts facts;
    examineDescendants(entry, ref.slice, facts);
    for (SliceId slice = rank.caller(ref.slice); slice != noSlice; slice = rank.caller(slice))
        facts.callers.push_back(slice);
    findOrigin(entry, ref.slice, facts);
    facts.ratedCall = operatorCallAt(entry, ref.slice);
    if (facts.ratedCall)
        facts.efficiency = efficiencyOf(*facts.ratedCall, peaksOf(rank, parameters));
    std::reverse(facts.callers.begin(), facts.callers.end());
    const AskedCall asked(rank.strings[rank.typeOf(ref.slice).frame], rank.role(ref.slice), rank.duration[ref.slice]);
    facts.calls = distributionOf(job, scope, asked, execution);
    return facts;
}

void serveCallTimes(Decoder& arguments, const Job& job, const Scope& scope, const Execution& execution, Encoder& result)
{
    const CallDistribution distribution = distributionOf(job, scope, arguments.take<AskedCall>(), execution);
    result.put(sentPartsOf(distribution));
}

} // namespace traceloom
