#include "core/model/building/rank_links.h"

#include "core/base/sorted_runs.h"
#include "core/base/text.h"

#include <algorithm>

namespace traceloom {
namespace {

SliceId innermostAt(const Rank& rank, const Track& track, Nanos time)
{
    const SliceId after = rank.firstFrom(track, time + 1);
    SliceId slice = after == track.begin ? noSlice : after - 1;
    while (slice != noSlice && (rank.end(slice) < time || rank.role(slice) == Role::Instant))
        slice = rank.parent[slice];
    return slice;
}

SliceId sliceOfFlowEnd(const Rank& rank, const FlowEnd& end)
{
    if (end.slice != noSlice || end.track >= rank.tracks.size())
        return end.slice;
    const Track& track = rank.tracks[end.track];
    if (end.phase != FlowPhase::FinishAtNext)
        return innermostAt(rank, track, end.time);
    const SliceId next = rank.firstFrom(track, end.time);
    return next < track.end ? next : noSlice;
}

void addFlow(Rank& rank, SliceId from, SliceId to)
{
    if (from != to)
        rank.flows.push_back({from, to});
}

void sortSamples(Counter& counter)
{
    if (std::is_sorted(counter.times.begin(), counter.times.end()))
        return;
    std::vector<std::pair<Nanos, double>> samples;
    for (std::size_t i = 0; i < counter.times.size(); ++i)
        samples.emplace_back(counter.times[i], counter.values[i]);
    std::stable_sort(samples.begin(), samples.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    counter.times = {};
    counter.values = {};
    for (const auto& [time, value] : samples) {
        counter.times.push_back(time);
        counter.values.push_back(value);
    }
}

// The first call with that correlation or a later one. Correlations count up, so the search begins at the last answer.
std::size_t firstCallFrom(std::span<const Correlated> calls, std::int64_t correlation, std::size_t near)
{
    std::size_t low = near;
    std::size_t high = near;
    for (std::size_t reach = 2; low > 0 && calls[low - 1].correlation >= correlation; reach *= 8)
        low -= std::min(low, reach);
    for (std::size_t reach = 2; high < calls.size() && calls[high].correlation < correlation; reach *= 8)
        high = std::min(high + reach, calls.size());
    const std::span<const Correlated> between = calls.subspan(low, high - low);
    return low +
           std::size_t(std::ranges::lower_bound(between, correlation, {}, &Correlated::correlation) - between.begin());
}

} // namespace

bool trackPrecedes(const Track& a, const Track& b)
{
    if (a.isOnDevice != b.isOnDevice)
        return a.isOnDevice;
    if (a.order != b.order)
        return a.order < b.order;
    // Negative ids hold no work, only waits on a whole device, and so follow the real streams.
    const auto placeOf = [](const std::string& id) { return id.empty() || id.front() == '-' ? 1 : 0; };
    const auto idLess = [&](const std::string& x, const std::string& y) {
        return placeOf(x) != placeOf(y) ? placeOf(x) < placeOf(y) : naturalLess(x, y);
    };
    if (idLess(a.process, b.process) || idLess(b.process, a.process))
        return idLess(a.process, b.process);
    return idLess(a.thread, b.thread);
}

void nestSlices(Rank& rank)
{
    struct Open {
        SliceId slice;
        Nanos end;
    };
    rank.parent = {};
    rank.overlaps.clear();
    std::vector<Open> open;
    const auto nest = [&](SliceId slice, Nanos start, Nanos duration, TypeId type) {
        const Nanos end = start + duration;
        Nanos siblingEnd = start;
        for (; !open.empty() && open.back().end < end; open.pop_back())
            siblingEnd = open.back().end;
        if (siblingEnd > start && !open.empty())
            rank.overlaps.push_back({slice, siblingEnd});
        rank.parent.push_back(open.empty() ? noSlice : open.back().slice);
        if (rank.types[type].role != Role::Instant)
            open.push_back({slice, end});
    };
    for (const Track& track : rank.tracks) {
        open.clear();
        scanColumns(track.begin, track.end, nest, rank.start, rank.duration, rank.type);
    }
}

PackedColumn<Flow> matchLaunches(std::span<Correlated> apiCalls, const PackedColumn<Correlated>& deviceSlices)
{
    PackedColumn<Flow> launches;
    if (deviceSlices.empty())
        return launches;
    mergeSortedRuns(apiCalls.begin(), apiCalls.end(),
                    [](const Correlated& a, const Correlated& b) { return a.correlation < b.correlation; });
    std::size_t call = 0;
    for (const auto [correlation, slice] : deviceSlices) {
        call = firstCallFrom(apiCalls, correlation, call);
        if (call < apiCalls.size() && apiCalls[call].correlation == correlation)
            launches.push_back({apiCalls[call].slice, slice});
    }
    return launches;
}

void linkFlows(Rank& rank, PlainColumn<FlowEnd> ends)
{
    std::ranges::stable_sort(ends, {}, [](const FlowEnd& end) {
        return std::tuple(end.kind, end.id, end.time, end.phase != FlowPhase::Start);
    });
    SliceId last = noSlice;
    for (std::size_t i = 0; i < ends.size(); ++i) {
        const FlowEnd& end = ends[i];
        if (end.phase == FlowPhase::Start || (i > 0 && (ends[i - 1].kind != end.kind || ends[i - 1].id != end.id)))
            last = noSlice;
        const SliceId slice = sliceOfFlowEnd(rank, end);
        if (slice == noSlice || (last == noSlice && end.phase > FlowPhase::Link)) {
            ++rank.looseFlowEnds;
            continue;
        }
        const bool hasNoDirection = end.phase == FlowPhase::Link || end.phase == FlowPhase::Close;
        if (last != noSlice && hasNoDirection && rank.start[slice] < rank.start[last])
            addFlow(rank, slice, last);
        else if (last != noSlice)
            addFlow(rank, last, slice);
        last = end.phase <= FlowPhase::Step ? slice : end.phase == FlowPhase::Close ? noSlice : last;
    }
}

void takeLaunchesFromFlows(Rank& rank)
{
    std::erase_if(rank.flows, [&](const Flow& flow) {
        const bool isLaunch = rank.role(flow.from) == Role::ApiCall && rank.role(flow.to) == Role::Work &&
                              rank.launch[flow.to] == noSlice;
        if (isLaunch)
            rank.launch.set(flow.to, flow.from);
        return isLaunch;
    });
}

void orderByTime(Rank& rank)
{
    struct TimedWork {
        Nanos start;
        SliceId slice;
    };
    PlainColumn<TimedWork> work;
    const auto hosts = std::ranges::find(rank.tracks, false, &Track::isOnDevice);
    work.reserve(hosts != rank.tracks.end() ? hosts->begin : rank.size());
    TimeRange extent = TimeRange::nothing();
    rank.instantCount = 0;
    rank.blockEnd.clear();
    for (SliceId first = 0; first < rank.size(); first += Rank::blockSize) {
        Nanos blockEnd = TimeRange::nothing().end;
        const auto note = [&](SliceId slice, Nanos start, Nanos duration, TypeId type) {
            const Role role = rank.types[type].role;
            blockEnd = std::max(blockEnd, start + duration);
            if (role != Role::Instant)
                extent = extent.united({start, start + duration});
            else
                ++rank.instantCount;
            if (role == Role::Work)
                work.push_back({start, slice});
        };
        scanColumns(first, std::min(first + Rank::blockSize, rank.size()), note, rank.start, rank.duration, rank.type);
        rank.blockEnd.push_back(blockEnd);
    }
    rank.extent = extent;
    mergeSortedRuns(work.begin(), work.end(), [](const TimedWork& a, const TimedWork& b) { return a.start < b.start; });
    rank.work = {};
    for (const TimedWork& own : work)
        rank.work.push_back(own.slice);
    const bool hasSlices = rank.extent.isValid();
    for (Counter& counter : rank.counters) {
        sortSamples(counter);
        if (!hasSlices)
            rank.extent = rank.extent.united({counter.times.front(), counter.times.back() + 1});
    }
}

} // namespace traceloom
