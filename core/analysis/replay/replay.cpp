#include "core/analysis/replay/replay.h"

#include "core/analysis/ranks/blame.h"
#include "core/base/format.h"

#include <set>

namespace traceloom {
namespace {

constexpr double largestTrustedError = 0.05;
constexpr double largestTrustedShare = 0.05; // of a step, for what the replay cannot see into
constexpr double longestUsualDelay = 50'000;
constexpr double longestLaunchDelay = 1'000'000;

// The edge that makes the task wait longest; null if it starts at its recorded time.
const JobEdge* bindingEdgeOf(const JobGraph& graph, const std::vector<double>& ends, TaskId task)
{
    const JobEdge* binding = nullptr;
    for (const JobEdge& edge : graph.edgesInto(task)) {
        if (edge.from != noTask &&
            (binding == nullptr || ends[edge.from] + edge.delay > ends[binding->from] + binding->delay))
            binding = &edge;
    }
    return binding;
}

BoundBy restOf(const JobTask& task)
{
    return task.kind == TaskKind::Transfer ? BoundBy::Transfer
           : task.kind == TaskKind::Host   ? BoundBy::Host
                                           : BoundBy::Copy;
}

class PathWalker {
public:
    PathWalker(const Job& job, const JobGraph& graph, const Replay& replay)
        : m_job(job), m_graph(graph), m_replay(replay)
    {
    }

