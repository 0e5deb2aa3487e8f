#include "core/analysis/replay/task_times.h"

#include "core/analysis/replay/host_activity.h"
#include "core/base/text.h"

namespace traceloom {
namespace {

using ChangeKind = ReplayChange::Kind;

// All at once, so that two changes to the kernels of one task add up.
void scaleKernels(const JobGraph& graph, const std::vector<double>& factors, TaskTimes& times)
{
    for (TaskId task = 0; task < graph.firstTasks.back(); ++task) {
        std::array<double, 2> before{};
        std::array<double, 2> after{};
        for (const TaskPart& part : graph.partsOf(task)) {
            const std::size_t side = graph.kinds[part.kind].computes ? 1 : 0;
            before[side] += double(part.time);
            after[side] += double(part.time) * factors[part.kind];
        }
        times.rest[task] *= before[0] > 0 ? after[0] / before[0] : 1;
        times.computation[task] *= before[1] > 0 ? after[1] / before[1] : 1;
    }
}

bool noteKernels(const JobGraph& graph, const ReplayChange& change, std::vector<double>& factors)
{
    factors.resize(graph.kinds.size(), 1);
    bool isFound = false;
    for (std::size_t kind = 0; kind < factors.size(); ++kind) {
        if (mentions(graph.names[graph.kinds[kind].name], change.text)) {
            factors[kind] *= change.factor;
            isFound = true;
        }
    }
    return isFound;
}

// Findings name these. They are changed by the evidence alone, so that an index gives what the traces give.
bool isSlowCall(const JobGraph& graph, const ReplayChange& change)
{
    return (change.isWholeName || !isPartOfOtherNames(graph, change.text)) &&
           std::ranges::any_of(graph.evidence, [&](const RankEvidence& evidence) {
               return std::ranges::count(evidence.slowCalls, change.text, &SlowCall::name) > 0;
           });
}

// In the graph's time. Without `reading`, from the evidence.
Intervals hostTimeOf(const JobGraph& graph, const JobRank& rank, const RankEvidence& evidence, const std::string& text,
                     const Execution* reading)
{
    std::vector<TimeRange> ranges;
    const auto slow = std::ranges::find(evidence.slowCalls, text, &SlowCall::name);
    const auto other = std::ranges::find(evidence.otherCalls, text, &OtherCall::name);
    if (reading != nullptr)
        tryOnRank(rank, {}, *reading, [&](const ScopedRank& scoped) {
            ranges = hostTimeIn(scoped.rank(), drivingThreadsOf(scoped.rank()), text, false);
        });
    else if (slow != evidence.slowCalls.end())
        ranges = slow->ranges;
    else if (other != evidence.otherCalls.end())
        ranges = other->ranges;
    for (TimeRange& range : ranges)
        range = {wrappedDifference(rank.toJob(range.start), graph.origin),
                 wrappedDifference(rank.toJob(range.end), graph.origin)};
    return Intervals(std::move(ranges));
}

bool runsOnHost(const JobTask& task)
{
    return task.isOnHost && task.kind <= TaskKind::Work;
}

// `changes` are all by name. Where two cover the same time, their factors multiply.
void scaleHostSlices(const Job& job, const JobGraph& graph, std::span<const ReplayChange> changes, TaskTimes& times,
                     const Execution& execution, ReplayChanges& idle)
{
    std::vector<std::atomic<bool>> isFound(changes.size());
    std::vector<const Execution*> readings;
    for (const ReplayChange& change : changes)
        readings.push_back(isSlowCall(graph, change) ? nullptr : &execution);
    if (std::ranges::count(readings, &execution) > 0)
        announceReading(ranksIn({}, job), execution);
    parallelFor(job.ranks.size(), execution, [&](std::size_t rank) {
        std::vector<std::pair<Intervals, double>> pieces{{Intervals({{-maxTime, maxTime}}), 1}};
        for (std::size_t which = 0; which < changes.size(); ++which) {
            const Intervals within =
                hostTimeOf(graph, job.ranks[rank], graph.evidence[rank], changes[which].text, readings[which]);
            isFound[which] = isFound[which] || !within.ranges().empty();
            for (std::size_t i = pieces.size(); i-- > 0;) {
                Intervals outside = pieces[i].first.without(within);
                if (Intervals inside = pieces[i].first.without(outside); !inside.ranges().empty())
                    pieces.emplace_back(std::move(inside), pieces[i].second * changes[which].factor);
                pieces[i].first = std::move(outside);
            }
        }
        for (TaskId id = graph.firstTasks[rank]; pieces.size() > 1 && id < graph.firstTasks[rank + 1]; ++id) {
            const TimeRange range{Nanos(graph.tasks[id].start), Nanos(graph.tasks[id].end)};
            if (!runsOnHost(graph.tasks[id]) || range.length() == 0)
                continue;
            double length = 0;
            for (const auto& [intervals, factor] : pieces)
                length += factor * double(intervals.lengthWithin(range));
            times.scale(id, length / double(range.length()));
        }
    });
    for (std::size_t which = 0; which < changes.size(); ++which) {
        if (!isFound[which])
            idle.push_back(changes[which]);
    }
}

template <class IsWanted>
bool scaleWhere(const JobGraph& graph, std::vector<double>& times, double factor, IsWanted isWanted)
{
    bool isFound = false;
    for (TaskId task = 0; task < graph.firstTasks.back(); ++task) {
        if (isWanted(graph.tasks[task])) {
            times[task] *= factor;
            isFound = true;
        }
    }
    return isFound;
}

} // namespace

TaskTimes::TaskTimes(const JobGraph& graph) : computation(graph.tasks.size()), rest(graph.tasks.size())
{
    for (TaskId task = 0; task < graph.tasks.size(); ++task) {
        computation[task] = graph.tasks[task].computation;
        rest[task] = graph.tasks[task].rest;
    }
}

bool isPartOfOtherNames(const JobGraph& graph, std::string_view name)
{
    return std::ranges::any_of(graph.evidence, [&](const RankEvidence& evidence) {
        const auto call = std::ranges::find(evidence.slowCalls, name, &SlowCall::name);
        return call != evidence.slowCalls.end() && call->isPartOfOtherNames;
    });
}

ReplayChanges applyChanges(const Job& job, const JobGraph& graph, ReplayChanges changes, TaskTimes& times,
                           const Execution& execution)
{
    std::ranges::stable_sort(changes, {}, &ReplayChange::kind);
    ReplayChanges idle;
    ReplayChanges byHostName;
    std::vector<double> kernelFactors;
    const auto apply = [&](const ReplayChange& change) {
        const JobRank* rank = change.number < comparedRankBase ? job.findRank(change.number) : nullptr;
        const auto position = rank != nullptr ? std::uint32_t(rank - job.ranks.data()) : noPlace;
        switch (change.kind) {
        case ChangeKind::RankAsPeers: return rank != nullptr && makeRankLikePeers(job, graph, position, times);
        case ChangeKind::StageAsPeers: return makeStageLikeOthers(job, graph, change.number, times);
        case ChangeKind::Balanced: balance(graph, times); break;
        case ChangeKind::Rank:
            return scaleWhere(graph, times.computation, change.factor,
                              [&](const JobTask& task) { return task.rank == position && task.computation > 0; });
        case ChangeKind::Kernels: return noteKernels(graph, change, kernelFactors);
        case ChangeKind::Communication:
            return scaleWhere(graph, times.rest, change.factor,
                              [](const JobTask& task) { return task.kind == TaskKind::Transfer; });
        case ChangeKind::HostSlices: byHostName.push_back(change); break;
        case ChangeKind::Hosts:
            scaleWhere(graph, times.computation, change.factor, runsOnHost);
            return scaleWhere(graph, times.rest, change.factor, runsOnHost);
        }
        return true;
    };
    for (const ReplayChange& change : changes) {
        throwIfStopped(execution.stop);
        if (!apply(change))
            idle.push_back(change);
    }
    if (!kernelFactors.empty())
        scaleKernels(graph, kernelFactors, times);
    if (!byHostName.empty())
        scaleHostSlices(job, graph, byHostName, times, execution, idle);
    return idle;
}

} // namespace traceloom
