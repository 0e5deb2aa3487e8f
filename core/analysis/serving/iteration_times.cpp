#include "core/analysis/serving/iteration_times.h"

#include "core/structure/steps/iterations.h"
#include "core/structure/steps/step_clues.h"

namespace traceloom {
namespace {

// By device slice: when the work that started before it had ended. Unset for the first of a capture.
std::vector<std::optional<Nanos>> endsOfEarlierWork(const Rank& rank)
{
    std::vector<std::optional<Nanos>> ends(rank.work.empty() ? 0 : std::ranges::max(rank.work) + 1);
    for (std::size_t i = 1; i < rank.work.size(); ++i) {
        const SliceId before = rank.work[i - 1];
        if (rank.captureOf(before) == rank.captureOf(rank.work[i]))
            ends[rank.work[i]] = std::max(ends[before].value_or(rank.end(before)), rank.end(before));
    }
    return ends;
}

std::vector<IterationTimes> iterationTimesOf(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    const std::vector<Iteration> iterations = iterationsOf(rank);
    if (iterations.empty())
        return {};
    const std::vector<LaunchTime> launches = rank.work.empty() ? std::vector<LaunchTime>() : launchTimesOf(rank);
    const std::vector<std::optional<Nanos>> earlierEnds = endsOfEarlierWork(rank);
    std::vector<IterationTimes> all;
    for (std::size_t i = 0; i < iterations.size(); ++i) {
        const SliceId marker = iterations[i].marker;
        const Nanos until = i + 1 < iterations.size() ? rank.start[iterations[i + 1].marker] : maxTime;
        IterationTimes& own = all.emplace_back(IterationTimes{.step = rank.step[marker], .batch = iterations[i].batch});
        own.range = TimeRange::nothing();
        for (const auto& [time, work] : launchesWithin(launches, {rank.start[marker], until})) {
            if (rank.captureOf(work) != rank.captureOf(marker))
                continue;
            if (const std::optional<Nanos> earlier = earlierEnds[work]; rank.start[work] < own.range.start)
                own.gap = earlier ? std::optional(std::max<Nanos>(rank.start[work] - *earlier, 0)) : std::nullopt;
            ++own.workCount;
            own.workTime += rank.duration[work];
            own.range = own.range.united(rank.range(work));
        }
        own.range = own.workCount > 0 ? own.range : rank.range(marker);
    }
    return all;
}

} // namespace

const Partial<std::vector<IterationTimes>> iterationsPartial{.key = "iterations", .ofSlices = iterationTimesOf};

std::vector<PlacedIteration> placedIterationsOf(const ScopedRank& scoped)
{
    const std::size_t stepCount = scoped.place().data->steps.size();
    const auto isSound = [&](const IterationTimes& own) {
        return (own.step == noStep || own.step < stepCount) && own.batch.phase <= Phase::Mixed && own.range.isValid() &&
               own.range.start >= -maxTime && own.range.end <= maxTime;
    };
    auto times = takeStored<std::vector<IterationTimes>>(storedPartial(scoped, iterationsPartial.key));
    if (!times || !std::ranges::all_of(*times, isSound))
        times = iterationTimesOf(scoped);
    std::vector<PlacedIteration> placed;
    for (const IterationTimes& own : *times)
        placed.push_back({own, scoped.number(),
                          own.step != noStep ? std::optional(scoped.place().stepNumber(own.step)) : std::nullopt,
                          scoped.hasStep(own.step) && scoped.range().isReachedBy(own.range),
                          own.step != noStep && scoped.place().data->steps[own.step].phase == own.batch.phase});
    return placed;
}

} // namespace traceloom
