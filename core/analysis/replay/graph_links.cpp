#include "core/analysis/replay/graph_links.h"

#include "core/structure/steps/rank_digest.h"

#include <numeric>
#include <utility>

namespace traceloom {
namespace {

constexpr double toleranceOfClocks = 60'000;
constexpr double shortestIdling = 50'000;
constexpr double usualLaunchDelay = 5'000;
constexpr double usualDelay = 2'000;

class MeetingMaker {
public:
    MeetingMaker(const Job& job, JobGraph& graph, std::vector<RankEdge>& edges)
        : m_job(job), m_all(*job.collectives), m_graph(graph), m_edges(edges), m_transfers(job.ranks.size())
    {
        for (TaskId task = 0; task < graph.firstTasks.back(); ++task) {
            if (graph.tasks[task].kind == TaskKind::Transfer)
                m_transfers[graph.tasks[task].rank].emplace_back(graph.tasks[task].slice, task);
        }
        for (auto& transfers : m_transfers)
            std::ranges::sort(transfers);
    }

    void add()
    {
        for (CollectiveId collective = 0; collective < m_all.list.size(); ++collective)
            addCollective(collective);
        m_graph.transferTimes.assign(m_all.list.size(), double(maxTime));
        for (CollectiveId collective = 0; collective < m_all.list.size(); ++collective) {
            for (const CallRef member : m_all.membersOf(m_all.list[collective])) {
                if (const TaskId task = transferOf(member); task != noTask)
                    m_graph.transferTimes[collective] =
                        std::min(m_graph.transferTimes[collective], m_graph.tasks[task].rest);
            }
        }
                for (TaskId task = 0; task < m_graph.firstTasks.back(); ++task) {
            if (m_graph.tasks[task].kind == TaskKind::Transfer && m_graph.tasks[task].collective == noCollective)
                m_graph.loneTransfers.push_back(task);
        }
        if (m_job.worksOnHosts() && m_job.ranks.front().data->info.worldSize <= std::ssize(m_job.ranks))
            guessWaits();
    }

private:
    TaskId transferOf(CallRef member) const
    {
        const SliceId slice = callOf(m_job, member).slice;
        const auto found = std::ranges::lower_bound(m_transfers[member.rank], std::pair(slice, TaskId(0)));
        return found != m_transfers[member.rank].end() && found->first == slice ? found->second : noTask;
    }

    double arrivalOf(TaskId transfer) const { return m_graph.tasks[transfer - 1].start; }

    // Some tracers do not record which message an MPI_Wait ends. One that ends just after another rank has entered such
    // a call waited for that.
    void guessWaits()
    {
        std::vector<TaskId> byArrival = m_graph.loneTransfers;
        const auto arrival = [&](TaskId task) { return arrivalOf(task); };
        std::ranges::stable_sort(byArrival, {}, arrival);
        for (const TaskId id : m_graph.loneTransfers) {
            JobTask& task = m_graph.tasks[id];
            const auto after = std::ranges::lower_bound(byArrival, task.end, {}, arrival);
            const TaskId other = after != byArrival.begin() ? after[-1] : id;
            if (m_graph.tasks[other].rank == task.rank ||
                arrivalOf(other) < std::max(std::midpoint(task.start, task.end), task.start + shortestIdling))
                continue;
            m_edges.push_back({other - 1, id, EdgeKind::Meeting});
            task.start = arrivalOf(other);
            task.rest = task.end - task.start;
            m_graph.hasGuessedWaits = true;
        }
    }

    void addCollective(CollectiveId id)
    {
        const Collective& collective = m_all.list[id];
        m_members.clear();
        for (const CallRef member : m_all.membersOf(collective)) {
            if (const TaskId task = transferOf(member); task != noTask)
                m_members.push_back(task);
        }
        if (m_members.size() < 2)
            return;
        const TaskId sender = collective.isMessage ? m_members.front() : noTask;
        std::ranges::stable_sort(m_members, {}, [&](TaskId task) { return arrivalOf(task); });
        m_needs.clear();
        for (const TaskId member : m_members)
            m_needs.emplace_back(countAwaitedBy(member, member == sender), member);
        std::ranges::sort(m_needs);
        TaskId meeting = noTask;
        std::size_t joined = 0;
        for (const auto& [count, member] : m_needs) {
            if (count > joined) {
                const auto next = TaskId(m_graph.tasks.size());
                const double time = arrivalOf(m_members[count - 1]);
                m_graph.tasks.push_back({.start = time, .end = time, .rank = m_graph.tasks[m_members[count - 1]].rank});
                if (meeting != noTask)
                    m_edges.push_back({meeting, next, EdgeKind::Meeting});
                for (; joined < count; ++joined)
                    m_edges.push_back({m_members[joined] - 1, next, EdgeKind::Meeting});
                meeting = next;
            }
            join(member, count > 0 ? meeting : noTask, id, member == sender);
        }
    }

