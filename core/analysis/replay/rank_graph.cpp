#include "core/analysis/replay/rank_graph.h"

#include "core/analysis/replay/host_activity.h"
#include "core/base/statistics.h"

#include <unordered_map>
#include <utility>

namespace traceloom {
namespace {

constexpr Nanos granulesInAStep = 48;
constexpr Nanos fewestGranules = 256;
constexpr Nanos usualKernelGap = 2'000;
constexpr int mostCallersAsked = 6;

// Sums one task's time by kind of piece.
class PartSummer {
public:
    PartSummer(const Rank& rank, RankGraph& graph) : m_rank(rank), m_graph(graph) {}

    std::uint32_t kindOf(SliceId slice, bool computes)
    {
        StringId shapes = 0;
        SliceId at = m_rank.meaning.shapes.empty() ? noSlice : slice;
        for (int depth = 0; at != noSlice && shapes == 0 && depth < mostCallersAsked; ++depth, at = m_rank.caller(at)) {
            if (m_rank.role(at) == Role::Operator && m_rank.args[at].set < m_rank.meaning.shapes.size())
                shapes = m_rank.meaning.shapes[m_rank.args[at].set];
        }
        const StringId name = m_rank.typeOf(slice).name;
        const auto [kind, isNew] = m_kinds.try_emplace((std::uint64_t(name) << 32 | shapes) * 2 + (computes ? 1 : 0),
                                                       std::uint32_t(m_graph.kinds.size()));
        if (isNew) {
            const auto [entry, isNewName] = m_names.try_emplace(name, std::uint32_t(m_graph.names.size()));
            if (isNewName)
                m_graph.names.emplace_back(m_rank.strings[name]);
            m_graph.kinds.push_back({entry->second, std::uint32_t(stableHash(m_rank.strings[shapes])), computes});
            m_places.push_back(0);
        }
        return kind->second;
    }

    // To the last task.
    void add(std::uint32_t kind, Nanos time, std::uint32_t count = 1)
    {
        std::vector<TaskPart>& parts = m_graph.parts;
        std::uint32_t& partCount = m_graph.tasks.back().partCount;
        if (m_places[kind] <= parts.size() - partCount) {
            parts.push_back({kind});
            m_places[kind] = parts.size();
            ++partCount;
        }
        parts[m_places[kind] - 1].count += count;
        parts[m_places[kind] - 1].time += time;
    }

private:
    const Rank& m_rank;
    RankGraph& m_graph;
    std::unordered_map<std::uint64_t, std::uint32_t> m_kinds;
    std::unordered_map<StringId, std::uint32_t> m_names;
    std::vector<std::size_t> m_places; // just after each kind's latest part
};

class Condenser {
public:
    Condenser(const Rank& rank, const WorkOrder& order, const HostActivity& host)
        : m_rank(rank), m_order(order), m_pieces(order.pieces), m_host(host), m_parts(rank, m_graph),
          m_beginsTask(m_pieces.size()), m_taskOf(m_pieces.size()), m_next(m_pieces.size(), noPiece),
          m_keptLaunches(order.laneCount, neverLaunched)
    {
    }

    RankGraph build() &&
    {
        m_graph.sites = m_order.sites;
        cutAtJunctions();
        cutLongRuns();
        for (PieceId piece = 0; piece < m_pieces.size(); ++piece) {
            if (m_beginsTask[piece] != 0)
                m_pieces[piece].isCall ? addCall(piece) : addRun(piece);
        }
        for (const PieceWait& wait : m_order.waits)
            m_graph.edges.push_back({m_taskOf[wait.from], entryOf(wait.to), wait.kind});
        if (!m_host.threads.empty())
            addHost();
        return std::move(m_graph);
    }

private:
    StepId stepOf(SliceId slice) const { return m_rank.steps.empty() ? 0 : m_rank.step[slice]; }
    TaskId entryOf(PieceId piece) const { return m_taskOf[piece] - (m_pieces[piece].isCall ? 1 : 0); }
    bool waitsForLaunch(const WorkPiece& piece) const { return piece.launchedAt > m_pieces[piece.previous].range.end; }

