#include "core/structure/rank_relations.h"

#include "core/base/format.h"
#include "core/base/number_set.h"
#include "core/base/parallel.h"
#include "core/base/sorted_runs.h"
#include "core/base/text.h"
#include "core/structure/calls/known_matches.h"
#include "core/structure/calls/late_profilers.h"
#include "core/structure/calls/matching.h"
#include "core/structure/calls/operations.h"
#include "core/structure/clocks/clock_offsets.h"
#include "core/structure/ranks/rank_coordinates.h"
#include "core/structure/steps/step_alignment.h"

namespace traceloom {
namespace {

constexpr Nanos toleranceOfClocks = 60'000;

void setClocks(Job& job, const std::vector<ClockOffset>& clocks, Nanos pivot)
{
    std::vector<std::optional<TimeRange>> places;
    for (const Diagnostic& diagnostic : job.diagnostics) {
        const JobRank* rank = diagnostic.rank && diagnostic.first.time ? job.findRank(*diagnostic.rank) : nullptr;
        places.push_back(rank != nullptr ? std::optional(rank->toOwn(*diagnostic.first.time)) : std::nullopt);
    }
    for (std::size_t i = 0; i < job.ranks.size(); ++i) {
        JobRank& rank = job.ranks[i];
        rank.clockShift = rank.data->info.baseTime - clocks[i].offset;
        rank.drift = clocks[i].drift / (1 + clocks[i].drift);
        rank.driftPivot = pivot - rank.clockShift;
        if (const std::optional<ExtractInfo>& extract = rank.data->info.extract; extract && extract->isAligned)
            std::tie(rank.drift, rank.driftPivot) = std::pair(extract->drift, extract->driftPivot);
    }
    for (std::size_t i = 0; i < places.size(); ++i) {
        if (places[i])
            job.diagnostics[i].first.time = job.findRank(*job.diagnostics[i].rank)->toJob(*places[i]);
    }
}

std::optional<std::int64_t> sizeOf(const Call& call, const CollectiveGroup& group)
{
    if (!call.isShare || !call.bytes)
        return call.bytes;
    return group.size > 0 && *call.bytes < maxTime / group.size ? std::optional(*call.bytes * group.size)
                                                                : std::nullopt;
}

void timeCollective(const Job& job, const Collectives& all, Collective& collective)
{
    const std::span<const CallRef> members = all.membersOf(collective);
    collective.range = TimeRange::nothing();
    Nanos lastStart = TimeRange::nothing().end;
    for (const CallRef member : members) {
        const Call& call = callOf(job, member);
        const TimeRange range = job.ranks[member.rank].toJob(call.range);
        collective.range = collective.range.united(range);
        collective.bytes = std::max(collective.bytes, sizeOf(call, all.groups[collective.group]));
        const bool isLast = range.start > lastStart;
        if (call.step != noStep && (isLast || !collective.step))
            collective.step = job.ranks[member.rank].digest->steps[call.step].number;
        if (isLast) {
            lastStart = range.start;
            collective.last = member;
            collective.transfer = call.range.length() - call.lead;
        }
    }
    collective.wait = lastStart - collective.range.start;
    // gloo's send lasts until the host waits for it, but its data has arrived once the receive is over.
    if (const JobRank& receiver = job.ranks[members.back().rank];
        collective.isMessage && receiver.digest->calls.lackGroups)
        collective.transfer = std::clamp<Nanos>(receiver.toJob(callOf(job, members.back()).range.end) - lastStart, 0,
                                                collective.transfer);
}

// `parts` are the rank's calls, with their collectives.
std::vector<Arrival> arrivalsOfRank(const JobRank& rank, const Collectives& all,
                                    std::span<const std::pair<std::uint32_t, CollectiveId>> parts)
{
    std::vector<Arrival> arrivals;
    arrivals.reserve(parts.size());
    for (const auto& [place, index] : parts) {
        const Collective& collective = all.list[index];
        const Call& call = rank.digest->calls.calls[place];
        const Nanos waited = collective.range.start + collective.wait - rank.toJob(call.range.start);
        // One that left before the last had come did not wait for it.
        const bool leftEarly = waited > call.range.length() + toleranceOfClocks &&
                               (collective.isMessage || !endsTogether(all.operations[collective.operation]));
        arrivals.push_back({call.slice, index, leftEarly ? 0 : std::min(waited, call.range.length()), call.lead});
    }
    std::ranges::sort(arrivals, {},
                      [](const Arrival& own) { return std::tuple(own.slice, -own.waited, own.collective); });
    // A call that completes several messages waited once, for the latest.
    for (std::size_t i = 1; i < arrivals.size(); ++i)
        arrivals[i].waited = arrivals[i].slice == arrivals[i - 1].slice ? 0 : arrivals[i].waited;
    return arrivals;
}

void timeCollectives(const Job& job, Collectives& all)
{
    constexpr std::size_t batch = 1024;
    parallelFor((all.list.size() + batch - 1) / batch, {}, [&](std::size_t nth) {
        for (std::size_t i = nth * batch; i < std::min((nth + 1) * batch, all.list.size()); ++i)
            timeCollective(job, all, all.list[i]);
    });
    std::vector<std::pair<Nanos, CollectiveId>> order;
    order.reserve(all.list.size());
    for (const Collective& collective : all.list)
        order.emplace_back(collective.range.start, CollectiveId(order.size()));
    mergeSortedRuns(order.begin(), order.end(), std::less());
    std::vector<Collective> sorted;
    sorted.reserve(order.size());
    std::vector<std::vector<std::pair<std::uint32_t, CollectiveId>>> parts(job.ranks.size());
    for (const auto& [start, index] : order) {
        for (const CallRef member : all.membersOf(all.list[index]))
            parts[member.rank].emplace_back(member.call, CollectiveId(sorted.size()));
        sorted.push_back(all.list[index]);
    }
    all.list = std::move(sorted);
    all.arrivals.resize(job.ranks.size());
    parallelFor(parts.size(), {},
                [&](std::size_t i) { all.arrivals[i] = arrivalsOfRank(job.ranks[i], all, parts[i]); });
}

void pointAt(Diagnostic& diagnostic, const JobRank& rank, const Call& call)
{
    diagnostic.rank = rank.number;
    diagnostic.file = rank.data->info.files.front();
    diagnostic.first = {std::nullopt, rank.toJob(call.range), printable(rank.digest->calls.operations[call.operation])};
}

void reportClocks(Job& job, const Collectives& all)
{
    Diagnostic diagnostic{Severity::Warning, "clock-skew", {}, 0};
    NumberSet skewed;
    double largest = 0;
    double fastestDrift = 0;
    for (std::size_t i = 0; i < job.ranks.size(); ++i) {
        const JobRank& rank = job.ranks[i];
        const ClockOffset& clock = all.clocks[i];
        if (clock.offset == 0 && clock.drift == 0)
            continue;
        if (diagnostic.count++ == 0 && !rank.digest->calls.calls.empty())
            pointAt(diagnostic, rank, rank.digest->calls.calls.front());
        skewed.insert(rank.number);
        largest = std::max({largest, std::abs(double(clock.offset)),
                            std::abs(double(clock.offset) + clock.drift * double(rank.data->extent.length()))});
        fastestDrift = std::max(fastestDrift, std::abs(clock.drift));
    }
    if (skewed.isEmpty())
        return;
    diagnostic.message =
        "The clock of " + std::string(skewed.isSingle() ? "rank " : "ranks ") + skewed.toString() + " is up to " +
        formatDuration(largest) + " away from rank " + std::to_string(job.ranks.front().number) + "'s" +
        (fastestDrift > 0 ? " and drifts by up to " + formatFixed(fastestDrift * 1e6, 1) + " ppm" : "") +
        ", judged by when their collectives end. " +
        (all.areClocksAligned
             ? "Their timestamps are shifted to match; durations are as recorded."
             : "Clock alignment is turned off, so the ranks are misaligned and their wait times are wrong.");
    job.diagnostics.push_back(std::move(diagnostic));
}

void reportUnmatched(Job& job, const Collectives& all)
{
    Diagnostic diagnostic{Severity::Info, "unmatched-calls", {}, 0};
    for (std::size_t i = 0; i < job.ranks.size() && job.ranks.size() > 1; ++i) {
        const std::vector<Call>& calls = job.ranks[i].digest->calls.calls;
        if (diagnostic.count == 0 && calls.size() > all.arrivals[i].size())
            pointAt(diagnostic, job.ranks[i], *std::ranges::min_element(calls, {}, [&](const Call& call) {
                        return arrivalIn(all.arrivals[i], call.slice) != nullptr;
                    }));
        diagnostic.count += std::ssize(calls) - std::ssize(all.arrivals[i]);
    }
    if (diagnostic.count == 0)
        return;
    diagnostic.message =
        "No matching call on the other ranks was found for " + formatCount(diagnostic.count) + " of " +
        counted(diagnostic.count + std::ssize(all.members), "communication call") +
        ", as happens at the edges of a capture or with a rank missing. Those calls are not counted in any collective.";
    const auto lacksPeers = [](const JobRank& rank) {
        const RankCalls& own = rank.digest->calls;
        return own.lackGroups && std::ranges::any_of(own.calls, [](const Call& call) {
                   return call.kind == CallKind::Send && !call.peer;
               });
    };
    if (std::ranges::any_of(job.ranks, lacksPeers))
        diagnostic.message += " gloo's sends name their peer only if the profiler has record_shapes=True.";
    job.diagnostics.push_back(std::move(diagnostic));
}

} // namespace

void relateRanks(Job& job)
{
    if (job.ranks.empty())
        return;
    if (!job.runs.empty()) {
        reportSteps(job);
        placeRanks(job);
        job.summarise();
        return;
    }
    const bool alignsClocks = job.settings.alignsClocks;
    alignSteps(job);
    std::erase_if(job.diagnostics, [](const Diagnostic& entry) {
        return entry.code == "clock-skew" || entry.code == "unmatched-calls" || entry.code == "late-profilers";
    });
    const Rank& lowest = *job.ranks.front().data;
    const Nanos pivot = lowest.extent.start + lowest.info.baseTime;

    auto all = std::make_shared<Collectives>(Collectives{.areClocksAligned = alignsClocks});
    // An extract whose clocks were not aligned takes its channels to align them.
    const bool isKnown = lowest.info.extract && lowest.info.extract->isAligned && takeKnownMatches(job, *all);
    const std::vector<Channel> channels = isKnown ? std::vector<Channel>() : findChannels(job, *all);
    all->clocks = estimateClocks(job, channels, all->operations, pivot);
    setClocks(job, all->clocks, pivot);
    matchCalls(job, channels, *all);
    if (!alignsClocks)
        setClocks(job, std::vector<ClockOffset>(job.ranks.size()), pivot);
    timeCollectives(job, *all);
    reportClocks(job, *all);
    reportUnmatched(job, *all);
    if (std::optional<Diagnostic> warning = findWaitsForProfilers(job, *all))
        job.diagnostics.push_back(std::move(*warning));
    job.collectives = std::move(all);
    placeRanks(job);
    job.summarise();
    reportSteps(job);
}

} // namespace traceloom