    // A member that began after this one had ended does not count. On a host, a sender that found its receiver waiting
    // may as well not have needed it: MPI_Isend never does.
    std::size_t countAwaitedBy(TaskId member, bool sends) const
    {
        const JobTask& task = m_graph.tasks[member];
        if (m_job.ranks[task.rank].data->info.idling == Idling::WaitsBeforeCalls)
            return m_members.size();
        const double until = task.end + (sends && task.isOnHost ? 0 : toleranceOfClocks);
        const auto count =
            std::size_t(std::ranges::upper_bound(m_members, until, {}, [&](TaskId other) { return arrivalOf(other); }) -
                        m_members.begin());
        return count == 1 || (sends && task.isOnHost && member == m_members.back()) ? 0 : count;
    }

    void join(TaskId member, TaskId meeting, CollectiveId collective, bool sends)
    {
        JobTask& task = m_graph.tasks[member];
        const JobRank& rank = m_job.ranks[task.rank];
        const double ready = meeting != noTask ? std::min(m_graph.tasks[meeting].end, task.end) : task.start;
        if (meeting != noTask)
            m_edges.push_back({meeting, member, EdgeKind::Meeting});
        if (task.collective == noCollective || ready > task.start)
            task.collective = collective;
        if (rank.data->info.idling != Idling::WaitsBeforeCalls)
            task.start = std::max(task.start, ready);
        // gloo's send lasts until the host asks after it.
        if (sends && rank.digest->calls.lackGroups)
            task.end = std::min(task.end, task.start + double(m_all.list[collective].transfer));
        task.rest = task.end - task.start;
    }

