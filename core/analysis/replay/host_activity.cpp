#include "core/analysis/replay/host_activity.h"

#include "core/base/text.h"
#include "core/model/enclosing.h"
#include "core/structure/steps/waiting.h"

#include <utility>

namespace traceloom {
namespace {

constexpr Nanos shortestHiddenWait = 50'000;
constexpr Nanos shortestBacklog = 1'000'000;
constexpr std::size_t mostPiecesTried = 16;
constexpr std::size_t mostDrivingThreads = 64;

// Finds the work that API calls wait for. Few traces say, and many calls wait that are not known to.
class DeviceWaits {
public:
    DeviceWaits(const Rank& rank, const WorkOrder& order) : m_rank(rank), m_order(order)
    {
        for (PieceId id = 0; id < order.pieces.size(); ++id) {
            if (const WorkPiece& piece = order.pieces[id]; rank.role(piece.slice) == Role::Work)
                m_lastToEnd.emplace_back(piece.launchedAt, id);
        }
        if (!std::ranges::is_sorted(m_lastToEnd))
            std::ranges::sort(m_lastToEnd);
        m_lastComputation.resize(m_lastToEnd.size(), noPiece);
        for (std::size_t i = 0; i < m_lastToEnd.size(); ++i) {
            PieceId& piece = m_lastToEnd[i].second;
            const bool computes = rank.typeOf(order.pieces[piece].slice).workClass == WorkClass::Computation;
            m_lastComputation[i] = computes ? piece : i > 0 ? m_lastComputation[i - 1] : noPiece;
            if (i > 0 && endOf(m_lastToEnd[i - 1].second) > endOf(piece))
                piece = m_lastToEnd[i - 1].second;
        }
    }

    std::optional<HostWait> ofBlockingCall(SliceId call) const
    {
        const TimeRange range = m_rank.range(call);
        const auto [last, computation] = launchedBy(range.start);
        HostWait wait{range, last, noPiece, call};
        if (last == noPiece || endOf(last) > range.end + timeTolerance)
            wait.awaited = lastEndedIn({range.start, range.end + timeTolerance / 3}, range.start);
        if (computation != noPiece && computation != wait.awaited && endOf(computation) <= range.end)
            wait.alsoAwaited = computation;
        // After its copy, a call unpacks the data itself.
        if (wait.awaited != noPiece && m_order.pieces[wait.awaited].launch == call)
            wait.range.end = std::clamp(endOf(wait.awaited), range.start, range.end);
        else if (range.length() < shortestHiddenWait && (wait.awaited == noPiece || endOf(wait.awaited) < range.start))
            wait.range.start = range.end;
        return wait.range.length() > 0 || wait.awaited != noPiece ? std::optional(wait) : std::nullopt;
    }

    // Such as cudaFree, or a copy of pageable memory: the device runs dry before the call returns.
    std::optional<HostWait> untilDrained(SliceId call) const
    {
        const TimeRange range = m_rank.range(call);
        const PieceId last = launchedBy(range.start).first;
        if (last == noPiece || m_rank.typeOf(call).has(Trait::Launch) || !range.contains(endOf(last)))
            return std::nullopt;
        return HostWait{{range.start, endOf(last)}, last, noPiece, call};
    }

    // A launch returns only once some work has left a full queue.
    std::optional<HostWait> forRoom(SliceId call) const
    {
        const TimeRange range = m_rank.range(call);
        const PieceId last = launchedBy(range.start).first;
        if (last == noPiece || endOf(last) < range.end + shortestBacklog)
            return std::nullopt;
        const PieceId left =
            lastEndedIn({std::max(range.start, range.end - shortestHiddenWait), range.end}, range.start);
        return left != noPiece ? std::optional(HostWait{{range.start, endOf(left)}, left, noPiece, call})
                               : std::nullopt;
    }

private:
    Nanos endOf(PieceId piece) const { return m_order.pieces[piece].range.end; }

    // Of the work launched by then: that which ends last, and the last computation.
    std::pair<PieceId, PieceId> launchedBy(Nanos time) const
    {
        const auto count =
            std::size_t(std::ranges::upper_bound(m_lastToEnd, std::pair(time, noPiece)) - m_lastToEnd.begin());
        return count > 0 ? std::pair(m_lastToEnd[count - 1].second, m_lastComputation[count - 1])
                         : std::pair(noPiece, noPiece);
    }

    PieceId lastEndedIn(TimeRange range, Nanos launchedUpTo) const
    {
        const std::size_t ended = m_order.countEndedBy(range.end);
        for (std::size_t place = ended; place-- > 0 && ended - place <= mostPiecesTried;) {
            const PieceId piece = m_order.byEnd[place];
            if (endOf(piece) < range.start)
                break;
            if (m_order.pieces[piece].launchedAt <= launchedUpTo)
                return piece;
        }
        return noPiece;
    }