    void cutAtJunctions()
    {
        for (PieceId id = 0; id < m_pieces.size(); ++id) {
            const WorkPiece& piece = m_pieces[id];
            if (piece.isCall || piece.previous == noPiece) {
                m_beginsTask[id] = 1;
                continue;
            }
            const WorkPiece& before = m_pieces[piece.previous];
            m_next[piece.previous] = id;
            if (stepOf(piece.slice) != stepOf(before.slice) ||
                m_rank.captureOf(piece.slice) != m_rank.captureOf(before.slice) ||
                piece.range.start - std::max(before.range.end, piece.launchedAt) > longestGapInATask)
                m_beginsTask[id] = 1;
        }
        const auto cutAfter = [&](PieceId piece) {
            if (piece != noPiece && m_next[piece] != noPiece)
                m_beginsTask[m_next[piece]] = 1;
        };
        for (const PieceWait& wait : m_order.waits) {
            cutAfter(wait.from);
            m_beginsTask[wait.to] = 1;
        }
        for (const HostWait& wait : m_host.waits) {
            cutAfter(wait.awaited);
            cutAfter(wait.alsoAwaited);
        }
    }

    // A task keeps only its first launch, which errs by at most a granule under any change. The last piece of a run
    // that waited for its launch begins a task too, so that the unchanged replay is exact.
    void cutLongRuns()
    {
        struct LaneRun {
            Nanos launchedAt = 0;
            Nanos busy = 0;
            PieceId lastStarved = noPiece;
        };
        std::vector<LaneRun> runs(m_order.laneCount);
        const auto close = [&](const LaneRun& run) {
            if (run.lastStarved != noPiece)
                m_beginsTask[run.lastStarved] = 1;
        };
        for (PieceId id = 0; id < m_pieces.size(); ++id) {
            const WorkPiece& piece = m_pieces[id];
            LaneRun& run = runs[piece.lane];
            if (m_beginsTask[id] != 0 || run.busy + piece.range.length() > m_granule ||
                piece.launchedAt > run.launchedAt + m_granule) {
                m_beginsTask[id] = 1;
                close(std::exchange(run, {piece.launchedAt}));
            } else if (waitsForLaunch(piece)) {
                run.lastStarved = id;
            }
            run.busy += piece.range.length();
        }
        std::ranges::for_each(runs, close);
    }

    // A host that is ahead launches in bursts, and the first launch of each stands for the others.
    bool keepsLaunch(PieceId id)
    {
        const WorkPiece& piece = m_pieces[id];
        Nanos ready = piece.previous != noPiece ? m_pieces[piece.previous].range.end : neverLaunched;
        for (auto wait = std::ranges::lower_bound(m_order.waits, id, {}, &PieceWait::to);
             wait != m_order.waits.end() && wait->to == id; ++wait)
            ready = std::max(ready, wait->kind == EdgeKind::StreamWait ? m_pieces[wait->from].range.end : ready);
        Nanos& kept = m_keptLaunches[piece.lane];
        const bool keeps = piece.previous == noPiece || m_rank.role(piece.slice) != Role::Work ||
                           piece.launchedAt + m_granule > ready || piece.launchedAt > kept + m_granule / 2 ||
                           stepOf(piece.slice) != stepOf(m_pieces[piece.previous].slice);
        kept = keeps ? piece.launchedAt : kept;
        return keeps;
    }

    RankTask& beginTask(PieceId first, TaskKind kind)
    {
        const WorkPiece& piece = m_pieces[first];
        const auto task = TaskId(m_graph.tasks.size());
        if (piece.previous != noPiece)
            m_graph.edges.push_back({m_taskOf[piece.previous], task, EdgeKind::Order});
        if (piece.launch != noSlice && keepsLaunch(first))
            m_launches.emplace_back(piece.launchedAt, task, piece.launch);
        return m_graph.tasks.emplace_back(
            RankTask{kind, {piece.range.start, piece.range.start}, stepOf(piece.slice), piece.slice});
    }

    void addCall(PieceId id)
    {
        const WorkPiece& piece = m_pieces[id];
        const bool isHostCall = m_rank.role(piece.slice) != Role::Work;
        beginTask(id, TaskKind::Arrival).isHostCall = isHostCall;
        m_taskOf[id] = TaskId(m_graph.tasks.size());
        m_graph.edges.push_back({m_taskOf[id] - 1, m_taskOf[id], EdgeKind::Order});
        m_graph.tasks.push_back({.kind = TaskKind::Transfer,
                                 .range = piece.range,
                                 .step = stepOf(piece.slice),
                                 .slice = piece.slice,
                                 .rest = piece.range.length(),
                                 .site = piece.site,
                                 .isHostCall = isHostCall});
        m_parts.add(m_parts.kindOf(piece.slice, false), piece.range.length());
    }

