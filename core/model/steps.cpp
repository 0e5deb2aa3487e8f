#include "core/model/steps.h"

#include "core/model/rank.h"

#include <map>

namespace traceloom {
namespace {

struct StepStretch {
    Nanos from;
    StepId step;
};

std::vector<Step> stepsOf(const std::vector<StepMark>& marks)
{
    std::map<std::int64_t, TimeRange> marked;
    for (const StepMark& mark : marks) {
        TimeRange& range = marked.try_emplace(mark.number, TimeRange::nothing()).first->second;
        range = range.united(mark.range);
    }
    std::vector<Step> steps;
    steps.reserve(marked.size());
    for (const auto& [number, range] : marked)
        steps.push_back({number, range, range});
    return steps;
}

// The marks as a function of time.
std::vector<StepStretch> stepStretches(const Rank& rank)
{
    const auto stepOf = [&](const StepMark& mark) {
        return StepId(std::ranges::lower_bound(rank.steps, mark.number, {}, &Step::number) - rank.steps.begin());
    };
    std::vector<StepStretch> stretches{{TimeRange::everything().start, noStep}};
    std::vector<StepMark> open;
    const auto closeUpTo = [&](Nanos time) {
        while (!open.empty() && open.back().range.end <= time) {
            const Nanos end = open.back().range.end;
            while (!open.empty() && open.back().range.end <= end)
                open.pop_back();
            stretches.push_back({end, open.empty() ? noStep : stepOf(open.back())});
        }
    };
    const std::vector<StepMark>& marks = rank.stepMarks.marks;
    for (std::size_t i = 0; i < marks.size(); ++i) {
        StepMark mark = marks[i];
        mark.range.end = reachOfMark(rank, i);
        closeUpTo(mark.range.start);
        open.push_back(mark);
        stretches.push_back({mark.range.start, stepOf(mark)});
    }
    closeUpTo(TimeRange::everything().end);
    return stretches;
}

void followLaunches(const Rank& rank, const Track& track, std::span<StepId> steps)
{
    const auto follow = [&](SliceId slice, SliceId launch) {
        if (launch != noSlice)
            steps[slice] = steps[launch];
    };
    scanColumns(track.begin, track.end, follow, rank.launch);
    // Annotations come in start order, so work that ends before one cannot overlap any later one.
    SliceId work = track.begin;
    const auto annotate = [&](SliceId slice, TypeId type) {
        if (rank.types[type].role != Role::DeviceAnnotation)
            return;
        while (work < track.end && (rank.role(work) != Role::Work || rank.end(work) <= rank.start[slice]))
            ++work;
        if (work < track.end && rank.start[work] < rank.end(slice))
            steps[slice] = steps[work];
    };
    scanColumns(track.begin, track.end, annotate, rank.type);
}

PlainColumn<StepId> stepsOfSlices(const Rank& rank)
{
    PlainColumn<StepId> steps = filledColumn(rank.size(), noStep);
    if (rank.steps.empty())
        return steps;
    const std::vector<StepStretch> stretches = stepStretches(rank);
    const bool followsLaunches = rank.followsLaunches();
    for (const Track& track : rank.tracks) {
        std::size_t at = 0;
        const auto place = [&](SliceId slice, Nanos start) {
            while (at + 1 < stretches.size() && stretches[at + 1].from <= start)
                ++at;
            // Where launches are recorded, work without one was launched before the recording.
            if (!followsLaunches || !track.isOnDevice || !isOnDevice(rank.role(slice)))
                steps[slice] = stretches[at].step;
        };
        scanColumns(track.begin, track.end, place, rank.start);
    }
    for (const Track& track : rank.tracks) {
        if (track.isOnDevice)
            followLaunches(rank, track, steps);
    }
    return steps;
}

} // namespace

Nanos reachOfMark(const Rank& rank, std::size_t nth)
{
    const std::vector<StepMark>& marks = rank.stepMarks.marks;
    const StepMark& mark = marks[nth];
    const bool isFollowed = !mark.until && rank.stepMarks.kind == StepSource::ProfilerStep && nth + 1 < marks.size() &&
                            marks[nth + 1].number == wrappedSum(mark.number, 1) &&
                            rank.captureOf(marks[nth + 1].slice) == rank.captureOf(mark.slice);
    return std::max(mark.range.end, isFollowed ? marks[nth + 1].range.start : mark.until.value_or(mark.range.end));
}

void setSteps(Rank& rank, StepMarks marks)
{
    std::ranges::stable_sort(marks.marks, {},
                             [](const StepMark& mark) { return std::pair(mark.range.start, mark.slice); });
    rank.steps = stepsOf(marks.marks);
    rank.stepMarks = std::move(marks);
    const PlainColumn<StepId> steps = stepsOfSlices(rank);
    for (const SliceId work : rank.work) {
        if (const StepId step = steps[work]; step != noStep)
            rank.steps[step].extent = rank.steps[step].extent.united(rank.range(work));
    }
    rank.step = PackedColumn<StepId>(steps);
}

} // namespace traceloom
