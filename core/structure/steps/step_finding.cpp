#include "core/structure/steps/step_finding.h"

#include "core/base/text.h"
#include "core/model/enclosing.h"
#include "core/structure/steps/iterations.h"
#include "core/structure/steps/step_clues.h"

#include <map>

namespace traceloom {
namespace {

// Up to where the names begin to differ, or to hold details.
std::string sharedNameOf(const Rank& rank, const std::vector<SliceId>& slices)
{
    const std::string_view first = rank.name(slices.front());
    std::string_view shared = first.substr(0, first.find(", "));
    for (const SliceId slice : slices)
        shared = shared.substr(0, std::size_t(std::ranges::mismatch(shared, rank.name(slice)).in1 - shared.begin()));
    if (rank.role(slices.front()) == Role::PythonFrame)
        return "“" + printable(first.substr(first.rfind(' ') + 1)) + "”";
    // A server's markers go on with their batch.
    if (rank.typeOf(slices.front()).has(Trait::Iteration))
        shared = shared.substr(0, std::min(shared.find_first_of("0123456789"), shared.find(" bs=")));
    shared = shared.empty() ? first.substr(0, first.find_first_of("0123456789")) : shared;
    return "“" + printable(trimmed(shared)) + (shared.size() < first.size() ? "…”" : "”");
}

StepMarks stepsOfSetting(const Rank& rank, const std::string& text)
{
    // An annotation has a copy on the GPU, which starts later.
    for (const bool wantsHost : {true, false}) {
        const std::vector<SliceId> markers =
            outermostOf(rank, rank.typesWhere([&](const SliceType& type, std::string_view name) {
                return isHostSlice(type.role) == wantsHost && mentions(name, text);
            }));
        if (!markers.empty())
            return stepsFrom(rank, markers, StepSource::Setting,
                             "the slices with “" + printable(text) + "” in their name");
    }
    return {};
}

StepMarks stepsOfServer(const Rank& rank)
{
    std::vector<SliceId> markers;
    for (const Iteration& iteration : iterationsOf(rank))
        markers.push_back(iteration.marker);
    if (markers.empty())
        return {};
    const bool areFrames = rank.role(markers.front()) == Role::PythonFrame;
    return stepsFrom(rank, markers, StepSource::Producer,
                     (areFrames ? "the server's calls of " : "the server's ranges ") + sharedNameOf(rank, markers));
}

// Of several optimizers, that which runs least often, and then last. Calls with next to nothing between them are one.
std::vector<SliceId> iterationEnds(const Rank& rank, std::span<const LaunchTime> launches)
{
    std::map<std::string, std::vector<SliceId>> byName;
    for (const SliceId slice : outermostOf(rank, rank.typesWhere([](const SliceType&type, auto) {
             return type.has(Trait::IterationEnd) && isHostSlice(type.role);
         })))
        byName[withoutNumbers(rank.name(slice))].push_back(slice);
    MarkedAncestors backward(rank, rank.typesWith(Trait::BackwardOperator));
    std::vector<SliceId> best;
    for (const auto& [name, calls] : byName) {
        std::vector<std::size_t> between;
        for (std::size_t i = 0; i < calls.size(); ++i)
            between.push_back(
                launchesWithin(launches, {i > 0 ? rank.end(calls[i - 1]) : -maxTime, rank.start[calls[i]]}).size());
        // The first stretch may hold the job's start as well. But where the backward pass updates each layer at once,
        // only the forward pass makes a stretch long.
        const bool isPerLayer = backward.innermostOf(calls.front()) != noSlice;
        const std::size_t longest =
            std::ranges::max(std::span(between).subspan(between.size() > 2 && !isPerLayer ? 1 : 0));
        std::vector<SliceId> ends;
        for (std::size_t i = 0; i < calls.size(); ++i) {
            if (i + 1 == calls.size() || between[i + 1] * (isPerLayer ? 3 : 10) >= longest ||
                rank.captureOf(calls[i]) != rank.captureOf(calls[i + 1]))
                ends.push_back(calls[i]);
        }
        if (best.empty() || ends.size() < best.size() ||
            (ends.size() == best.size() && rank.end(ends.front()) > rank.end(best.front())))
            best = std::move(ends);
    }
    return best;
}

// A recording on demand begins and ends in mid-step. There a step counts if its beginning was recorded, as it does
// where the profiler marks the steps.
void keepStepsThatBegin(const Rank& rank, std::span<const LaunchTime> launches, TimeRange capture,
                        std::vector<TimeRange>& steps)
{
    if (steps.size() < 3)
        return;
    const auto countIn = [&](TimeRange range) { return launchesWithin(launches, range).size(); };
    const std::size_t fewest = countIn(std::ranges::min(std::span(steps).subspan(1, steps.size() - 2), {}, countIn));
    const TimeRange rest{steps.back().end, capture.end};
    const auto firstWork =
        std::ranges::lower_bound(rank.work, capture.start, {}, [&](SliceId work) { return rank.start[work]; });
    const bool wasBusy = rank.followsLaunches() && firstWork != rank.work.end() && rank.launch[*firstWork] == noSlice;
    const bool isFirstCut = countIn(steps.front()) * 20 < fewest * 19;
    const bool beginsAnother = countIn(rest) * 10 > fewest && countIn(rest) <= fewest;
    if (!(isFirstCut || wasBusy) || !(beginsAnother || countIn(steps.back()) < fewest))
        return;
    if (isFirstCut)
        steps.erase(steps.begin());
    if (beginsAnother)
        steps.push_back(rest);
}

StepMarks stepsOfEnds(const Rank& rank, std::span<const LaunchTime> launches, const std::vector<SliceId>& ends)
{
    if (ends.empty())
        return {};
    const std::vector<TimeRange> captures = rank.captureExtents();
    std::vector<std::vector<TimeRange>> ranges(captures.size());
    for (const SliceId end : ends) {
        std::vector<TimeRange>& own = ranges[rank.captureOf(end)];
        own.push_back({own.empty() ? captures[rank.captureOf(end)].start : own.back().end, rank.end(end)});
    }
    StepMarks steps{
        .source = "the ends of " + sharedNameOf(rank, ends), .kind = StepSource::IterationEnds, .areCounted = true};
    for (std::size_t capture = 0; capture < captures.size(); ++capture) {
        keepStepsThatBegin(rank, launches, captures[capture], ranges[capture]);
        for (const TimeRange range : ranges[capture])
            steps.marks.push_back({std::ssize(steps.marks), range});
    }
    return steps;
}

StepMarks inferSteps(const Rank& rank, StepSource first)
{
    const std::vector<LaunchTime> launches = launchTimesOf(rank);
    const std::vector<SliceId> ends = iterationEnds(rank, launches);
    StepMarks steps = first <= StepSource::Annotation ? stepsOfRepeatedRange(rank, launches, ends) : StepMarks();
    if (steps.marks.empty() && first <= StepSource::IterationEnds)
        steps = stepsOfEnds(rank, launches, ends);
    return steps.marks.empty() ? stepsOfPeriod(rank, launches) : steps;
}

StepMarks chooseSteps(const Rank& rank, const StepChoice& choice)
{
    if (choice.marker == "none" || !rank.info.hasTimeAxis)
        return {};
    StepMarks steps = choice.marker.empty() ? StepMarks() : stepsOfSetting(rank, choice.marker);
    // A part of a job would suggest other steps than the whole did.
    if (steps.marks.empty() && rank.info.extract)
        return rank.recorded.steps;
    if (steps.marks.empty() && choice.first <= rank.recorded.steps.kind)
        steps = rank.recorded.steps;
    if (steps.marks.empty() && choice.first <= StepSource::Producer)
        steps = stepsOfServer(rank);
    return steps.marks.empty() ? inferSteps(rank, choice.first) : steps;
}

} // namespace

void findSteps(Rank& rank, const StepChoice& choice)
{
    StepMarks steps = chooseSteps(rank, choice);
    steps.choice = choice;
    // A rank is finished with its recorded steps, and most keep them.
    const auto isRecorded = [&](const StepMarks& own) {
        return own.kind == rank.recorded.steps.kind && own.source == rank.recorded.steps.source;
    };
    if (isRecorded(steps) && isRecorded(rank.stepMarks) && rank.step.size() == rank.size())
        rank.stepMarks.choice = choice;
    else
        setSteps(rank, std::move(steps));
    markPhases(rank);
}

std::string stepMarkerLike(const Rank& rank, SliceId slice)
{
    const std::string_view name = rank.name(slice);
    const std::string pattern = withoutNumbers(name);
    const bool isServers = rank.typeOf(slice).has(Trait::Iteration);
    std::string_view shared = name;
    for (const SliceType& type : rank.types) {
        const std::string_view other = rank.strings[type.name];
        if (type.role == rank.role(slice) && type.role != Role::Work && type.role != Role::PythonFrame &&
            !other.empty() && other.front() == name.front() &&
            ((isServers && type.has(Trait::Iteration)) || withoutNumbers(other) == pattern))
            shared = shared.substr(0, std::size_t(std::ranges::mismatch(shared, other).in1 - shared.begin()));
    }
    while (shared.size() < name.size() && !shared.empty() && isDigit(shared.back()))
        shared.remove_suffix(1);
    // "ProfilerStep#5" may be this rank's only one.
    if (const std::size_t sign = shared.find('#');
        sign != std::string_view::npos && sign + 1 < shared.size() && isDigit(shared[sign + 1]))
        shared = shared.substr(0, sign + 1);
    return std::string(shared.empty() ? name : shared);
}

} // namespace traceloom
