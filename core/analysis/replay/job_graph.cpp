#include "core/analysis/replay/job_graph.h"

#include "core/analysis/ranks/blame.h"
#include "core/analysis/ranks/like_transfers.h"
#include "core/analysis/replay/graph_links.h"
#include "core/analysis/replay/host_activity.h"

#include <unordered_set>
#include <utility>

namespace traceloom {
namespace {

// Steps that follow each other in one capture are replayed as one. Each such stretch starts at its recorded time.
class Stretches {
public:
    explicit Stretches(const JobRank& rank)
    {
        const std::vector<StepDigest>& steps = rank.digest->steps;
        for (StepId step = 0; step < steps.size(); ++step) {
            const bool isFresh =
                step > 0 && (rank.data->stepMarks.areSamples || steps[step].capture != steps[step - 1].capture);
            if (isFresh)
                m_starts.push_back(rank.data->steps[step].marked.start);
            m_ofSteps.push_back(m_starts.size());
        }
        std::ranges::sort(m_starts);
    }

    std::size_t of(const RankTask& task) const
    {
        return task.step < m_ofSteps.size()
                   ? m_ofSteps[task.step]
                   : std::size_t(std::ranges::lower_bound(m_starts, task.range.start) - m_starts.begin());
    }

private:
    std::vector<Nanos> m_starts;
    std::vector<std::size_t> m_ofSteps;
};

class GraphJoiner {
public:
    GraphJoiner(const Job& job, JobGraph& graph) : m_job(job), m_graph(graph) { graph.origin = job.extent.start; }

    // The next ranks.
    void add(std::span<RankReplay> ranks)
    {
        if (m_graph.firstTasks.empty() && !ranks.empty())
            reserveForMoreLike(ranks);
        for (RankReplay& rank : ranks) {
            addRank(std::uint32_t(m_graph.firstTasks.size()), rank.graph);
            m_graph.evidence.push_back(std::move(rank.evidence));
        }
    }

    void finish(const Execution& execution)
    {
        m_graph.firstTasks.push_back(TaskId(m_graph.tasks.size()));
        for (const auto& [edge, site] : std::exchange(m_edgesOfSites, {})) {
            if (m_overlappedSites.contains(site) == (edge.kind == EdgeKind::IfOverlapped))
                m_edges.push_back(edge);
        }
        addMeetings(m_job, m_graph, m_edges);
        addUnrecordedMessages(m_job, m_graph, m_edges);
        const auto settle = [&] { settleEdges(m_job, m_graph, std::exchange(m_edges, {}), execution); };
        const auto findLikes = [&] {
            m_graph.transferKinds = likeTransfersOf(m_job);
            findPeers();
        };
        inParallel(execution, {settle, findLikes});
        startSamplesTogether(m_job, m_graph);
    }

private:
    // Room that is not used costs no memory, and growing would.
    void reserveForMoreLike(std::span<const RankReplay> ranks)
    {
        std::size_t tasks = 0;
        std::size_t edges = 0;
        for (const RankReplay& rank : ranks) {
            tasks += rank.graph.tasks.size();
            edges += rank.graph.edges.size();
        }
        const std::size_t times = ranks.size() < m_job.ranks.size() ? 2 * m_job.ranks.size() / ranks.size() : 1;
        m_graph.tasks.reserve(tasks * times + 2 * m_job.collectives->list.size());
        m_edges.reserve(edges * times + 3 * m_job.collectives->members.size());
    }

    void addParts(RankGraph& own)
    {
        std::vector<StringId> names;
        names.reserve(own.names.size());
        for (const std::string& name : own.names)
            names.push_back(m_graph.names.intern(name));
        std::vector<std::uint32_t> kinds;
        for (const PieceKind& kind : own.kinds) {
            const auto [entry, isNew] =
                m_kinds.try_emplace({names[kind.name], kind.shape, kind.computes}, std::uint32_t(m_graph.kinds.size()));
            if (isNew)
                m_graph.kinds.push_back({names[kind.name], kind.shape, kind.computes});
            kinds.push_back(entry->second);
        }
        for (TaskPart& part : m_graph.parts.emplace_back(std::move(own.parts)))
            part.kind = kinds[part.kind];
    }

