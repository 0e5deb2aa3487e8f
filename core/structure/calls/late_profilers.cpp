#include "core/structure/calls/late_profilers.h"

#include "core/base/format.h"
#include "core/base/statistics.h"
#include "core/base/text.h"

#include <map>
#include <set>

namespace traceloom {
namespace {

constexpr Nanos shortestWait = 1'000'000;
constexpr double leastShareOfStep = 0.1;
constexpr Nanos leastTimesTheUsual = 3;

struct StartWait {
    Nanos length = 0;
    std::vector<CollectiveId> collectives;
    SliceId slice = noSlice;
    bool isLarge = false;
};

StartWait startWaitOf(const Job& job, const Collectives& all, std::size_t position, Nanos headStart)
{
    const JobRank& rank = job.ranks[position];
    if (headStart < shortestWait)
        return {};
    std::vector<Arrival> arrivals = all.arrivals[position];
    std::ranges::sort(arrivals, {}, &Arrival::collective);
    StartWait wait;
    std::set<GroupId> met;
    std::map<std::optional<std::int64_t>, Nanos> longestOfStep;
    for (const Arrival& arrival : arrivals) {
        const Collective& collective = all.list[arrival.collective];
        // A late rank holds up its groups, and through their members the others.
        if (met.insert(collective.group).second && collective.step == all.list[arrivals.front().collective].step &&
            wait.length < headStart && arrival.waited * 10 > headStart) {
            wait.length = std::min(wait.length + arrival.waited, headStart);
            wait.collectives.push_back(arrival.collective);
            wait.slice = std::min(wait.slice, arrival.slice);
        } else {
            longestOfStep[collective.step] = std::max(longestOfStep[collective.step], arrival.waited);
        }
    }
    // A rank that is slow at the end of every step starts its profiler late too.
    std::vector<Nanos> usual;
    for (const auto& [step, longest] : longestOfStep) {
        if (longestOfStep.size() == 1 || step != all.list[arrivals.front().collective].step)
            usual.push_back(longest);
    }
    const auto step =
        std::ranges::find_if(rank.digest->steps, [](const StepDigest& own) { return own.window.length() > 0; });
    wait.isLarge = wait.length >= shortestWait && wait.length > leastTimesTheUsual * medianOf(std::move(usual)) &&
                   step != rank.digest->steps.end() &&
                   double(wait.length) > leastShareOfStep * double(step->window.length());
    return wait;
}

// The ranks of one file have one profiler, unless a tool has merged PyTorch's files.
std::vector<Nanos> startsOfProfilers(const Job& job)
{
    std::map<std::string_view, Nanos> ofFile;
    for (const JobRank& rank : job.ranks) {
        Nanos& start = ofFile.try_emplace(rank.data->info.files.front(), 2 * maxTime).first->second;
        start = std::min(start, rank.toJob(rank.data->extent.start));
    }
    std::vector<Nanos> starts;
    for (const JobRank& rank : job.ranks)
        starts.push_back(rank.data->info.recordsLaunches ? rank.toJob(rank.data->extent.start)
                                                         : ofFile[rank.data->info.files.front()]);
    return starts;
}

} // namespace

std::optional<Diagnostic> findWaitsForProfilers(const Job& job, Collectives& all)
{
    all.startWaits.assign(job.ranks.size(), 0);
    const std::vector<Nanos> starts = startsOfProfilers(job);
    const auto [firstStart, lastStart] = std::ranges::minmax(starts);
    std::vector<StartWait> waits;
    for (std::size_t rank = 0; rank < job.ranks.size(); ++rank)
        waits.push_back(startWaitOf(job, all, rank, lastStart - starts[rank]));
    const auto worst =
        std::ranges::max_element(waits, {}, [](const StartWait& own) { return std::pair(own.isLarge, own.length); });
    if (!worst->isLarge)
        return std::nullopt;

    std::int64_t count = 0;
    for (std::size_t rank = 0; rank < waits.size(); ++rank) {
        all.startWaits[rank] = waits[rank].length;
        count += waits[rank].length > 0 ? 1 : 0;
        for (const CollectiveId collective : waits[rank].collectives)
            all.list[collective].awaitsProfiler = true;
    }
    const JobRank& rank = job.ranks[std::size_t(worst - waits.begin())];
    const Call& call = *std::ranges::find(rank.digest->calls.calls, worst->slice, &Call::slice);
    return Diagnostic{Severity::Warning,
                      "late-profilers",
                      "The ranks' profilers started up to " + formatDuration(double(lastStart - firstStart)) +
                          " apart, so the early ones wait in their first collective: rank " +
                          std::to_string(rank.number) + " for " + formatDuration(double(worst->length)) +
                          ". That wait comes from the recording. It makes their first step and their communication too "
                          "long, and is left out of the findings.",
                      count,
                      {std::nullopt, rank.toJob(call.range), printable(rank.digest->calls.operations[call.operation])},
                      rank.data->info.files.front(),
                      rank.number};
}

} // namespace traceloom