    const Job& m_job;
    const Collectives& m_all;
    JobGraph& m_graph;
    std::vector<RankEdge>& m_edges;
    std::vector<std::vector<std::pair<SliceId, TaskId>>> m_transfers;
    std::vector<TaskId> m_members;
    std::vector<std::pair<std::size_t, TaskId>> m_needs; // how many of the members each waits for
};

// The edge that bound a task keeps its recorded delay. The others get what is usual, or less if they had less.
void setDelays(const Job& job, JobGraph& graph, TaskId id)
{
    const JobTask& task = graph.tasks[id];
    const std::span edges(graph.edges.data() + graph.firstEdges[id], graph.edges.data() + graph.firstEdges[id + 1]);
    const auto binding =
        std::ranges::max_element(edges, {}, [&](const JobEdge& edge) { return graph.tasks[edge.from].end; });
    const bool waitsBefore = job.ranks[task.rank].data->info.idling == Idling::WaitsBeforeCalls;
    for (JobEdge& edge : edges) {
        const double recorded = task.start - graph.tasks[edge.from].end;
        if (task.kind >= TaskKind::Transfer || (waitsBefore && task.kind == TaskKind::Arrival))
            edge.delay = waitsBefore ? 0 : std::min(recorded, 0.0);
        else if (&edge == &*binding)
            edge.delay = recorded;
        else
            edge.delay = std::min(recorded, edge.kind == EdgeKind::Launch ? usualLaunchDelay : usualDelay);
    }
}

void orderTasks(JobGraph& graph, const std::vector<RankEdge>& edges)
{
    const std::size_t count = graph.tasks.size();
    std::vector<std::uint32_t> firstOut(count + 2);
    for (const RankEdge& edge : edges)
        ++firstOut[edge.from + 2];
    std::partial_sum(firstOut.begin(), firstOut.end(), firstOut.begin());
    std::vector<TaskId> followers(edges.size());
    for (const RankEdge& edge : edges)
        followers[firstOut[edge.from + 1]++] = edge.to;

    std::vector<std::uint32_t> awaited(count);
    std::vector<TaskId> ready; // a stack, so that one rank's tasks stay together
    for (auto task = TaskId(count); task-- > 0;) {
        if ((awaited[task] = std::uint32_t(graph.edgesInto(task).size())) == 0)
            ready.push_back(task);
    }
    std::vector<bool> isPlaced(count);
    std::vector<TaskId> byTime;
    graph.order.reserve(count);
    while (graph.order.size() < count) {
        if (ready.empty()) {
            if (byTime.empty()) {
                byTime.resize(count);
                std::iota(byTime.rbegin(), byTime.rend(), 0);
                std::ranges::stable_sort(byTime, std::greater(), [&](TaskId task) { return graph.tasks[task].end; });
            }
            while (isPlaced[byTime.back()])
                byTime.pop_back();
            for (std::uint32_t edge = graph.firstEdges[byTime.back()]; edge < graph.firstEdges[byTime.back() + 1];
                 ++edge)
                graph.edges[edge].from = isPlaced[graph.edges[edge].from] ? graph.edges[edge].from : noTask;
            ready.push_back(byTime.back());
            ++graph.brokenCircles;
        }
        const TaskId task = ready.back();
        ready.pop_back();
        isPlaced[task] = true;
        graph.order.push_back(task);
        for (std::uint32_t out = firstOut[task]; out < firstOut[task + 1]; ++out) {
            if (--awaited[followers[out]] == 0 && !isPlaced[followers[out]])
                ready.push_back(followers[out]);
        }
    }
}

} // namespace

void addMeetings(const Job& job, JobGraph& graph, std::vector<RankEdge>& edges)
{
    MeetingMaker(job, graph, edges).add();
}

void startSamplesTogether(const Job& job, JobGraph& graph)
{
    std::map<std::optional<std::int64_t>, double> starts;
    for (const GraphStep& step : graph.steps) {
        if (step.first == noTask)
            continue;
        const double own = graph.tasks[step.first].start;
        double& start = starts.try_emplace(step.number, own).first->second;
        start = std::min(start, own);
    }
    for (TaskId id = 0; id < graph.firstTasks.back(); ++id) {
        JobTask& task = graph.tasks[id];
        const Rank& rank = *job.ranks[task.rank].data;
        if (task.kind != TaskKind::Arrival || !graph.edgesInto(id).empty() || task.step == noPlace ||
            !rank.stepMarks.areSamples || rank.info.idling != Idling::WaitsBeforeCalls ||
            graph.steps[task.step].first == noTask)
            continue;
        task.start = task.end = starts.at(graph.steps[task.step].number);
        graph.steps[task.step].lead = 0;
    }
}

void addUnrecordedMessages(const Job& job, const JobGraph& graph, std::vector<RankEdge>& edges)
{
    using Pipeline = std::pair<std::optional<int>, std::optional<int>>;
    std::map<Pipeline, std::vector<std::pair<double, TaskId>>> ends;
    for (TaskId task = 0; task < graph.firstTasks.back(); ++task) {
        const JobRank& rank = job.ranks[graph.tasks[task].rank];
        if (rank.data->info.idling == Idling::Waits && graph.tasks[task].kind == TaskKind::Work)
            ends[{rank.coordinates[Parallelism::Replica], rank.coordinates[Parallelism::Tensor]}].emplace_back(
                graph.tasks[task].end, task);
    }
    for (auto& [pipeline, passes] : ends) {
        std::ranges::sort(passes);
        std::map<std::uint32_t, double> idleSince;
        for (const auto& [end, id] : passes) {
            const JobTask& task = graph.tasks[id];
            const double since = std::exchange(idleSince.try_emplace(task.rank, -1).first->second, end);
            const auto after = std::ranges::upper_bound(passes, std::pair(task.start, id));
            if (after != passes.begin() && after[-1].second != id && after[-1].first > since &&
                task.start - since > shortestIdling)
                edges.push_back({after[-1].second, id, EdgeKind::Meeting});
        }
    }
}

void settleEdges(const Job& job, JobGraph& graph, const std::vector<RankEdge>& edges)
{
    graph.firstEdges.assign(graph.tasks.size() + 2, 0);
    for (const RankEdge& edge : edges)
        ++graph.firstEdges[edge.to + 2];
    std::partial_sum(graph.firstEdges.begin(), graph.firstEdges.end(), graph.firstEdges.begin());
    graph.edges.resize(edges.size());
    for (const RankEdge& edge : edges)
        graph.edges[graph.firstEdges[edge.to + 1]++] = {0, edge.from, edge.kind};
    graph.firstEdges.pop_back();
    for (TaskId task = 0; task < graph.tasks.size(); ++task)
        setDelays(job, graph, task);
    orderTasks(graph, edges);
}

} // namespace traceloom
