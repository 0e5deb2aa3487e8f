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

CallDistribution distributionOf(const Job& job, const Scope& scope, const Rank& own, SliceId asked,
                                const Execution& execution)
{
    const std::string_view name = own.strings[own.typeOf(asked).frame];
    const std::vector<const JobRank*> ranks = ranksIn(scope, job);
    const auto ofRanks = mapRanks(ranks, scope, withoutReading(execution), [&](const ScopedRank& scoped) {
        const Rank& rank = scoped.rank();
        const std::optional<StringId> id = rank.strings.find(name);
        std::vector<char> isWanted;
        for (const SliceType& type : rank.types)
            isWanted.push_back(type.frame == id && type.role == own.role(asked) ? 1 : 0);
        std::vector<SliceId> calls;
        for (const Track& track : rank.tracks) {
            if (!id || (isOnDevice(own.role(asked)) && !track.isOnDevice))
                continue;
            scoped.forEachSlice(track, [&](SliceId slice, TimeRange) {
                if (isWanted[rank.type[slice]] != 0)
                    calls.push_back(slice);
            });
        }
        return std::pair(&scoped.entry(), std::move(calls));
    });
    CallDistribution distribution;
    distribution.uncountedRanks = std::ssize(ranks) - std::ssize(ofRanks);
    Nanos longestWithLaunch = -1;
    for (const auto& [entry, calls] : ofRanks) {
        for (const SliceId slice : calls) {
            const Nanos duration = entry->data->duration[slice];
            if (distribution.stats.count == 0 || duration > distribution.stats.max)
                distribution.slowest = {entry->number, slice};
            if (entry->data->launch[slice] != noSlice && duration > longestWithLaunch) {
                longestWithLaunch = duration;
                distribution.slowestWithLaunch = {entry->number, slice};
            }
            distribution.stats.add(duration);
            distribution.longerCalls += duration > own.duration[asked] ? 1 : 0;
        }
    }
    distribution.isLogarithmic = distribution.stats.max / 20 > std::max<Nanos>(distribution.stats.min, 1);
    for (const auto& [entry, calls] : ofRanks) {
        for (const SliceId slice : calls)
            ++distribution.bins[distribution.binOf(entry->data->duration[slice])];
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
    facts.calls = distributionOf(job, scope, rank, ref.slice, execution);
    return facts;
}

} // namespace traceloom
