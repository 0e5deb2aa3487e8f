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
        std::vector<std::pair<SliceId, TaskId>> bySlice;
        for (std::size_t rank = 0; rank < job.ranks.size(); ++rank) {
            bySlice.clear();
            for (TaskId task = graph.firstTasks[rank]; task < graph.firstTasks[rank + 1]; ++task) {
                if (graph.tasks[task].kind == TaskKind::Transfer)
                    bySlice.emplace_back(graph.tasks[task].slice, task);
            }
            std::ranges::sort(bySlice);
            for (const Call& call : job.ranks[rank].digest->calls.calls) {
                const auto found = std::ranges::lower_bound(bySlice, std::pair(call.slice, TaskId(0)));
                m_transfers[rank].push_back(found != bySlice.end() && found->first == call.slice ? found->second
                                                                                                 : noTask);
            }
        }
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
        if (m_job.ranks.front().data->info.worldSize <= std::ssize(m_job.ranks))
            guessWaits();
        for (const Collective& collective : m_all.list) {
            if (collective.isMessage || collective.memberCount >= m_all.groups[collective.group].ranks.size())
                continue;
            for (const CallRef member : m_all.membersOf(collective)) {
                if (transferOf(member) != noTask)
                    m_graph.loneTransfers.push_back(transferOf(member));
            }
        }
    }

private:
    TaskId transferOf(CallRef member) const { return m_transfers[member.rank][member.call]; }
    double arrivalOf(TaskId transfer) const { return m_graph.tasks[transfer - 1].start; }

    // Some tracers do not record which message an MPI_Wait ends. One that ends just after another rank has entered such
    // a call waited for that.
    void guessWaits()
    {
        std::vector<TaskId> byArrival = m_graph.loneTransfers;
        std::erase_if(byArrival, [&](TaskId task) { return !m_graph.tasks[task].isOnHost; });
        const auto arrival = [&](TaskId task) { return arrivalOf(task); };
        std::ranges::stable_sort(byArrival, {}, arrival);
        for (const TaskId id : byArrival) {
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
        std::ranges::sort(m_members, {}, [&](TaskId task) { return std::pair(arrivalOf(task), task); });
        m_needs.clear();
        // A receive needs its send, even if that one's slice was opened late.
        for (const TaskId member : m_members)
            m_needs.emplace_back(collective.isMessage && member != sender ? m_members.size()
                                                                          : countAwaitedBy(member, member == sender),
                                 member);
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
            join(member, count > 0 ? meeting : noTask, id);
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

    void join(TaskId member, TaskId meeting, CollectiveId collective)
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
        // gloo's send or receive lasts until the host asks after it.
        if (m_all.list[collective].isMessage && rank.digest->calls.lackGroups)
            task.end = std::min(task.end, task.start + double(m_all.list[collective].transfer));
        task.rest = task.end - task.start;
    }

    const Job& m_job;
    const Collectives& m_all;
    JobGraph& m_graph;
    std::vector<RankEdge>& m_edges;
    std::vector<std::vector<TaskId>> m_transfers; // by rank and call
    std::vector<TaskId> m_members;
    std::vector<std::pair<std::size_t, TaskId>> m_needs; // how many of the members each waits for
};

// The edge that bound a task keeps its recorded delay. The others get what is usual, or less if they had less.
void setDelays(const Job& job, JobGraph& graph, TaskId id)
{
    const JobTask& task = graph.tasks[id];
    const std::uint32_t place = graph.placesInOrder[id];
    const std::span edges = std::span(graph.edges).subspan(graph.firstEdges[place], graph.edgesAt(place).size());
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
        if (graph.placesInOrder[edge.from] >= place)
            edge.from = noTask; // it closed a circle
    }
}

void orderTasks(JobGraph& graph, const std::vector<RankEdge>& edges)
{
    const std::size_t count = graph.tasks.size();
    std::vector<std::uint32_t> firstOut(count + 2);
    std::vector<std::uint32_t> awaited(count);
    for (const RankEdge& edge : edges) {
        ++firstOut[edge.from + 2];
        ++awaited[edge.to];
    }
    std::partial_sum(firstOut.begin(), firstOut.end(), firstOut.begin());
    std::vector<TaskId> followers(edges.size());
    for (const RankEdge& edge : edges)
        followers[firstOut[edge.from + 1]++] = edge.to;

    std::vector<TaskId> ready; // a stack, so that one rank's tasks stay together
    for (auto task = TaskId(count); task-- > 0;) {
        if (awaited[task] == 0)
            ready.push_back(task);
    }
    std::vector<bool> isPlaced(count);
    std::vector<TaskId> byTime;
    graph.order.reserve(count);
    graph.placesInOrder.resize(count);
    while (graph.order.size() < count) {
        if (ready.empty()) {
            if (byTime.empty()) {
                byTime.resize(count);
                std::iota(byTime.rbegin(), byTime.rend(), 0);
                std::ranges::stable_sort(byTime, std::greater(), [&](TaskId task) { return graph.tasks[task].end; });
            }
            while (isPlaced[byTime.back()])
                byTime.pop_back();
            ready.push_back(byTime.back());
            ++graph.brokenCircles;
        }
        const TaskId task = ready.back();
        ready.pop_back();
        isPlaced[task] = true;
        graph.placesInOrder[task] = std::uint32_t(graph.order.size());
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
    for (TaskId id = 0; graph.hasSampledSteps && id < graph.firstTasks.back(); ++id) {
        JobTask& task = graph.tasks[id];
        const Rank& rank = *job.ranks[task.rank].data;
        if (task.kind != TaskKind::Arrival || rank.info.idling != Idling::WaitsBeforeCalls ||
            !graph.edgesInto(id).empty() || task.step == noPlace || graph.steps[task.step].first == noTask)
            continue;
        task.start = task.end = starts.at(graph.steps[task.step].number);
        graph.steps[task.step].lead = 0;
    }
}

void addUnrecordedMessages(const Job& job, const JobGraph& graph, std::vector<RankEdge>& edges)
{
    if (std::ranges::none_of(job.ranks, [](const JobRank& rank) { return rank.data->info.idling == Idling::Waits; }))
        return;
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

void settleEdges(const Job& job, JobGraph& graph, const std::vector<RankEdge>& edges, const Execution& execution)
{
    orderTasks(graph, edges);
    graph.firstEdges.assign(graph.tasks.size() + 2, 0);
    for (const RankEdge& edge : edges)
        ++graph.firstEdges[graph.placesInOrder[edge.to] + 2];
    std::partial_sum(graph.firstEdges.begin(), graph.firstEdges.end(), graph.firstEdges.begin());
    graph.edges.resize(edges.size());
    for (const RankEdge& edge : edges)
        graph.edges[graph.firstEdges[graph.placesInOrder[edge.to] + 1]++] = {0, edge.from, edge.kind};
    graph.firstEdges.pop_back();
    constexpr std::size_t tasksAtOnce = 1 << 16;
    parallelFor((graph.tasks.size() + tasksAtOnce - 1) / tasksAtOnce, execution, [&](std::size_t batch) {
        for (std::size_t task = batch * tasksAtOnce; task < std::min(graph.tasks.size(), (batch + 1) * tasksAtOnce);
             ++task)
            setDelays(job, graph, TaskId(task));
    });
}

} // namespace traceloom