    void addRun(PieceId first)
    {
        RankTask& task = beginTask(first, TaskKind::Work);
        for (PieceId id = first; id != noPiece && (id == first || m_beginsTask[id] == 0); id = m_next[id]) {
            const WorkPiece& piece = m_pieces[id];
            const bool computes = m_rank.typeOf(piece.slice).workClass != WorkClass::Memory;
            const Nanos gap = piece.range.start - task.range.end;
            task.gaps += id != first && waitsForLaunch(piece) ? std::min(gap, usualKernelGap) : gap;
            (computes ? task.computation : task.rest) += piece.range.length();
            task.range.end = piece.range.end;
            ++task.pieces;
            m_parts.add(m_parts.kindOf(piece.slice, computes), piece.range.length());
            m_taskOf[id] = TaskId(m_graph.tasks.size() - 1);
        }
    }

    // The host's tasks end at the launches that were kept, at its waits, and at the borders of steps.
    void addHost()
    {
        const Track& main = m_rank.tracks[m_host.threads.front()];
        for (const Step& step : m_rank.steps) {
            m_launches.emplace_back(step.marked.start, noTask, main.begin);
            m_launches.emplace_back(step.marked.end, noTask, main.begin);
            m_borders.insert(m_borders.end(), {step.marked.start, step.marked.end});
        }
        m_launches.emplace_back(m_host.extent.end, noTask, main.begin);
        std::ranges::sort(m_launches);
        std::ranges::sort(m_borders);
        m_borders.erase(std::unique(m_borders.begin(), m_borders.end()), m_borders.end());
        for (StepId step = 0; step < m_rank.steps.size(); ++step)
            m_stepStarts.emplace_back(m_rank.steps[step].marked.start, step);
        std::ranges::sort(m_stepStarts);
        m_nextOperator = main.begin;
        m_now = m_host.extent.start;
        auto wait = m_host.waits.begin();
        for (const auto& [time, task, slice] : m_launches) {
            // A launch by a minor thread in the midst of a wait follows what the host did before.
            for (; wait != m_host.waits.end() && wait->range.start < time && wait->range.end <= time; ++wait) {
                closeHostTask(wait->range.start, wait->slice != noSlice ? wait->slice : main.begin);
                m_now = wait->range.end;
                m_awaited = &*wait;
            }
            closeHostTask(wait != m_host.waits.end() ? std::min(time, wait->range.start) : time, slice);
            if (task != noTask)
                m_graph.edges.push_back({m_lastHostTask, task, EdgeKind::Launch});
        }
    }

    // A task of no length at a border belongs to the step that ends there.
    StepId stepAt(TimeRange range) const
    {
        if (m_rank.steps.empty())
            return 0;
        const Nanos time = range.length() > 0 ? range.start : range.start - 1;
        const auto after = std::ranges::upper_bound(m_stepStarts, std::pair(time, noStep));
        return after != m_stepStarts.begin() && time < m_rank.steps[after[-1].second].marked.end ? after[-1].second
                                                                                                 : noStep;
    }

    void closeHostTask(Nanos time, SliceId slice)
    {
        if (time <= m_now && m_awaited == nullptr && m_lastHostTask != noTask)
            return;
        const TimeRange range{m_now, std::max(time, m_now)};
        const auto task = TaskId(m_graph.tasks.size());
        if (m_lastHostTask != noTask)
            m_graph.edges.push_back({m_lastHostTask, task, EdgeKind::Order});
        if (const HostWait* wait = std::exchange(m_awaited, nullptr)) {
            for (const PieceId piece : {wait->awaited, wait->alsoAwaited}) {
                if (piece != noPiece)
                    m_graph.edges.push_back({m_taskOf[piece], task, EdgeKind::HostWait});
            }
        }
        const auto passedBy = [](const std::vector<Nanos>& times, Nanos until) {
            return std::uint32_t(std::ranges::upper_bound(times, until) - times.begin());
        };
        const std::uint32_t passed = passedBy(m_host.launches, range.end) + passedBy(m_borders, range.end);
        const Nanos computation = m_host.operators.lengthWithin(range);
        m_graph.tasks.push_back({.kind = TaskKind::Host,
                                 .range = range,
                                 .step = stepAt(range),
                                 .slice = slice,
                                 .computation = computation,
                                 .rest = range.length() - m_host.waiting.lengthWithin(range) - computation,
                                 .pieces = passed - m_passed});
        if (computation > 0)
            addOperators(range);
        m_passed = passed;
        m_lastHostTask = task;
        m_now = range.end;
    }

