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

// One capture of a rank.
struct Recording {
    std::size_t position = 0;
    StepId firstStep = 0;
    Nanos start = 0; // of its profiler, in job time
    Nanos end = 0;   // of its last step
    std::vector<Arrival> arrivals;
};

struct StartWait {
    const Recording* recording = nullptr;
    Nanos headStart = 0;
    Nanos length = 0;
    std::vector<CollectiveId> collectives;
    SliceId slice = noSlice;
    bool isLarge = false;
};

StartWait startWaitOf(const Job& job, const Collectives& all, Recording& recording, Nanos headStart)
{
    const JobRank& rank = job.ranks[recording.position];
    StartWait wait{&recording, headStart};
    if (headStart < shortestWait)
        return wait;
    std::vector<Arrival>& arrivals = recording.arrivals;
    std::ranges::sort(arrivals, {}, &Arrival::collective);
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
    const auto step = std::find_if(rank.digest->steps.begin() + recording.firstStep, rank.digest->steps.end(),
                                   [](const StepDigest& own) { return own.window.length() > 0; });
    wait.isLarge = wait.length >= shortestWait && wait.length > leastTimesTheUsual * medianOf(std::move(usual)) &&
                   step != rank.digest->steps.end() &&
                   double(wait.length) > leastShareOfStep * double(step->window.length());
    return wait;
}

// By their starts. A later capture is taken to begin with its first step.
std::vector<Recording> recordingsOf(const Job& job, const Collectives& all)
{
    const std::vector<Nanos> starts = startsOfProfilers(job);
    std::vector<Recording> recordings;
    for (std::size_t position = 0; position < job.ranks.size(); ++position) {
        const JobRank& rank = job.ranks[position];
        const std::vector<StepDigest>& steps = rank.digest->steps;
        const std::size_t first = recordings.size();
        for (StepId step = 0; step < steps.size(); ++step) {
            const TimeRange window = rank.toJob(steps[step].window);
            if (step == 0 || steps[step].capture != steps[step - 1].capture)
                recordings.push_back({position, step, step == 0 ? starts[position] : window.start});
            recordings.back().end = window.end;
        }
        const std::span<Recording> own = std::span(recordings).subspan(first);
        for (const Arrival& arrival : own.empty() ? std::span<const Arrival>() : std::span(all.arrivals[position])) {
            const auto after =
                std::ranges::upper_bound(own.subspan(1), all.list[arrival.collective].range.end, {}, &Recording::start);
            after[-1].arrivals.push_back(arrival);
        }
    }
    std::ranges::stable_sort(recordings, {}, &Recording::start);
    return recordings;
}

// Those of the captures that were made together, if one of them is large.
std::vector<StartWait> largeWaitsOf(const Job& job, const Collectives& all, std::span<Recording> recordings)
{
    std::vector<StartWait> large;
    for (auto first = recordings.begin(), last = first; first != recordings.end(); first = last) {
        for (Nanos end = first->end; last != recordings.end() && (last == first || last->start <= end); ++last)
            end = std::max(end, last->end);
        std::vector<StartWait> waits;
        for (Recording& own : std::span(first, last))
            waits.push_back(startWaitOf(job, all, own, last[-1].start - own.start));
        if (std::ranges::any_of(waits, &StartWait::isLarge))
            std::ranges::move(waits, std::back_inserter(large));
    }
    return large;
}

} // namespace

// The ranks of one file have one profiler, unless a tool has merged PyTorch's files.
std::vector<Nanos> startsOfProfilers(const Job& job)
{
    std::map<std::string_view, Nanos> ofFile;
    for (const JobRank& rank : job.ranks) {
        Nanos& start = ofFile.try_emplace(rank.data->info.files.front(), 2 * maxTime).first->second;
        start = std::min(start, rank.toJob(rank.data->extent.start));
    }
    std::vector<Nanos> starts;
    for (const JobRank& rank : job.ranks) {
        const RankInfo& info = rank.data->info;
        starts.push_back(info.extract           ? info.extract->profilerStart
                         : info.recordsLaunches ? rank.toJob(rank.data->extent.start)
                                                : ofFile[info.files.front()]);
    }
    return starts;
}

std::optional<Diagnostic> findWaitsForProfilers(const Job& job, Collectives& all)
{
    std::vector<Recording> recordings = recordingsOf(job, all);
    const std::vector<StartWait> waits = largeWaitsOf(job, all, recordings);
    if (waits.empty())
        return std::nullopt;

    std::set<std::size_t> waiting;
    for (const StartWait& wait : waits) {
        if (wait.length == 0)
            continue;
        all.startWaits[{wait.recording->position, wait.recording->firstStep}] = wait.length;
        waiting.insert(wait.recording->position);
        for (const CollectiveId collective : wait.collectives)
            all.list[collective].awaitsProfiler = true;
    }
    const auto worst =
        std::ranges::max_element(waits, {}, [](const StartWait& own) { return std::pair(own.isLarge, own.length); });
    const Nanos spread = std::ranges::max_element(waits, {}, &StartWait::headStart)->headStart;
    const JobRank& rank = job.ranks[worst->recording->position];
    const Call& call = *std::ranges::find(rank.digest->calls.calls, worst->slice, &Call::slice);
    return Diagnostic{Severity::Warning,
                      "late-profilers",
                      "The ranks' profilers started up to " + formatDuration(double(spread)) +
                          " apart, so the early ranks wait in their first collective: rank " +
                          std::to_string(rank.number) + " for " + formatDuration(double(worst->length)) +
                          ". That wait is a profiling artefact. It inflates their first step and their communication "
                          "time, and is left out of the findings.",
                      std::ssize(waiting),
                      {std::nullopt, rank.toJob(call.range), printable(rank.digest->calls.operations[call.operation])},
                      rank.data->info.files.front(),
                      rank.number};
}

} // namespace traceloom
