#include "core/analysis/replay/task_times.h"
#include "core/base/statistics.h"

#include <cmath>
#include <numeric>

namespace traceloom {
namespace {

constexpr std::size_t mostPeersAsked = 15;

using Sequence = std::vector<TaskId> GraphStep::*;

// How much time a step has used, as a function of the share of its launches or kernels that it has got through. Ranks
// end their tasks at different places, and this lines them up.
class Progress {
public:
    Progress(const JobGraph& graph, const TaskTimes& times, std::span<const TaskId> tasks, bool countsRest)
    {
        double pieces = 0;
        double time = 0;
        for (std::size_t i = 0; i < tasks.size(); ++i) {
            const JobTask& task = graph.tasks[tasks[i]];
            time += times.computation[tasks[i]] + (countsRest ? times.rest[tasks[i]] : 0);
            if (task.pieces > 0 || i + 1 == tasks.size())
                m_points.push_back({pieces += std::max<double>(task.pieces, 1), time, i + 1});
        }
        for (Point& point : m_points)
            point.share /= std::max(pieces, 1.0);
    }

    struct Point {
        double share = 0;
        double time = 0;
        std::size_t tasksDone = 0;
    };

    const std::vector<Point>& points() const { return m_points; }

    double timeAt(double share) const
    {
        const auto after = std::ranges::lower_bound(m_points.begin() + 1, m_points.end(), share, {}, &Point::share);
        return after == m_points.end() ? m_points.back().time
                                       : std::lerp(after[-1].time, after->time,
                                                   (share - after[-1].share) / (after->share - after[-1].share));
    }

private:
    std::vector<Point> m_points{{}};
};

// Makes the tasks use their time as `timeAt` says.
template <class TimeAt>
void follow(std::span<const TaskId> tasks, const Progress& own, TimeAt timeAt, bool countsRest, TaskTimes& times)
{
    double used = 0;
    for (auto point = own.points().begin() + 1; point != own.points().end(); ++point) {
        const double recorded = point->time - point[-1].time;
        if (recorded <= 0)
            continue;
        const double wanted = std::max(timeAt(point->share) - used, 0.0);
        used += wanted;
        for (const TaskId task : tasks.subspan(point[-1].tasksDone, point->tasksDone - point[-1].tasksDone)) {
            times.computation[task] *= wanted / recorded;
            times.rest[task] *= countsRest ? wanted / recorded : 1;
        }
    }
}

// Peer sets are ordered by own time, so an even spread keeps their median.
std::vector<Progress> sampleOf(const JobGraph& graph, const TaskTimes& times, std::vector<std::uint32_t> steps,
                               Sequence sequence, bool countsRest)
{
    std::erase_if(steps, [&](std::uint32_t step) { return (graph.steps[step].*sequence).empty(); });
    std::vector<Progress> sample;
    const std::size_t count = std::min(steps.size(), mostPeersAsked);
    sample.reserve(count);
    for (std::size_t i = 0; i < count; ++i)
        sample.emplace_back(graph, times, graph.steps[steps[(2 * i + 1) * steps.size() / (2 * count)]].*sequence,
                            countsRest);
    return sample;
}

bool followPeers(const JobGraph& graph, std::uint32_t id, TaskTimes& times)
{
    const GraphStep& step = graph.steps[id];
    std::vector<std::uint32_t> others =
        step.peerSet != noPlace ? graph.peerSets[step.peerSet] : std::vector<std::uint32_t>();
    std::erase(others, id);
    for (const Sequence sequence : {&GraphStep::hostTasks, &GraphStep::workTasks}) {
        const std::vector<Progress> peers = sampleOf(graph, times, others, sequence, true);
        const auto median = [&](double share) {
            std::vector<double> all(peers.size());
            std::ranges::transform(peers, all.begin(), [&](const Progress& peer) { return peer.timeAt(share); });
            return medianOf(std::move(all));
        };
        if (!peers.empty())
            follow(step.*sequence, Progress(graph, times, step.*sequence, true), median, true, times);
    }
    return !others.empty();
}

// By kind of piece: what one takes on the median of the other ranks; 0 if they have none.
std::vector<double> usualTimesWithout(const Job& job, const JobGraph& graph, std::uint32_t rank)
{
    std::vector<std::uint32_t> others;
    const auto stageOf = [&](std::uint32_t position) { return job.ranks[position].coordinates[Parallelism::Stage]; };
    for (const bool takesAnyStage : {false, true}) {
        for (std::uint32_t other = 0, end = others.empty() ? std::uint32_t(job.ranks.size()) : 0; other < end;
             ++other) {
            if (other != rank && (takesAnyStage || stageOf(other) == stageOf(rank)) && others.size() < mostPeersAsked)
                others.push_back(other);
        }
    }
    std::vector<std::vector<double>> means(graph.kinds.size());
    for (const std::uint32_t other : others) {
        std::map<std::uint32_t, std::pair<double, double>> sums;
        for (TaskId task = graph.firstTasks[other]; task < graph.firstTasks[other + 1]; ++task) {
            for (const TaskPart& part : graph.partsOf(task))
                sums[part.kind] = {sums[part.kind].first + double(part.time), sums[part.kind].second + part.count};
        }
        for (const auto& [kind, sum] : sums)
            means[kind].push_back(sum.first / std::max(sum.second, 1.0));
    }
    std::vector<double> usual(means.size());
    std::ranges::transform(means, usual.begin(), medianOf<double>);
    return usual;
}

// The computation of a task, if each kind of piece took so long. A kind with no time stays as it is.
double computationWith(const JobGraph& graph, TaskId task, const std::vector<double>& ofKinds)
{
    double time = graph.tasks[task].computation;
    for (const TaskPart& part : graph.partsOf(task)) {
        if (graph.kinds[part.kind].computes && ofKinds[part.kind] > 0)
            time += part.count * ofKinds[part.kind] - double(part.time);
    }
    return std::max(time, 0.0);
}

// Members keep what they took beyond the shortest.
void setTransfer(const JobGraph& graph, TaskId task, double time, TaskTimes& times)
{
    times.rest[task] = std::max(graph.tasks[task].rest + time - graph.transferTimes[graph.tasks[task].collective], 0.0);
}

// By kind of transfer; negative where none counts.
std::vector<double> medianTransfers(const JobGraph& graph, const std::vector<bool>& isLeftOut)
{
    std::vector<std::vector<double>> all(graph.transferKinds.empty() ? 0 : std::ranges::max(graph.transferKinds) + 1);
    for (CollectiveId collective = 0; collective < graph.transferKinds.size(); ++collective) {
        if (!isLeftOut[collective] && graph.transferTimes[collective] < double(maxTime))
            all[graph.transferKinds[collective]].push_back(graph.transferTimes[collective]);
    }
    std::vector<double> medians;
    medians.reserve(all.size());
    for (std::vector<double>& times : all)
        medians.push_back(times.empty() ? -1 : medianOf(std::move(times)));
    return medians;
}

struct StageLoad {
    double computation = 0;
    double pieces = 0;
};

// The medians over each stage's ranks and steps.
std::map<int, StageLoad> loadsOfStages(const Job& job, const JobGraph& graph, const TaskTimes& times)
{
    std::map<int, std::pair<std::vector<double>, std::vector<double>>> all;
    for (const GraphStep& step : graph.steps) {
        const std::optional<int> stage = job.ranks[step.rank].coordinates[Parallelism::Stage];
        if (!stage || step.first == noTask)
            continue;
        all[*stage].first.push_back(times.computationIn(step));
        double& pieces = all[*stage].second.emplace_back(0);
        for (const TaskId task : step.workTasks)
            pieces += graph.tasks[task].pieces;
    }
    std::map<int, StageLoad> loads;
    for (auto& [stage, steps] : all)
        loads[stage] = {medianOf(std::move(steps.first)), medianOf(std::move(steps.second))};
    return loads;
}

} // namespace

bool makeLinksLikeOthers(const Job& job, const JobGraph& graph, const std::function<bool(std::uint32_t)>& isMended,
                         TaskTimes& times)
{
    const Collectives& all = *job.collectives;
    std::vector<bool> isOwn(all.list.size());
    for (std::uint32_t rank = 0; rank < job.ranks.size(); ++rank) {
        for (const Arrival& arrival : isMended(rank) ? std::span(all.arrivals[rank]) : std::span<const Arrival>())
            isOwn[arrival.collective] = true;
    }
    const std::vector<double> medians = medianTransfers(graph, isOwn);
    bool isFound = false;
    for (TaskId task = 0; task < graph.firstTasks.back(); ++task) {
        const CollectiveId collective = graph.tasks[task].collective;
        if (collective != noCollective && isOwn[collective] && medians[graph.transferKinds[collective]] >= 0) {
            setTransfer(graph, task, medians[graph.transferKinds[collective]], times);
            isFound = true;
        }
    }
    return isFound;
}

bool makeRankLikePeers(const Job& job, const JobGraph& graph, std::uint32_t rank, TaskTimes& times)
{
    bool isFound = makeLinksLikeOthers(
        job, graph, [&](std::uint32_t other) { return other == rank; }, times);
    std::vector<double> usual;
    for (const GraphStep& step : graph.stepsOf(rank)) {
        if (followPeers(graph, std::uint32_t(&step - graph.steps.data()), times)) {
            isFound = true;
            continue;
        }
        // A stage of one rank, or a step that was cut, still shares kernels with other ranks.
        if (usual.empty())
            usual = usualTimesWithout(job, graph, rank);
        for (const TaskId task : step.workTasks) {
            times.computation[task] = computationWith(graph, task, usual);
            isFound |= times.computation[task] != graph.tasks[task].computation;
        }
    }
    return isFound;
}

bool makeStageLikeOthers(const Job& job, const JobGraph& graph, int stage, TaskTimes& times)
{
    std::map<int, StageLoad> loads = loadsOfStages(job, graph, times);
    const auto own = loads.extract(stage);
    if (own.empty() || loads.empty() || own.mapped().computation <= 0)
        return false;
    const auto ratioOf = [&](double StageLoad::*measure) {
        std::vector<double> others;
        others.reserve(loads.size());
        for (const auto& [number, load] : loads)
            others.push_back(load.*measure);
        return own.mapped().*measure > 0 ? medianOf(std::move(others)) / own.mapped().*measure : 1;
    };
    const double computation = ratioOf(&StageLoad::computation);
    // Layers that leave take their launches and their collectives with them.
    const double layers =
        std::clamp(ratioOf(&StageLoad::pieces), std::min(computation, 1.0), std::max(computation, 1.0));
    for (TaskId id = 0; id < graph.firstTasks.back(); ++id) {
        const JobTask& task = graph.tasks[id];
        if (job.ranks[task.rank].coordinates[Parallelism::Stage] != stage)
            continue;
        times.computation[id] *= computation;
        if (task.kind == TaskKind::Host ||
            (task.collective != noCollective && !job.collectives->list[task.collective].isMessage))
            times.rest[id] *= layers;
    }
    return true;
}

void balance(const JobGraph& graph, TaskTimes& times)
{
    std::vector<double> means(graph.kinds.size());
    std::vector<double> counts(graph.kinds.size());
    for (TaskId task = 0; task < graph.firstTasks.back(); ++task) {
        const double recorded = graph.tasks[task].computation;
        for (const TaskPart& part : recorded > 0 ? graph.partsOf(task) : std::span<const TaskPart>()) {
            means[part.kind] += double(part.time) * times.computation[task] / recorded;
            counts[part.kind] += part.count;
        }
    }
    std::ranges::transform(means, counts, means.begin(),
                           [](double sum, double count) { return sum / std::max(count, 1.0); });
    const std::vector<double> medians = medianTransfers(graph, std::vector<bool>(graph.transferKinds.size()));
    for (TaskId task = 0; task < graph.firstTasks.back(); ++task) {
        times.computation[task] = computationWith(graph, task, means);
        if (const CollectiveId collective = graph.tasks[task].collective; collective != noCollective)
            setTransfer(graph, task, medians[graph.transferKinds[collective]], times);
    }
}

void evenOutPeers(const JobGraph& graph, TaskTimes& times)
{
    for (const std::vector<std::uint32_t>& steps : graph.peerSets) {
        for (const Sequence sequence : {&GraphStep::hostTasks, &GraphStep::workTasks}) {
            const std::vector<Progress> peers = sampleOf(graph, times, steps, sequence, false);
            const auto mean = [&](double share) {
                return std::transform_reduce(peers.begin(), peers.end(), 0.0, std::plus(),
                                             [&](const Progress& peer) { return peer.timeAt(share); }) /
                       double(peers.size());
            };
            if (peers.empty() || mean(1) == 0)
                continue;
            for (const std::uint32_t step : steps) {
                const std::vector<TaskId>& tasks = graph.steps[step].*sequence;
                follow(tasks, Progress(graph, times, tasks, false), mean, false, times);
            }
        }
    }
}

} // namespace traceloom