    const Rank& m_rank;
    const WorkOrder& m_order;
    std::vector<std::pair<Nanos, PieceId>> m_lastToEnd; // by launch
    std::vector<PieceId> m_lastComputation;
};

// Of the waits for room, one in each quarter of a granule is enough to hold the host back. It stands for those before.
class RoomWaits {
public:
    explicit RoomWaits(Nanos granule) : m_granule(granule) {}

    void add(const HostWait& wait, std::vector<HostWait>& kept, std::vector<TimeRange>& absorbed)
    {
        if (!m_pending.empty() && wait.range.start - m_pending.front().start > 2 * m_granule) {
            m_pending.clear();
            m_length = 0;
        }
        m_pending.push_back(wait.range);
        if ((m_length += wait.range.length()) < m_granule / 4)
            return;
        kept.push_back(wait);
        std::ranges::copy(std::exchange(m_pending, {}), std::back_inserter(absorbed));
        m_length = 0;
    }

private:
    Nanos m_granule;
    std::vector<TimeRange> m_pending;
    Nanos m_length = 0;
};

void addWaitsForDevice(const Rank& rank, const DeviceWaits& waits, HostActivity& host, std::vector<TimeRange>& absorbed)
{
    const std::vector<char> isCall = rank.typesWhere(
        [](const SliceType& type, auto) { return type.role == Role::ApiCall || type.has(Trait::Blocking); });
    for (const TrackId thread : host.threads) {
        RoomWaits room(granuleOf(rank));
        Nanos until = -maxTime;
        for (SliceId call = rank.tracks[thread].begin; call < rank.tracks[thread].end; ++call) {
            if (isCall[rank.type[call]] == 0 || rank.start[call] < until)
                continue;
            const bool blocks = rank.typeOf(call).has(Trait::Blocking);
            if (!blocks && rank.duration[call] < shortestHiddenWait)
                continue;
            std::optional<HostWait> wait = blocks ? waits.ofBlockingCall(call) : waits.untilDrained(call);
            if (wait)
                host.waits.push_back(*wait);
            else if (!blocks && (wait = waits.forRoom(call)))
                room.add(*wait, host.waits, absorbed);
            until = wait ? rank.end(call) : until;
        }
    }
}

// Each call that ends within a wait for other ranks ends a part of it.
void addWaitsForCalls(const Rank& rank, const WorkOrder& order, HostActivity& host)
{
    const Intervals waiting = hostWaitsOf(rank);
    for (const TimeRange range : waiting.ranges()) {
        Nanos from = range.start;
        for (std::size_t place = order.countEndedBy(range.start); place < order.byEnd.size(); ++place) {
            const WorkPiece& piece = order.pieces[order.byEnd[place]];
            if (piece.range.end > range.end)
                break;
            if (rank.role(piece.slice) != Role::Work)
                host.waits.push_back({{std::exchange(from, piece.range.end), piece.range.end}, order.byEnd[place]});
        }
    }
}

// Many waits leave no slice: for a future, for another thread, or for one of gloo's calls. All that shows is a host
// that does nothing for long, and goes on just as some work has ended.
class SilentWaits {
public:
    SilentWaits(const Rank& rank, const WorkOrder& order, HostActivity& host)
        : m_rank(rank), m_order(order), m_host(host)
    {
        std::vector<TimeRange> known;
        for (const HostWait& wait : host.waits)
            known.push_back({wait.range.start, wait.range.end + 1});
        m_known = Intervals(std::move(known));
    }

    // On a busy machine the host may be woken late, and the call's own thread may close its slice late.
    void addForCalls()
    {
        for (PieceId id = 0; id < m_order.pieces.size(); ++id) {
            const TimeRange call = m_order.pieces[id].range;
            const Nanos slack = std::max(call.length() / 5, std::min(call.length(), timeSlice));
            if (m_rank.role(m_order.pieces[id].slice) != Role::Work && !tryAt(id, call.end, slack, 1))
                tryAt(id, call.end - std::min(call.length() / 8, timeSlice), slack, 1);
        }
    }

    void addForDevice()
    {
        Nanos busyUntil = -maxTime;
        PieceId last = noPiece;
        for (PieceId id = 0; id < m_order.pieces.size(); ++id) {
            const WorkPiece& piece = m_order.pieces[id];
            if (m_rank.role(piece.slice) != Role::Work)
                continue;
            if (last != noPiece && piece.launchedAt > busyUntil &&
                m_order.pieces[last].launchedAt + shortestSilence < busyUntil)
                tryAt(last, busyUntil, 0);
            if (piece.range.end > busyUntil)
                std::tie(busyUntil, last) = std::pair(piece.range.end, id);
        }
    }

