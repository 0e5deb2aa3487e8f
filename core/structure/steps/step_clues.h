#pragma once

#include "core/model/rank.h"

// What the sources of steps share.
namespace traceloom {

// A piece of work at the time of its launch or, in a rank without work, an outermost operator.
struct LaunchTime {
    Nanos time = 0;
    SliceId slice = noSlice;
};

// By time.
std::vector<LaunchTime> launchTimesOf(const Rank& rank);
std::span<const LaunchTime> launchesWithin(std::span<const LaunchTime> launches, TimeRange range);

// The slices of the marked types that lie within no other of them, on any track, by start.
std::vector<SliceId> outermostOf(const Rank& rank, const std::vector<char>& markedTypes);
std::vector<SliceId> outermostAmong(const Rank& rank, std::vector<SliceId> slices);

// "iteration N" for "iteration 12".
std::string withoutNumbers(std::string_view name);

// Steps that each begin with one of these slices, and run to the next. Those whose names count up keep their numbers.
StepMarks stepsFrom(const Rank& rank, const std::vector<SliceId>& markers, StepSource kind, std::string source);

// The sources. Each gives no marks if it does not apply. `ends` are the ranges that close an iteration.
StepMarks stepsOfRepeatedRange(const Rank& rank, std::span<const LaunchTime> launches, std::span<const SliceId> ends);
StepMarks stepsOfPeriod(const Rank& rank, std::span<const LaunchTime> launches);

} // namespace traceloom