    void addRank(std::uint32_t position, RankGraph& own)
    {
        const JobRank& rank = m_job.ranks[position];
        const auto first = TaskId(m_graph.tasks.size());
        const auto firstStep = std::uint32_t(m_graph.steps.size());
        const bool worksOnHost = hasWorkOnHost(*rank.data);
        m_graph.firstTasks.push_back(first);
        m_graph.hasSampledSteps |= rank.data->stepMarks.areSamples;
        for (StepId step = 0; step < rank.digest->steps.size(); ++step)
            m_graph.steps.push_back({position, step, rank.digest->steps[step].number});
        std::vector<StringId> places;
        places.reserve(own.sites.size());
        for (const CallSite& site : own.sites) {
            places.push_back(m_graph.names.intern(site.where));
            if (site.isOvertaken)
                m_overlappedSites.insert(site.hash);
        }
        std::uint32_t firstPart = 0;
        addParts(own);
        for (const RankTask& task : own.tasks) {
            // Where a clock drifts, job time runs a little slower or faster than the rank's.
            const double pace = 1 - rank.drift;
            m_graph.tasks.push_back(
                {.start = timeOf(rank, task.range.start),
                 .end = timeOf(rank, task.range.end),
                 .computation = pace * double(task.computation),
                 .rest = pace * double(task.rest),
                 .gaps = pace * double(task.gaps),
                 .rank = position,
                 .step = task.step < rank.digest->steps.size() ? firstStep + task.step : noPlace,
                 .pieces = task.pieces,
                 .firstPart = std::exchange(firstPart, firstPart + task.partCount),
                 .slice = task.slice,
                 .where = task.kind == TaskKind::Transfer ? places[task.site] : 0,
                 .kind = task.kind,
                 .isOnHost = worksOnHost || task.kind == TaskKind::Host || task.isHostCall,
                 .endsStep = task.kind == TaskKind::Host ? !rank.data->hasWork() : !task.isHostCall});
        }
        const Stretches stretches(rank);
        std::vector<bool> isFollowed(own.tasks.size()); // within its step, and so never the last
        for (const RankEdge& edge : own.edges) {
            const RankTask& from = own.tasks[edge.from];
            const RankTask& to = own.tasks[edge.to];
            const RankEdge joined{first + edge.from, first + edge.to, edge.kind};
            if (stretches.of(from) != stretches.of(to))
                continue;
            if (edge.kind >= EdgeKind::IfBlocking)
                m_edgesOfSites.emplace_back(joined, own.sites[from.site].hash);
            else
                m_edges.push_back(joined);
            if (edge.kind == EdgeKind::Order && edge.from < edge.to && from.step == to.step &&
                from.range.end <= to.range.start && m_graph.tasks[joined.to].endsStep)
                isFollowed[edge.from] = true;
        }
        fillSteps(rank, first, firstStep, isFollowed);
    }

    double timeOf(const JobRank& rank, Nanos own) const
    {
        return double(wrappedDifference(rank.toJob(own), m_graph.origin));
    }

    void fillSteps(const JobRank& rank, TaskId firstTask, std::uint32_t firstStep, const std::vector<bool>& isFollowed)
    {
        for (TaskId id = firstTask; id < m_graph.tasks.size(); ++id) {
            const JobTask& task = m_graph.tasks[id];
            if (task.step == noPlace)
                continue;
            GraphStep& step = m_graph.steps[task.step];
            if (step.first == noTask || task.start < m_graph.tasks[step.first].start)
                step.first = id;
            if (task.kind <= TaskKind::Work)
                (task.kind == TaskKind::Host ? step.hostTasks : step.workTasks).push_back(id);
            if (task.endsStep && !isFollowed[id - firstTask])
                step.lastTasks.push_back(id);
        }
        const std::vector<StepDigest>& digests = rank.digest->steps;
        for (StepId id = 0; id < digests.size(); ++id) {
            GraphStep& step = m_graph.steps[firstStep + id];
            if (step.lastTasks.empty() || digests[id].window.length() == 0) {
                step.first = noTask;
                continue;
            }
            if (id > 0 && m_graph.steps[firstStep + id - 1].first != noTask &&
                digests[id].window.start == digests[id - 1].window.end) {
                step.previous = firstStep + id - 1;
                continue;
            }
            Nanos start = digests[id].window.start;
            if (!rank.data->steps.empty() && !rank.data->stepMarks.areSamples &&
                rank.data->steps[id].marked.start < start) {
                step.earlierWork = workEndingAt(timeOf(rank, start), firstTask, firstStep + id);
                start = step.earlierWork != noTask ? rank.data->steps[id].marked.start : start;
            }
            step.lead = m_graph.tasks[step.first].start - timeOf(rank, start);
        }
    }

