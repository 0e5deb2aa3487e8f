#include "core/analysis/time/class_times.h"

#include "core/analysis/highlight/highlight.h"

#include <map>

namespace traceloom {

namespace {

// Sweeps the work in groups; groupOf(slice) is below `groupCount`, or that count for work to leave out.
template <class GroupOf>
std::vector<ClassTimes> sweepGroups(const ScopedRank& scoped, const RankHighlight* highlight, std::size_t groupCount,
                                    GroupOf groupOf)
{
    const Rank& rank = scoped.rank();
    std::vector<ClassTimes> times(groupCount);
    const auto recorder = [&](std::size_t group) {
        return [&own = times[group]](TimeRange stretch, ClassSet running) {
            own.byCombination[running] += stretch.length();
        };
    };
    using Key = std::pair<std::size_t, std::uint32_t>; // group and capture
    std::map<Key, ClassSweep> sweeps;
    auto current = sweeps.end();
    scoped.forEachWork([&](SliceId slice, TimeRange range) {
        const Key key(groupOf(slice), rank.captureOf(slice));
        if (key.first == groupCount)
            return;
        if (current == sweeps.end() || current->first != key)
            current = sweeps.try_emplace(key).first;
        const bool isLit = highlight != nullptr && highlight->isLit(slice);
        current->second.add(range, bitOf(rank.typeOf(slice).workClass) | (isLit ? litBit : 0), recorder(key.first));
        ++times[key.first].workCount;
    });
    for (auto& [key, sweep] : sweeps)
        sweep.finish(recorder(key.first));
    return times;
}

ClassTimes sweepAll(const ScopedRank& scoped, const RankHighlight* highlight)
{
    return sweepGroups(scoped, highlight, 1, [](SliceId) { return std::size_t(0); }).front();
}

std::vector<ClassTimes> sweepSteps(const ScopedRank& scoped, const RankHighlight* highlight)
{
    const Rank& rank = scoped.rank();
    std::vector<ClassTimes> steps = sweepGroups(scoped, highlight, rank.steps.size(), [&](SliceId slice) {
        return std::min<std::size_t>(rank.step[slice], rank.steps.size());
    });
    scoped.forEachWork([&](SliceId work, TimeRange range) {
        if (const StepId step = rank.step[work]; step != noStep)
            steps[step].extent = rank.capture.empty() ? steps[step].extent.united(range) : TimeRange::everything();
    });
    return steps;
}

std::optional<ClassTimes> joinStepTimes(std::span<const ClassTimes> steps, const ClassTimes& whole)
{
    ClassTimes sum;
    const ClassTimes* previous = nullptr;
    bool isExact = true;
    for (const ClassTimes& step : steps) {
        if (step.workCount == 0)
            continue;
        if (previous != nullptr) {
            isExact = isExact && previous->extent.end <= step.extent.start;
            sum.byCombination[0] += Total(step.extent.start) - previous->extent.end;
        }
        sum += step;
        previous = &step;
    }
    return sum.workCount == whole.workCount ? whole : isExact ? std::optional(sum) : std::nullopt;
}

} // namespace

const Partial<ClassTimes> classTimesPartial{
    .key = "class_times",
    .ofSlices = [](const ScopedRank& scoped) { return sweepAll(scoped, nullptr); },
    .ofSlicesByStep = [](const ScopedRank& scoped) { return sweepSteps(scoped, nullptr); },
    .joinSteps = joinStepTimes,
    .isSound = [](const ClassTimes& times) { return std::uint64_t(times.workCount) <= mostRowsOfARank; }};

Total ClassTimes::where(ClassCondition condition) const
{
    Total total;
    for (ClassSet running = 0; running < byCombination.size(); ++running)
        total += condition.holdsFor(running) ? byCombination[running] : Total();
    return total;
}

ClassTimes& ClassTimes::operator+=(const ClassTimes& other)
{
    for (std::size_t i = 0; i < byCombination.size(); ++i)
        byCombination[i] += other.byCombination[i];
    workCount += other.workCount;
    return *this;
}

ClassTimes classTimes(const ScopedRank& scoped, const RankHighlight* highlight)
{
    return highlight != nullptr ? sweepAll(scoped, highlight) : classTimesPartial(scoped);
}

std::vector<ClassTimes> classTimesByStep(const ScopedRank& scoped, const RankHighlight* highlight)
{
    return highlight != nullptr ? sweepSteps(scoped, highlight) : classTimesPartial.byStep(scoped);
}

std::string combinationName(ClassSet named)
{
    std::string name;
    for (const WorkClass workClass : {WorkClass::Computation, WorkClass::Communication, WorkClass::Memory}) {
        if ((named & bitOf(workClass)) != 0)
            name.append(name.empty() ? "" : " overlapping ").append(workClassName(workClass));
    }
    return name;
}

} // namespace traceloom
