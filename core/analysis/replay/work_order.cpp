#include "core/analysis/replay/work_order.h"

#include "core/analysis/replay/code_place.h"
#include "core/model/enclosing.h"
#include "core/structure/steps/waiting.h"

#include <numeric>
#include <unordered_map>

namespace traceloom {
namespace {

constexpr Nanos longestUsualDelay = 10'000;
constexpr std::size_t mostLookedBack = 16;

// A call that waits for its own work is done launching as it begins.
Nanos launchTimeOf(const Rank& rank, SliceId call, SliceId firstWork)
{
    const SliceType& type = rank.typeOf(call);
    if (type.has(Trait::Blocking) || (type.has(Trait::MayBlock) && rank.end(firstWork) <= rank.end(call)))
        return rank.start[call];
    return std::clamp(rank.start[firstWork], rank.start[call], rank.end(call));
}

// gloo's threads run what the operators of a process group hand them: as a rule the latest one's, but the host may have
// handed over several before the first begins. `calls` are by start.
std::vector<SliceId> startersOf(const Rank& rank, std::span<const SliceId> calls)
{
    MarkedAncestors starts(rank, rank.typesWith(Trait::PeerWait));
    std::vector<std::pair<Nanos, SliceId>> operators{{-2 * maxTime, noSlice}};
    for (SliceId slice = 0; slice < rank.size(); ++slice) {
        if (starts.isOutermost(slice))
            operators.emplace_back(rank.start[slice], slice);
    }
    std::ranges::sort(operators);
    std::vector<std::size_t> latest;
    for (const SliceId call : calls)
        latest.push_back(std::size_t(std::ranges::upper_bound(operators, std::pair(rank.start[call], noSlice)) -
                                     operators.begin() - 1));
    std::vector<SliceId> starters(calls.size());
    for (std::size_t first = 0, end = 0; first < calls.size(); first = end) {
        end = std::size_t(std::ranges::upper_bound(latest, latest[first]) - latest.begin());
        const std::size_t earliest = std::min(first > 0 ? latest[first - 1] + 1 : 1, latest[first]);
        for (std::size_t i = first; i < end; ++i)
            starters[i] = operators[latest[i] - std::min(end - 1 - i, latest[i] - earliest)].second;
    }
    return starters;
}

// Waits for other ranks that are known only by their names, as MPI's are under a profiler of GPUs.
std::vector<SliceId> unrecordedCallsOf(const Rank& rank)
{
    MarkedAncestors waits(rank, rank.typesWith(Trait::Waiting));
    const Intervals waiting = hostWaitsOf(rank);
    std::vector<SliceId> calls;
    for (SliceId slice = 0; !waiting.ranges().empty() && slice < rank.size(); ++slice) {
        if (waits.isOutermost(slice) && waiting.lengthWithin(rank.range(slice)) == rank.duration[slice])
            calls.push_back(slice);
    }
    return calls;
}

// One lane's pieces, and the order in which they were launched.
class LaneQueue {
public:
    using Turn = std::pair<Nanos, PieceId>;

    void add(PieceId piece, Nanos launchedAt) { m_turns.emplace_back(launchedAt, piece); }
    // A stream runs its work in the order of the launches, whatever their recorded times say.
    void finish()
    {
        for (std::size_t i = m_turns.size(); i-- > 1;)
            m_turns[i - 1].first = std::min(m_turns[i - 1].first, m_turns[i].first);
    }

    std::size_t size() const { return m_turns.size(); }
    PieceId operator[](std::size_t place) const { return place < size() ? m_turns[place].second : noPiece; }
    std::size_t countBefore(Turn turn) const
    {
        return std::size_t(std::ranges::lower_bound(m_turns, turn) - m_turns.begin());
    }

private:
    PlainColumn<Turn> m_turns;
};

class WorkOrderer {
public:
    explicit WorkOrderer(const Rank& rank)
        : m_rank(rank), m_pieces(m_order.pieces), m_streamLanes(2 * std::uint32_t(rank.meaning.streams.size()))
    {
    }

