#include "core/structure/steps/step_clues.h"

#include "core/base/sorted_runs.h"
#include "core/base/text.h"

namespace traceloom {
namespace {

constexpr std::string_view digits = "0123456789";

std::optional<std::int64_t> firstNumberIn(std::string_view name)
{
    name.remove_prefix(std::min(name.find_first_of(digits), name.size()));
    return parseInteger(name.substr(0, name.find_first_not_of(digits)));
}

// Empty unless the names' first numbers count the iterations.
std::vector<std::int64_t> ownNumbersOf(const Rank& rank, const std::vector<SliceId>& markers)
{
    std::vector<std::int64_t> numbers;
    for (std::size_t i = 0; i < markers.size(); ++i) {
        const SliceType& type = rank.typeOf(markers[i]);
        const std::optional<std::int64_t> number = firstNumberIn(rank.name(markers[i]));
        const bool maySkip =
            type.has(Trait::Numbered) || (i > 0 && rank.captureOf(markers[i]) != rank.captureOf(markers[i - 1]));
        // A server's other markers count its requests.
        if (!number || (type.has(Trait::Iteration) && !type.has(Trait::Numbered)) ||
            (i > 0 && (*number <= numbers.back() || (!maySkip && *number - 1 != numbers.back()))))
            return {};
        numbers.push_back(*number);
    }
    const bool isTelling = numbers.size() > 1 || rank.typeOf(markers.front()).has(Trait::Numbered) ||
                           mentions(rank.name(markers.front()), "#" + std::to_string(numbers.front()));
    return isTelling ? numbers : std::vector<std::int64_t>();
}

} // namespace

std::vector<LaunchTime> launchTimesOf(const Rank& rank)
{
    std::vector<LaunchTime> launches;
    const bool followsLaunches = rank.followsLaunches();
    for (const SliceId work : rank.work) {
        if (rank.launch[work] != noSlice || !followsLaunches)
            launches.push_back({rank.start[rank.launch[work] != noSlice ? rank.launch[work] : work], work});
    }
    for (const Track& track : rank.work.empty() ? std::span(rank.tracks) : std::span<const Track>()) {
        Nanos until = -maxTime;
        for (SliceId slice = track.begin; slice < track.end; ++slice) {
            if (rank.role(slice) == Role::Operator && rank.start[slice] >= until) {
                launches.push_back({rank.start[slice], slice});
                until = rank.end(slice);
            }
        }
    }
    mergeSortedRuns(launches.begin(), launches.end(),
                    [](const LaunchTime& a, const LaunchTime& b) { return a.time < b.time; });
    return launches;
}

std::span<const LaunchTime> launchesWithin(std::span<const LaunchTime> launches, TimeRange range)
{
    const auto first = std::ranges::lower_bound(launches, range.start, {}, &LaunchTime::time);
    return {first, std::ranges::lower_bound(first, launches.end(), range.end, {}, &LaunchTime::time)};
}

std::vector<SliceId> outermostOf(const Rank& rank, const std::vector<char>& markedTypes)
{
    std::vector<SliceId> slices;
    for (SliceId slice = 0, end = std::ranges::count(markedTypes, 1) > 0 ? rank.size() : 0; slice < end; ++slice) {
        if (markedTypes[rank.type[slice]] != 0)
            slices.push_back(slice);
    }
    return outermostAmong(rank, std::move(slices));
}

std::vector<SliceId> outermostAmong(const Rank& rank, std::vector<SliceId> slices)
{
    mergeSortedRuns(slices.begin(), slices.end(), [&](SliceId a, SliceId b) {
        return std::pair(rank.start[a], -rank.duration[a]) < std::pair(rank.start[b], -rank.duration[b]);
    });
    std::vector<SliceId> outermost;
    for (const SliceId slice : slices) {
        if (outermost.empty() || rank.end(slice) > rank.end(outermost.back()))
            outermost.push_back(slice);
    }
    return outermost;
}

std::string withoutNumbers(std::string_view name)
{
    std::string text;
    for (std::size_t i = 0; i < name.size(); ++i) {
        if (!isDigit(name[i]) || i == 0 || !isDigit(name[i - 1]))
            text += isDigit(name[i]) ? 'N' : name[i];
    }
    return text;
}

StepMarks stepsFrom(const Rank& rank, const std::vector<SliceId>& markers, StepSource kind, std::string source)
{
    if (markers.empty())
        return {};
    const std::vector<std::int64_t> numbers = ownNumbersOf(rank, markers);
    const std::vector<TimeRange> captures = rank.captureExtents();
    StepMarks steps{.source = std::move(source), .kind = kind, .areCounted = numbers.empty()};
    std::vector<std::uint32_t> captureOfStep;
    for (std::size_t i = 0; i < markers.size(); ++i) {
        const bool isWork = isOnDevice(rank.role(markers[i]));
        const TimeRange range =
            rank.range(isWork && rank.launch[markers[i]] != noSlice ? rank.launch[markers[i]] : markers[i]);
        if (!steps.marks.empty() && range.start <= steps.marks.back().range.start)
            continue; // the kernels of one graph
        steps.marks.push_back(
            {numbers.empty() ? std::ssize(steps.marks) : numbers[i], range, isWork ? noSlice : markers[i]});
        captureOfStep.push_back(rank.captureOf(markers[i]));
    }
    // A capture's last step gets as much time after its marker as any other did. What follows is the job's ending.
    std::optional<Nanos> longestRest;
    for (std::size_t i = 0; i < steps.marks.size(); ++i) {
        TimeRange& range = steps.marks[i].range;
        if (i + 1 < steps.marks.size() && captureOfStep[i + 1] == captureOfStep[i]) {
            const Nanos next = steps.marks[i + 1].range.start;
            longestRest = std::max(longestRest.value_or(0), next - range.end);
            range.end = next;
        } else {
            const Nanos end = std::max(captures[captureOfStep[i]].end, range.start + 1);
            const bool isServed =
                steps.marks[i].slice == noSlice || rank.typeOf(steps.marks[i].slice).has(Trait::Iteration);
            range.end = longestRest && !isServed ? std::min(end, range.end + *longestRest) : end;
            longestRest.reset();
        }
    }
    return steps;
}

} // namespace traceloom
