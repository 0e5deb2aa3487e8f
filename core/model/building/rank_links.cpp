#include "core/model/building/rank_links.h"

#include "core/base/sorted_runs.h"
#include "core/base/text.h"

#include <algorithm>
#include <bit>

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
    for (std::size_t i = 0; i < samples.size(); ++i)
        std::tie(counter.times[i], counter.values[i]) = samples[i];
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
    rank.parent = filledColumn<SliceId>(rank.size());
    rank.overlaps.clear();
    for (const Track& track : rank.tracks) {
        SliceId open = noSlice; // the chain of its parents is the stack
        for (SliceId slice = track.begin; slice < track.end; ++slice) {
            const Nanos end = rank.end(slice);
            Nanos siblingEnd = rank.start[slice];
            for (; open != noSlice && rank.end(open) < end; open = rank.parent[open])
                siblingEnd = rank.end(open);
            if (siblingEnd > rank.start[slice] && open != noSlice)
                rank.overlaps.push_back({slice, siblingEnd});
            rank.parent[slice] = open;
            if (rank.role(slice) != Role::Instant)
                open = slice;
        }
    }
}

std::vector<Flow> matchLaunches(std::span<const Correlated> apiCalls, std::span<const Correlated> deviceSlices)
{
    std::vector<Flow> launches;
    if (deviceSlices.empty())
        return launches;
    reserveColumn(launches, deviceSlices.size());
    // An open-addressed table of positions in `apiCalls`; a node per call would cost more than the parsing.
    const int bits = int(std::bit_width(apiCalls.size() * 2 + 1));
    std::vector<std::uint32_t> table = filledColumn(std::size_t(1) << bits, noSlice);
    // Correlations count up, so neighbours are kept within a cache line.
    const auto homeOf = [&](std::int64_t correlation) {
        const auto key = std::uint64_t(correlation);
        return std::size_t((key / 8 * 0x9E3779B97F4A7C15 >> (64 - bits)) + key % 8) & (table.size() - 1);
    };
    const auto slotFor = [&](std::span<const Correlated> entries, std::size_t position) -> std::uint32_t& {
        prefetch(&table[homeOf(entries[std::min(position + 24, entries.size() - 1)].correlation)]);
        const std::int64_t correlation = entries[position].correlation;
        std::size_t at = homeOf(correlation);
        while (table[at] != noSlice && apiCalls[table[at]].correlation != correlation)
            at = (at + 1) & (table.size() - 1);
        return table[at];
    };
    for (std::uint32_t i = 0; i < apiCalls.size(); ++i) {
        std::uint32_t& slot = slotFor(apiCalls, i);
        slot = std::min(slot, i);
    }
    for (std::size_t i = 0; i < deviceSlices.size(); ++i) {
        if (const std::uint32_t call = slotFor(deviceSlices, i); call != noSlice)
            launches.push_back({apiCalls[call].slice, deviceSlices[i].slice});
    }
    return launches;
}

void linkFlows(Rank& rank, std::vector<FlowEnd> ends)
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
            rank.launch[flow.to] = flow.from;
        return isLaunch;
    });
}

void orderByTime(Rank& rank)
{
    rank.work.clear();
    rank.extent = TimeRange::nothing();
    rank.instantCount = 0;
    rank.blockEnd.assign((rank.size() + Rank::blockSize - 1) / Rank::blockSize, TimeRange::nothing().end);
    for (SliceId slice = 0; slice < rank.size(); ++slice) {
        const TimeRange range = rank.range(slice);
        const Role role = rank.role(slice);
        Nanos& blockEnd = rank.blockEnd[slice / Rank::blockSize];
        blockEnd = std::max(blockEnd, range.end);
        if (role != Role::Instant)
            rank.extent = rank.extent.united(range);
        else
            ++rank.instantCount;
        if (role == Role::Work)
            rank.work.push_back(slice);
    }
    mergeSortedRuns(rank.work.begin(), rank.work.end(),
                    [&](SliceId a, SliceId b) { return rank.start[a] < rank.start[b]; });
    rank.work.shrink_to_fit();
    const bool hasSlices = rank.extent.isValid();
    for (Counter& counter : rank.counters) {
        sortSamples(counter);
        if (!hasSlices)
            rank.extent = rank.extent.united({counter.times.front(), counter.times.back() + 1});
    }
}

} // namespace traceloom