    WorkOrder build() &&
    {
        m_order.laneCount = m_streamLanes + std::uint32_t(m_rank.tracks.size());
        listWork();
        listHostCalls();
        chainLanes();
        nameSites();
        addRecordedWaits();
        addWaitsOfCalls();
        addWaitsOfLateStarts();
        if (hasWorkOnHost(m_rank))
            findRunsOnHost();
        std::ranges::stable_sort(m_order.waits, {}, &PieceWait::to);
        return std::move(m_order);
    }

private:
    void listWork()
    {
        // Only a graph's launch has several pieces.
        std::unordered_map<SliceId, Nanos> graphLaunches;
        m_pieces.reserve(m_rank.work.size());
        for (const SliceId work : m_rank.work) {
            WorkPiece piece{.range = m_rank.range(work), .slice = work, .launch = m_rank.launch[work]};
            piece.isCall = m_rank.typeOf(work).workClass == WorkClass::Communication;
            piece.lane = 2 * m_rank.meaning.streams.of(work) + (piece.isCall ? 1 : 0);
            if (piece.launch != noSlice)
                piece.launchedAt = launchTimeOf(m_rank, piece.launch, work);
            if (piece.launch != noSlice && m_rank.typeOf(piece.launch).has(Trait::GraphLaunch))
                piece.launchedAt = graphLaunches.try_emplace(piece.launch, piece.launchedAt).first->second;
            m_pieces.push_back(piece);
        }
    }

    void listHostCalls()
    {
        std::vector<SliceId> calls;
        for (const Call& call : m_rank.meaning.calls.calls) {
            if (m_rank.role(call.slice) != Role::Work)
                calls.push_back(call.slice);
        }
        if (calls.empty() && !hasWorkOnHost(m_rank))
            calls = unrecordedCallsOf(m_rank);
        if (calls.empty())
            return;
        std::ranges::sort(calls);
        calls.erase(std::unique(calls.begin(), calls.end()), calls.end());
        std::ranges::stable_sort(calls, {}, [&](SliceId call) { return m_rank.start[call]; });
        const std::vector<SliceId> starters = startersOf(m_rank, calls);
        for (std::size_t i = 0; i < calls.size(); ++i) {
            const SliceId call = calls[i];
            const SliceId launch = m_rank.typeOf(call).has(Trait::HostCollective) ? starters[i] : call;
            m_pieces.push_back({.range = m_rank.range(call),
                                .launchedAt = launch != noSlice ? m_rank.start[launch] : neverLaunched,
                                .slice = call,
                                .launch = launch,
                                .lane = m_streamLanes + m_rank.trackOf(call),
                                .isCall = true});
        }
        std::ranges::stable_sort(m_pieces, {}, [](const WorkPiece& piece) { return piece.range.start; });
    }

    bool isOverBy(PieceId piece, Nanos time) const { return m_pieces[piece].range.end <= time + timeTolerance; }
    LaneQueue::Turn turnOf(PieceId id) const
    {
        const WorkPiece& piece = m_pieces[id];
        return {piece.launchedAt != neverLaunched ? piece.launchedAt : m_rank.start[piece.slice], id};
    }

    // Calls may run side by side, as a send does with a receive.
    PieceId lastEndedIn(const LaneQueue& lane, Nanos time) const
    {
        PieceId last = noPiece;
        for (std::size_t place = lane.size(); place-- > 0 && lane.size() - place <= mostLookedBack;) {
            const PieceId other = lane[place];
            if (isOverBy(other, time) && (last == noPiece || m_pieces[other].range.end > m_pieces[last].range.end))
                last = other;
        }
        return last;
    }

    void chainLanes()
    {
        m_lanes.resize(m_order.laneCount);
        std::vector<double> computed(m_order.laneCount);
        for (PieceId id = 0; id < m_pieces.size(); ++id) {
            WorkPiece& piece = m_pieces[id];
            LaneQueue& lane = m_lanes[piece.lane];
            piece.previous = piece.isCall ? lastEndedIn(lane, piece.range.start) : lane[lane.size() - 1];
            if (!piece.isCall && piece.previous != noPiece) {
                piece.range.start = std::max(piece.range.start, m_pieces[piece.previous].range.end);
                piece.range.end = std::max(piece.range.end, piece.range.start);
            }
            if (piece.lane < m_streamLanes) {
                const LaneQueue& sibling = m_lanes[piece.lane ^ 1];
                if (const PieceId other = sibling[sibling.size() - 1];
                    piece.previous == noPiece || other > piece.previous)
                    addWait(other, id);
            }
            if (m_rank.typeOf(piece.slice).workClass == WorkClass::Computation)
                computed[piece.lane] += double(piece.range.length()) + 1;
            lane.add(id, turnOf(id).first);
        }
        for (LaneQueue& lane : m_lanes)
            lane.finish();
        if (const auto most = std::ranges::max_element(computed); most != computed.end() && *most > 0)
            m_mainLane = &m_lanes[std::size_t(most - computed.begin())];
        m_order.byEnd.resize(m_pieces.size());
        std::iota(m_order.byEnd.begin(), m_order.byEnd.end(), 0);
        const auto endOf = [&](PieceId piece) { return m_pieces[piece].range.end; };
        if (!std::ranges::is_sorted(m_order.byEnd, {}, endOf))
            std::ranges::stable_sort(m_order.byEnd, {}, endOf);
    }