    // `wait` is of a thread that launches nothing, and tells the others when it is over.
    void addBehind(const HostWait& wait)
    {
        if (wait.awaited != noPiece && wait.range.length() >= shortestSilence)
            tryAt(wait.awaited, wait.range.end, longestWakeUp * 4);
    }

private:
    static constexpr Nanos shortestSilence = 300'000;
    static constexpr Nanos longestWakeUp = 50'000;
    static constexpr Nanos timeSlice = 6'000'000;

    // The stretch around that time in which no slice of the driving threads begins or ends; none if an operator
    // computes.
    std::optional<TimeRange> silenceAround(Nanos time) const
    {
        TimeRange silence = m_host.extent;
        for (const TrackId thread : m_host.threads) {
            const Track& track = m_rank.tracks[thread];
            const SliceId next = m_rank.firstFrom(track, time);
            silence.end = std::min(silence.end, next < track.end ? m_rank.start[next] : silence.end);
            SliceId slice = next > track.begin ? next - 1 : noSlice;
            for (; slice != noSlice && m_rank.end(slice) < time; slice = m_rank.parent[slice])
                silence.start = std::max(silence.start, m_rank.end(slice));
            if (slice == noSlice)
                continue;
            if (m_rank.role(slice) == Role::ApiCall ||
                (m_rank.work.empty() && m_rank.typeOf(slice).has(Trait::TensorOperator)))
                return std::nullopt;
            silence = silence.clipped(m_rank.range(slice));
        }
        return silence;
    }

    // The wait must be `timesTheWakeUp` as long as the silence after it.
    bool tryAt(PieceId piece, Nanos time, Nanos wakeUp, Nanos timesTheWakeUp = 10)
    {
        if (m_known.lengthWithin({time, time + 1}) > 0)
            return true;
        const std::optional<TimeRange> silence = silenceAround(time);
        if (!silence)
            return false;
        const WorkPiece& awaited = m_order.pieces[piece];
        const TimeRange waited{std::max(silence->start, awaited.launchedAt),
                               std::min(std::max(time, awaited.range.end), silence->end)};
        const bool holds =
            waited.length() >= shortestSilence &&
            silence->end - waited.end <= std::min(std::max(wakeUp, longestWakeUp), waited.length() / timesTheWakeUp);
        if (holds)
            m_host.waits.push_back({waited, piece});
        return holds;
    }