    // startOn(rank) says where the step begins.
    template <class StartOn>
    std::vector<PathTask> walkBackFrom(TaskId id, StartOn startOn) const
    {
        std::vector<PathTask> path;
        for (double now = m_replay.ends[id]; id != noTask;) {
            const JobTask& task = m_graph.tasks[id];
            const double limit = startOn(task.rank);
            if (now <= limit)
                break;
            PathTask& own = path.emplace_back(PathTask{id});
            const auto add = [&](BoundBy bound, double time) { own.times[std::size_t(bound)] += time; };
            const double start = std::clamp(m_replay.startOf(m_graph, id), limit, now);
            const double share = start < now ? (now - start) / m_replay.times.of(m_graph, id) : 0;
            const bool launches = m_job.ranks[task.rank].data->hasDeviceWork() &&
                                  m_job.ranks[task.rank].data->info.idling == Idling::IsOwn;
            add(BoundBy::Computation, share * m_replay.times.computation[id]);
            add(restOf(task), share * m_replay.times.rest[id]);
            // Between slices of a thread, that thread is at work.
            const BoundBy ofShortGaps = launches        ? BoundBy::Launch
                                        : task.isOnHost ? BoundBy::Host
                                                        : BoundBy::Unexplained;
            add(ofShortGaps, share * task.gaps);
            const JobEdge* edge = bindingEdgeOf(m_graph, m_replay.ends, id);
            now = std::clamp(edge != nullptr ? m_replay.ends[edge->from] : limit, limit, start);
            const bool isUsual =
                edge != nullptr &&
                edge->delay <= (launches && edge->kind == EdgeKind::Launch ? longestLaunchDelay : longestUsualDelay);
            add(isUsual ? ofShortGaps : BoundBy::Unexplained, start - now);
            id = edge != nullptr ? edge->from : noTask;
        }
        return path;
    }

private:
    const Job& m_job;
    const JobGraph& m_graph;
    const Replay& m_replay;
};

} // namespace

Replayer::Replayer(const Job& job, JobGraphPtr graph, const Scope& scope, Execution execution)
    : m_job(job), m_graph(std::move(graph)), m_execution(std::move(execution)), m_recordedSteps(spansOf(nullptr)),
      m_unchanged(run(TaskTimes(*m_graph)))
{
    for (std::uint32_t id = 0; id < m_graph->steps.size(); ++id) {
        const GraphStep& step = m_graph->steps[id];
        const JobRank& rank = job.ranks[step.rank];
        if (step.first != noTask && scope.hasRank(rank.number) && isInScope(rank, rank.digest->steps[step.step], scope))
            m_steps.push_back(id);
    }
}

Replay Replayer::recorded() const
{
    Replay replay{m_unchanged.times, std::vector<double>(m_graph->tasks.size()), m_recordedSteps};
    std::ranges::transform(m_graph->tasks, replay.ends.begin(), &JobTask::end);
    return replay;
}

TaskTimes Replayer::changed(TaskTimes times, const ReplayChanges& changes, ReplayChanges* idle) const
{
    ReplayChanges unused = applyChanges(m_job, *m_graph, changes, times, m_execution);
    if (idle != nullptr)
        *idle = std::move(unused);
    return times;
}

Replay Replayer::run(TaskTimes times) const
{
    throwIfStopped(m_execution.stop);
    const JobGraph& graph = *m_graph;
    Replay replay{std::move(times), std::vector<double>(graph.tasks.size())};
    // The lengths first, so that the walk across the ranks touches one array alone.
    for (TaskId task = 0; task < graph.tasks.size(); ++task)
        replay.ends[task] = replay.times.of(graph, task);
    constexpr double never = std::numeric_limits<double>::lowest();
    for (std::size_t place = 0; place < graph.order.size(); ++place) {
        double start = never;
        for (const JobEdge& edge : graph.edgesAt(place))
            start = edge.from != noTask ? std::max(start, replay.ends[edge.from] + edge.delay) : start;
        replay.ends[graph.order[place]] += start != never ? start : graph.tasks[graph.order[place]].start;
    }
    replay.steps = spansOf(&replay);
    return replay;
}

std::vector<StepSpan> Replayer::spansOf(const Replay* replay) const
{
    const JobGraph& graph = *m_graph;
    std::vector<StepSpan> spans(graph.steps.size());
    std::map<std::optional<std::int64_t>, StepSpan> samples;
    for (std::size_t id = 0; id < graph.steps.size(); ++id) {
        const GraphStep& step = graph.steps[id];
        StepSpan& span = spans[id];
        if (step.first == noTask)
            continue;
        for (const TaskId task : step.lastTasks) {
            if (const double end = replay != nullptr ? replay->ends[task] : graph.tasks[task].end;
                span.last == noTask || end >= span.end)
                span = {0, end, task};
        }
        const double first = replay != nullptr ? replay->startOf(graph, step.first) : graph.tasks[step.first].start;
        span.start = step.previous != noPlace ? spans[step.previous].end : first - step.lead;
        if (const TaskId earlier = step.earlierWork; earlier != noTask)
            span.start = std::max(span.start, replay != nullptr ? replay->ends[earlier] : graph.tasks[earlier].end);
        span.end = std::max(span.end, span.start);
        if (!graph.hasSampledSteps)
            continue;
        StepSpan& whole = samples.try_emplace(step.number, span).first->second;
        whole = {std::min(whole.start, span.start), std::max(whole.end, span.end),
                 span.end > whole.end ? span.last : whole.last};
    }
    // Other steps ran between samples, so each is measured alone, from its first start to its last end on any rank.
    for (std::size_t id = 0; id < graph.steps.size() && graph.hasSampledSteps; ++id) {
        if (graph.steps[id].first != noTask)
            spans[id] = samples[graph.steps[id].number];
    }
    return spans;
}

double Replayer::meanOf(const std::vector<StepSpan>& spans) const
{
    double sum = 0;
    for (const std::uint32_t step : m_steps)
        sum += spans[step].end - spans[step].start;
    return m_steps.empty() ? 0 : sum / double(m_steps.size());
}

double Replayer::savingOf(const ReplayChanges& changes) const
{
    return stepTime(m_unchanged) - stepTime(run(changed(m_unchanged.times, changes)));
}

std::vector<StepPath> Replayer::criticalPaths(const Replay& replay) const
{
    const JobGraph& graph = *m_graph;
    std::map<std::optional<std::int64_t>, std::vector<std::uint32_t>> byNumber;
    for (const std::uint32_t step : m_steps)
        byNumber[graph.steps[step].number].push_back(step);
    std::vector<StepPath> paths;
    for (const auto& [number, steps] : byNumber) {
        const std::uint32_t last =
            std::ranges::max(steps, {}, [&](std::uint32_t step) { return replay.steps[step].end; });
        // One path takes over from the other. The first begins where the step does on the rank that it leads back to.
        std::optional<double> handOver;
        for (const std::uint32_t step :
             graph.steps[last].previous != noPlace ? std::span(steps) : std::span<const std::uint32_t>()) {
            if (graph.steps[step].previous != noPlace)
                handOver = std::max(handOver.value_or(replay.steps[step].start), replay.steps[step].start);
        }
        const auto startOn = [&, wanted = number](std::uint32_t rank) {
            if (handOver)
                return *handOver;
            const std::span<const GraphStep> own = graph.stepsOf(rank);
            const auto step = std::ranges::lower_bound(own, wanted, {}, &GraphStep::number);
            const bool isThere = step != own.end() && step->number == wanted && step->first != noTask;
            return replay.steps[isThere ? std::size_t(&*step - graph.steps.data()) : last].start;
        };
        paths.push_back({number, PathWalker(m_job, graph, replay).walkBackFrom(replay.steps[last].last, startOn)});
    }
    return paths;
}

double Replayer::error() const
{
    const double recorded = recordedStepTime();
    return recorded > 0 ? stepTime(m_unchanged) / recorded - 1 : 0;
}

std::string Replayer::doubts() const
{
    const JobGraph& graph = *m_graph;
    std::set<std::optional<std::int64_t>> numbers;
    double doubtful = 0;
    for (const std::uint32_t id : m_steps) {
        const GraphStep& step = graph.steps[id];
        numbers.insert(step.number);
        if (m_job.ranks[step.rank].digest->steps[step.step].isDoubtful)
            doubtful += m_recordedSteps[id].end - m_recordedSteps[id].start;
    }
    // The ranks out of scope are replayed too.
    const auto isMeasured = [&](const GraphStep& step) { return numbers.contains(step.number); };
    std::vector<double> lone(m_job.ranks.size());
    std::int64_t loneCount = 0;
    for (const TaskId id : graph.loneTransfers) {
        if (const JobTask& task = graph.tasks[id]; task.step != noPlace && isMeasured(graph.steps[task.step])) {
            lone[task.rank] += task.end - graph.tasks[id - 1].start;
            ++loneCount;
        }
    }
    const auto lacksWork = [](const JobRank& rank) { return !rank.data->hasWork(); };
    const bool someLackWork =
        std::ranges::any_of(m_job.ranks, lacksWork) && !std::ranges::all_of(m_job.ranks, lacksWork);
    const double bar = largestTrustedShare * recordedStepTime() * double(m_steps.size());
    const std::int64_t seen = std::ssize(m_job.ranks) - graph.lackingRanks;
    std::int64_t all =
        std::max<std::int64_t>(m_job.ranks.front().data->info.worldSize.value_or(0), std::ssize(m_job.ranks));
    for (const CollectiveGroup& group : m_job.collectives->groups)
        all = std::max<std::int64_t>(all, group.size);
    std::vector<std::string> reasons;
    if (std::abs(error()) > largestTrustedError)
        reasons.push_back("a replay with no changes is " + formatPercent(100 * std::abs(error())) + " off");
    if (graph.brokenCircles > 0)
        reasons.push_back("the recorded calls form " + counted(graph.brokenCircles, "dependency cycle") +
                          ", which had to be broken");
    if (seen < all)
        reasons.push_back("only " + formatCount(seen) + " of " + formatCount(all) + " ranks could be replayed");
    if (std::ranges::max(lone) > largestTrustedShare * recordedStepTime() * double(numbers.size()))
        reasons.push_back("the wait time in " + counted(loneCount, "call") + " with no match on another rank " +
                          (graph.hasGuessedWaits ? "is estimated from their timing" : "is counted as transfer time"));
    if (std::ranges::any_of(graph.evidence, &RankEvidence::hasRivalThreads))
        reasons.emplace_back("many threads launch work, and the replay treats them as one");
    if (doubtful > bar || someLackWork)
        reasons.emplace_back(someLackWork ? "some ranks have no GPU events"
                                          : "the GPU events are wrong or incomplete in some steps");
    return reasons.empty() ? "" : "The estimated savings are unreliable: " + shortList(reasons, reasons.size()) + ".";
}

Diagnostic Replayer::errorNote() const
{
    const std::string doubt = doubts();
    const double percent = 100 * std::abs(error());
    const std::string text =
        "Savings are estimated by a simulated replay. With no changes, the replay is " +
        (percent < 0.05 ? "within 0.1 % of"
                        : formatPercent(percent) + (error() > 0 ? " longer than" : " shorter than")) +
        " the recorded time.";
    if (doubt.empty())
        return {Severity::Info, "replay-error", text};
    return {Severity::Warning, "replay-untrusted", text + " " + doubt};
}

} // namespace traceloom