    // Only if the recording bears it out.
    bool addWait(PieceId from, PieceId to, EdgeKind kind = EdgeKind::StreamWait)
    {
        const bool holds = from < to && to != noPiece && isOverBy(from, m_pieces[to].range.start);
        if (holds)
            m_order.waits.push_back({from, to, kind});
        return holds;
    }

    void nameSites()
    {
        const CodePlaces places(m_rank);
        std::vector<std::uint64_t> hashes(m_rank.types.size());
        const auto hashOf = [&](SliceId slice) {
            std::uint64_t& hash = hashes[m_rank.type[slice]];
            return hash = hash != 0 ? hash : stableHash(m_rank.strings[m_rank.typeOf(slice).frame]);
        };
        std::unordered_map<std::uint64_t, std::uint32_t> known;
        for (WorkPiece& piece : m_pieces) {
            if (!piece.isCall)
                continue;
            std::uint64_t hash = hashOf(piece.slice);
            SliceId above = piece.launch;
            for (int seen = 0; above != noSlice && seen < mostCallersSeen; ++seen, above = m_rank.parent[above])
                hash = places.isOperatorOrAnnotation(above) ? hash * 31 + hashOf(above) : hash;
            const auto [entry, isNew] = known.try_emplace(hash, std::uint32_t(m_order.sites.size()));
            if (isNew)
                m_order.sites.push_back(
                    {.hash = hash, .where = places.of(piece.launch != noSlice ? piece.launch : piece.slice)});
            piece.site = entry->second;
        }
    }

    void addRecordedWaits()
    {
        for (const Synchronisation& sync : m_rank.meaning.synchronisations) {
            const SliceId call = m_rank.launch[sync.marker];
            if (sync.kind != Synchronisation::Kind::StreamForEvent || sync.eventRecord == noSlice || call == noSlice)
                continue;
            PieceId from = noPiece;
            PieceId to = noPiece;
            for (const std::uint32_t half : {0U, 1U}) {
                const LaneQueue& source = m_lanes[2 * sync.eventStream + half];
                const LaneQueue& target = m_lanes[2 * m_rank.meaning.streams.of(sync.marker) + half];
                const PieceId last = source[source.countBefore({m_rank.start[sync.eventRecord], noPiece}) - 1];
                from = from == noPiece || (last != noPiece && last > from) ? last : from;
                to = std::min(to, target[target.countBefore({m_rank.start[call], noPiece})]);
            }
            addWait(from, to);
        }
    }

    // For each place in the main lane, the next whose piece is of another step, or was launched by another thread.
    std::vector<std::uint32_t> nextHandOvers() const
    {
        const LaneQueue& main = *m_mainLane;
        std::vector<std::uint32_t> next(main.size(), std::uint32_t(main.size()));
        for (std::size_t place = main.size(); place-- > 1;)
            next[place - 1] = ownerOf(main[place]) != ownerOf(main[place - 1]) ? std::uint32_t(place) : next[place];
        return next;
    }

    std::pair<StepId, TrackId> ownerOf(PieceId id) const
    {
        const WorkPiece& piece = m_pieces[id];
        return {m_rank.step[piece.slice], piece.launch != noSlice ? m_rank.trackOf(piece.launch) : 0};
    }