    // On a rank without a device, the outermost operators are the pieces.
    void addOperators(TimeRange range)
    {
        const Track& main = m_rank.tracks[m_host.threads.front()];
        while (m_nextOperator < main.end && m_rank.start[m_nextOperator] < range.end) {
            const SliceId slice = m_nextOperator;
            if (m_rank.role(slice) != Role::Operator) {
                ++m_nextOperator;
                continue;
            }
            if (const Nanos time = m_host.operators.lengthWithin(m_rank.range(slice).clipped(range)); time > 0)
                m_parts.add(m_parts.kindOf(slice, true), time);
            if (m_rank.end(slice) > range.end)
                break;
            m_nextOperator = std::max(slice + 1, m_rank.firstFrom(main, m_rank.end(slice)));
        }
    }

    const Rank& m_rank;
    const WorkOrder& m_order;
    const PlainColumn<WorkPiece>& m_pieces;
    const HostActivity& m_host;
    RankGraph m_graph;
    PartSummer m_parts;
    std::vector<char> m_beginsTask;
    std::vector<TaskId> m_taskOf;
    std::vector<PieceId> m_next;
    std::vector<Nanos> m_keptLaunches; // the latest of each lane
    Nanos m_granule = granuleOf(m_rank);
    std::vector<std::tuple<Nanos, TaskId, SliceId>> m_launches;

    std::vector<Nanos> m_borders;
    std::vector<std::pair<Nanos, StepId>> m_stepStarts;
    Nanos m_now = 0;
    std::uint32_t m_passed = 0; // launches and borders
    TaskId m_lastHostTask = noTask;
    const HostWait* m_awaited = nullptr;
    SliceId m_nextOperator = 0;
};

} // namespace

Nanos granuleOf(const Rank& rank)
{
    std::vector<Nanos> lengths;
    for (const Step& step : rank.steps)
        lengths.push_back(step.extent.length());
    const Nanos ofTrace = rank.extent.length() / fewestGranules;
    return lengths.empty() ? ofTrace : std::min(ofTrace, medianOf(std::move(lengths)) / granulesInAStep);
}

RankGraph condense(const Rank& rank, const WorkOrder& order, const HostActivity& host)
{
    return Condenser(rank, order, host).build();
}

bool isSound(const RankGraph& graph)
{
    const auto isLength = [](Nanos time) { return time >= 0 && time <= 2 * maxTime; };
    std::uint64_t partCount = 0;
    for (TaskId id = 0; id < graph.tasks.size(); ++id) {
        const RankTask& task = graph.tasks[id];
        const bool isTransfer = task.kind == TaskKind::Transfer;
        partCount += task.partCount;
        if (task.kind >= TaskKind::Meeting || task.range.start < -maxTime || !task.range.isValid() ||
            task.range.end > maxTime + maxDuration || !isLength(task.computation) || !isLength(task.rest) ||
            !isLength(task.gaps) ||
            (isTransfer && (id == 0 || graph.tasks[id - 1].kind != TaskKind::Arrival || task.partCount != 1 ||
                            task.site >= graph.sites.size())))
            return false;
    }
    const auto isEdge = [&](const RankEdge& edge) {
        return edge.from < graph.tasks.size() && edge.to < graph.tasks.size() && edge.kind <= EdgeKind::IfOverlapped &&
               (edge.kind < EdgeKind::IfBlocking || graph.tasks[edge.from].kind == TaskKind::Transfer);
    };
    return partCount == graph.parts.size() && std::ranges::all_of(graph.edges, isEdge) &&
           std::ranges::all_of(graph.parts, [&](const TaskPart& part) { return part.kind < graph.kinds.size(); }) &&
           std::ranges::all_of(graph.kinds, [&](const PieceKind& kind) { return kind.name < graph.names.size(); });
}

} // namespace traceloom