    const Rank& m_rank;
    const WorkOrder& m_order;
    HostActivity& m_host;
    Intervals m_known;
};

void addSilentWaits(const Rank& rank, const WorkOrder& order, const DeviceWaits& device, HostActivity& host)
{
    SilentWaits silent(rank, order, host);
    silent.addForCalls();
    silent.addForDevice();
    const std::vector<char> blocks = rank.typesWith(Trait::Blocking);
    for (TrackId track = 0; track < rank.tracks.size(); ++track) {
        const bool isOther = !rank.tracks[track].isOnDevice && std::ranges::count(host.threads, track) == 0;
        for (SliceId call = rank.tracks[track].begin; isOther && call < rank.tracks[track].end; ++call) {
            if (const std::optional<HostWait> wait =
                    blocks[rank.type[call]] != 0 ? device.ofBlockingCall(call) : std::nullopt)
                silent.addBehind(*wait);
        }
    }
}

// One thread may launch while another waits. Then the host as a whole waits only from that launch on.
void keepWaitsApart(HostActivity& host, const std::vector<Nanos>& busyTimes)
{
    std::ranges::stable_sort(host.waits, {}, [](const HostWait& wait) { return wait.range.end; });
    Nanos until = host.extent.start;
    for (HostWait& wait : host.waits) {
        const auto after = std::ranges::lower_bound(busyTimes, wait.range.end);
        wait.range.start = std::max({wait.range.start, until, after != busyTimes.begin() ? after[-1] : until});
        until = wait.range.end = std::max(wait.range.end, wait.range.start);
    }
}

Intervals operatorTimeOf(const Rank& rank, const HostActivity& host)
{
    std::vector<TimeRange> ranges;
    for (const TrackId thread : host.threads) {
        Nanos until = -maxTime;
        for (SliceId slice = rank.tracks[thread].begin; slice < rank.tracks[thread].end; ++slice) {
            if (rank.role(slice) == Role::Operator && rank.end(slice) > until &&
                !rank.typeOf(slice).has(Trait::PeerWait))
                until = ranges.emplace_back(rank.range(slice)).end;
        }
    }
    return Intervals(std::move(ranges)).without(host.waiting);
}

// How much each thread does to drive the rank, by the first of these that it has: launches, work, operators, anything.
std::vector<double> driveOfThreads(const Rank& rank)
{
    std::vector<double> drive(rank.tracks.size());
    for (const SliceId work : rank.work) {
        if (const SliceId cause = rank.launch[work] != noSlice ? rank.launch[work] : rank.originOf(work);
            cause != noSlice)
            ++drive[rank.trackOf(cause)];
    }
    if (!rank.work.empty())
        return drive;
    const bool hasOperators = std::ranges::count(rank.types, Role::Operator, &SliceType::role) > 0;
    const std::vector<char> counts = rank.typesWhere([&](const SliceType& type, auto) {
        return (hasOperators ? type.role == Role::Operator : isHostSlice(type.role)) &&
               !type.has(Trait::HostCollective);
    });
    MarkedAncestors counted(rank, counts);
    for (TrackId track = 0; track < drive.size(); ++track) {
        for (SliceId slice = rank.tracks[track].begin; slice < rank.tracks[track].end; ++slice)
            drive[track] += counted.isOutermost(slice) ? double(rank.duration[slice]) + 1 : 0;
    }
    return drive;
}

} // namespace

std::vector<TrackId> drivingThreadsOf(const Rank& rank)
{
    const std::vector<double> drive = driveOfThreads(rank);
    const auto most = std::ranges::max_element(drive);
    if (most == drive.end() || *most == 0)
        return {};
    std::vector<TrackId> threads{TrackId(most - drive.begin())};
    const std::vector<StepMark>& marks = rank.stepMarks.marks;
    if (!marks.empty() && marks.front().slice != noSlice && drive[rank.trackOf(marks.front().slice)] > 0)
        threads = {rank.trackOf(marks.front().slice)};
    // Without launches, nothing says that a second thread takes turns with the first.
    for (TrackId track = 0; track < drive.size() && rank.hasDeviceWork(); ++track) {
        if (track != threads.front() && drive[track] * 10 >= *most)
            threads.push_back(track);
    }
    if (threads.size() > mostDrivingThreads) {
        std::stable_sort(threads.begin() + 1, threads.end(), [&](TrackId a, TrackId b) { return drive[a] > drive[b]; });
        threads.resize(mostDrivingThreads);
    }
    return threads;
}

HostActivity hostActivityOf(const Rank& rank, const WorkOrder& order)
{
    HostActivity host{drivingThreadsOf(rank), rank.extent};
    if (hasWorkOnHost(rank) && order.runsOnHost.empty())
        host.threads.clear();
    if (host.threads.empty())
        return host;
    std::vector<Nanos> busyTimes;
    for (const WorkPiece& piece : order.pieces) {
        if (piece.launch == noSlice || (!host.launches.empty() && host.launches.back() == piece.launchedAt))
            continue;
        host.launches.push_back(piece.launchedAt);
        const auto holds = [&](TrackId thread) {
            return piece.launch >= rank.tracks[thread].begin && piece.launch < rank.tracks[thread].end;
        };
        if (std::ranges::any_of(host.threads, holds))
            busyTimes.push_back(piece.launchedAt);
    }
    for (const Step& step : rank.steps) {
        busyTimes.insert(busyTimes.end(), {step.marked.start, step.marked.end});
        host.extent = host.extent.united(step.marked);
    }
    std::ranges::sort(busyTimes);
    std::ranges::sort(host.launches);
    host.launches.erase(std::unique(host.launches.begin(), host.launches.end()), host.launches.end());

    std::vector<TimeRange> waiting;
    for (const WorkRun& run : order.runsOnHost)
        host.waits.push_back({run.range, run.last});
    if (order.runsOnHost.empty()) {
        const DeviceWaits device(rank, order);
        if (!rank.work.empty())
            addWaitsForDevice(rank, device, host, waiting);
        addWaitsForCalls(rank, order, host);
        addSilentWaits(rank, order, device, host);
        keepWaitsApart(host, busyTimes);
    }
    for (const HostWait& wait : host.waits)
        waiting.push_back(wait.range);
    host.waiting = Intervals(std::move(waiting));
    if (rank.work.empty())
        host.operators = operatorTimeOf(rank, host);
    return host;
}

std::vector<TimeRange> hostTimeIn(const Rank& rank, std::span<const TrackId> threads, std::string_view text,
                                  bool isWholeName)
{
    const std::vector<char> isWanted = rank.typesWhere([&](const SliceType& type, std::string_view name) {
        return isHostSlice(type.role) && (rank.strings[type.frame] == text || (!isWholeName && mentions(name, text)));
    });
    std::vector<TimeRange> ranges;
    for (const TrackId thread : std::ranges::count(isWanted, 1) > 0 ? threads : std::span<const TrackId>()) {
        for (SliceId slice = rank.tracks[thread].begin; slice < rank.tracks[thread].end; ++slice) {
            if (isWanted[rank.type[slice]] != 0)
                ranges.push_back(rank.range(slice));
        }
    }
    return Intervals(std::move(ranges)).ranges();
}

} // namespace traceloom