    // Few traces record the events by which a call follows the main stream, and the main stream follows the call.
    void addWaitsOfCalls()
    {
        if (m_mainLane == nullptr || m_order.sites.empty())
            return;
        const LaneQueue& main = *m_mainLane;
        const std::vector<std::uint32_t> handOvers = nextHandOvers();
        for (PieceId call = 0; call < m_pieces.size(); ++call) {
            const WorkPiece& piece = m_pieces[call];
            if (!piece.isCall || piece.lane >= m_streamLanes)
                continue;
            const std::size_t next = main.countBefore(turnOf(call));
            if (!addWait(main[next - 1], call) && piece.launch == noSlice && next > 1)
                addWait(main[next - 2], call);
            if (next == main.size())
                continue;
            if (m_rank.info.idling == Idling::WaitsBeforeCalls) {
                for (std::size_t place = next; place < next + mostLookedBack && !addWait(call, main[place]);)
                    ++place;
                continue;
            }
            if (!addWait(call, main[next], EdgeKind::IfBlocking))
                m_order.sites[piece.site].isOvertaken = true;
            std::size_t join = ownerOf(main[next]) != ownerOf(call) ? next : handOvers[next];
            for (int tries = 0; tries < 3 && join < main.size() && !addWait(call, main[join], EdgeKind::IfOverlapped);
                 ++tries)
                join = handOvers[join];
        }
    }

    // Work that starts late, and just as another lane's has ended, waited for that. So did launched work that spent
    // most of its delay behind another stream's: streams share the device's queues.
    void addWaitsOfLateStarts()
    {
        for (PieceId id = 0; id < m_pieces.size(); ++id) {
            const WorkPiece& piece = m_pieces[id];
            const Nanos ready = std::max(
                piece.launchedAt, piece.previous != noPiece ? m_pieces[piece.previous].range.end : neverLaunched);
            if (piece.lane >= m_streamLanes || piece.range.start - longestUsualDelay <= ready)
                continue;
            const Nanos longestGap =
                std::max(timeTolerance, piece.launch != noSlice ? (piece.range.start - ready) / 2 : 0);
            const std::size_t ended = m_order.countEndedBy(piece.range.start);
            for (std::size_t place = ended; place-- > 0 && ended - place <= mostLookedBack;) {
                const PieceId other = m_order.byEnd[place];
                const WorkPiece& source = m_pieces[other];
                if (source.range.end <= std::max(ready, piece.range.start - longestGap))
                    break;
                const bool isEarlier = piece.launch == noSlice || source.launchedAt <= piece.launchedAt;
                if (source.lane < m_streamLanes && isEarlier && addWait(other, id))
                    break;
            }
        }
    }

    // Where one thread does all the work, it also does whatever lies between: each run of work counts as its launch.
    void findRunsOnHost()
    {
        const auto threadOf = [&](const WorkPiece& piece) {
            const SliceId origin = m_rank.originOf(piece.slice);
            return origin != noSlice ? std::optional(m_rank.trackOf(origin)) : std::nullopt;
        };
        const auto isOnFirstThread = [&](const WorkPiece& piece) { return threadOf(piece) == threadOf(m_pieces[0]); };
        if (m_pieces.empty() || !threadOf(m_pieces[0]) || !std::ranges::all_of(m_pieces, isOnFirstThread))
            return;
        for (PieceId id = 0; id < m_pieces.size(); ++id) {
            WorkPiece& piece = m_pieces[id];
            std::vector<WorkRun>& runs = m_order.runsOnHost;
            if (runs.empty() || piece.range.start > runs.back().range.end + longestGapInATask) {
                runs.push_back({piece.range, id});
                piece.launch = m_rank.originOf(piece.slice);
                piece.launchedAt = piece.range.start;
            } else if (piece.range.end >= runs.back().range.end) {
                runs.back() = {{runs.back().range.start, piece.range.end}, id};
            }
        }
    }

    const Rank& m_rank;
    WorkOrder m_order;
    PlainColumn<WorkPiece>& m_pieces;
    std::uint32_t m_streamLanes; // those of the host's threads follow
    std::vector<LaneQueue> m_lanes;
    const LaneQueue* m_mainLane = nullptr;
};

} // namespace

std::size_t WorkOrder::countEndedBy(Nanos time) const
{
    const auto endOf = [&](PieceId piece) { return pieces[piece].range.end; };
    return std::size_t(std::ranges::upper_bound(byEnd, time, {}, endOf) - byEnd.begin());
}

WorkOrder workOrderOf(const Rank& rank)
{
    return WorkOrderer(rank).build();
}

} // namespace traceloom