    // Among the last rank's tasks outside that step.
    TaskId workEndingAt(double time, TaskId firstTask, std::uint32_t step) const
    {
        for (auto id = TaskId(m_graph.tasks.size()); id-- > firstTask;) {
            if (const JobTask& task = m_graph.tasks[id]; task.endsStep && task.step != step && task.end == time)
                return id;
        }
        return noTask;
    }

    void findPeers()
    {
        std::vector<std::uint32_t> firstSteps(m_job.ranks.size());
        for (auto step = std::uint32_t(m_graph.steps.size()); step-- > 0;)
            firstSteps[m_graph.steps[step].rank] = step;
        for (const PeerSet& peers : blameOf(m_job, {}).peerSets) {
            std::vector<std::uint32_t>& steps = m_graph.peerSets.emplace_back();
            for (const RankStep& member : peers.members) {
                const std::uint32_t step = firstSteps[std::size_t(member.rank - m_job.ranks.data())] +
                                           std::uint32_t(member.step - member.rank->digest->steps.data());
                if (m_graph.steps[step].first == noTask)
                    continue;
                m_graph.steps[step].peerSet = std::uint32_t(m_graph.peerSets.size() - 1);
                steps.push_back(step);
            }
        }
    }

    const Job& m_job;
    JobGraph& m_graph;
    std::vector<RankEdge> m_edges;
    std::vector<std::pair<RankEdge, std::uint64_t>> m_edgesOfSites; // any rank may decide which of these hold
    std::unordered_set<std::uint64_t> m_overlappedSites;
    std::map<std::tuple<StringId, std::uint32_t, bool>, std::uint32_t> m_kinds;
};

} // namespace

JobGraphPtr jobGraphOf(const Job& job, const Execution& execution)
{
    if (!job.collectives || !job.hasTimeAxis())
        return nullptr;
    if (JobGraphPtr known = job.collectives->graph.get<JobGraph>())
        return known;
    constexpr std::size_t ranksAtOnce = 64;
    std::atomic<std::int64_t> lacking = 0;
    auto graph = std::make_shared<JobGraph>();
    GraphJoiner joiner(job, *graph);
    announceReading(ranksIn({}, job), execution);
    std::vector<RankReplay> taken;
    for (std::size_t first = 0; first < job.ranks.size(); first += ranksAtOnce) {
        std::vector<RankReplay> next(std::min(ranksAtOnce, job.ranks.size() - first));
        const auto takeRank = [&](std::size_t place) {
            const auto take = [&](const ScopedRank& scoped) { next[place] = replayPartial(scoped); };
            lacking += tryOnRank(job.ranks[first + place], {}, execution, take) ? 0 : 1;
        };
        inParallel(execution, {[&] { joiner.add(taken); }, [&] { parallelFor(next.size(), execution, takeRank); }});
        taken = std::move(next);
    }
    joiner.add(taken);
    graph->lackingRanks = lacking;
    joiner.finish(execution);
    if (lacking == 0)
        job.collectives->graph.set(graph);
    return graph;
}

JobGraphPtr jobGraphAtHand(const Job& job, const Execution& execution)
{
    const auto isAtHand = [](const JobRank& rank) {
        return rank.hasDetail() || rank.summary->answers.contains(replayPartial.key);
    };
    if (!std::ranges::all_of(job.ranks, isAtHand))
        return nullptr;
    const JobGraphPtr graph = jobGraphOf(job, withoutReading(execution));
    return graph && graph->lackingRanks == 0 ? graph : nullptr;
}

} // namespace traceloom
