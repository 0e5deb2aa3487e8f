#include "core/model/rank_links.h"

#include "core/support/text.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

namespace traceloom {
namespace {

struct StepStretch {
    Nanos from;
    StepIndex step;
};

// The markers as a function of time: where several cover an instant, the one that started last counts.
std::vector<StepStretch> stepStretches(Rank& rank)
{
    std::vector<SliceIndex> markers;
    std::map<std::int64_t, TimeRange> marked;
    for (SliceIndex slice = 0; slice < rank.size(); ++slice) {
        const SliceType& type = rank.typeOf(slice);
        if (!type.step)
            continue;
        markers.push_back(slice);
        TimeRange& range = marked.try_emplace(*type.step, TimeRange::nothing()).first->second;
        range = range.united(rank.range(slice));
    }
    for (const auto& [number, range] : marked)
        rank.steps.push_back({number, range, range});
    std::stable_sort(markers.begin(), markers.end(),
                     [&](SliceIndex a, SliceIndex b) { return rank.start[a] < rank.start[b]; });

    const auto stepOf = [&](SliceIndex marker) {
        const auto isBefore = [&](const Step& step) { return step.number < *rank.typeOf(marker).step; };
        return StepIndex(std::partition_point(rank.steps.begin(), rank.steps.end(), isBefore) - rank.steps.begin());
    };
    std::vector<StepStretch> stretches{{TimeRange::everything().start, noStep}};
    std::vector<SliceIndex> open;
    const auto closeUpTo = [&](Nanos time) {
        while (!open.empty() && rank.end(open.back()) <= time) {
            const Nanos end = rank.end(open.back());
            while (!open.empty() && rank.end(open.back()) <= end)
                open.pop_back();
            stretches.push_back({end, open.empty() ? noStep : stepOf(open.back())});
        }
    };
    for (const SliceIndex marker : markers) {
        closeUpTo(rank.start[marker]);
        open.push_back(marker);
        stretches.push_back({rank.start[marker], stepOf(marker)});
    }
    closeUpTo(TimeRange::everything().end);
    return stretches;
}

void assignDeviceSteps(Rank& rank, const Track& track)
{
    for (SliceIndex slice = track.begin; slice < track.end; ++slice) {
        if (rank.launch[slice] != noSlice)
            rank.step[slice] = rank.step[rank.launch[slice]];
    }
    // Annotations come in start order, so work that ends before one cannot overlap any later one.
    SliceIndex work = track.begin;
    for (SliceIndex slice = track.begin; slice < track.end; ++slice) {
        if (rank.role(slice) != Role::DeviceAnnotation)
            continue;
        while (work < track.end && (rank.role(work) != Role::Work || rank.end(work) <= rank.start[slice]))
            ++work;
        if (work < track.end && rank.start[work] < rank.end(slice))
            rank.step[slice] = rank.step[work];
    }
}

SliceIndex innermostAt(const Rank& rank, const Track& track, Nanos time)
{
    const SliceIndex after = rank.firstFrom(track, time + 1);
    SliceIndex slice = after == track.begin ? noSlice : after - 1;
    while (slice != noSlice && (rank.end(slice) < time || rank.role(slice) == Role::Instant))
        slice = rank.parent[slice];
    return slice;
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
    rank.parent.resize(rank.size());
    for (const Track& track : rank.tracks) {
        SliceIndex open = noSlice; // the chain of its parents is the stack
        for (SliceIndex slice = track.begin; slice < track.end; ++slice) {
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

void linkLaunches(Rank& rank, std::span<const Correlated> apiCalls, std::span<const Correlated> deviceSlices)
{
    rank.launch.assign(rank.size(), noSlice);
    if (deviceSlices.empty())
        return;
    // An open-addressed table of positions in `apiCalls`; a node per call would cost more than the parsing.
    const int bits = int(std::bit_width(apiCalls.size() * 2 + 1));
    std::vector<std::uint32_t> table(std::size_t(1) << bits, noSlice);
    const auto slotFor = [&](std::int64_t correlation) -> std::uint32_t& {
        std::size_t at = std::uint64_t(correlation) * 0x9E3779B97F4A7C15 >> (64 - bits);
        while (table[at] != noSlice && apiCalls[table[at]].correlation != correlation)
            at = (at + 1) & (table.size() - 1);
        return table[at];
    };
    for (std::uint32_t i = 0; i < apiCalls.size(); ++i) {
        std::uint32_t& slot = slotFor(apiCalls[i].correlation);
        slot = std::min(slot, i);
    }
    for (const Correlated& entry : deviceSlices) {
        if (const std::uint32_t call = slotFor(entry.correlation); call != noSlice)
            rank.launch[entry.slice] = apiCalls[call].slice;
    }
}

void linkFlows(Rank& rank, std::vector<FlowEnd> ends)
{
    std::sort(ends.begin(), ends.end(), [](const FlowEnd& a, const FlowEnd& b) {
        return std::tie(a.kind, a.id, a.time, b.isStart) < std::tie(b.kind, b.id, b.time, a.isStart);
    });
    for (std::size_t i = 1; i < ends.size(); ++i) {
        const FlowEnd& from = ends[i - 1];
        const FlowEnd& to = ends[i];
        if (!from.isStart || to.isStart || from.kind != to.kind || from.id != to.id)
            continue;
        const Flow flow{innermostAt(rank, rank.tracks[from.track], from.time),
                        innermostAt(rank, rank.tracks[to.track], to.time)};
        if (flow.from != noSlice && flow.to != noSlice && flow.from != flow.to)
            rank.flows.push_back(flow);
    }
}

void assignSteps(Rank& rank)
{
    rank.step.assign(rank.size(), noStep);
    const std::vector<StepStretch> stretches = stepStretches(rank);
    for (const Track& track : rank.tracks) {
        std::size_t at = 0;
        for (SliceIndex slice = track.begin; slice < track.end; ++slice) {
            while (at + 1 < stretches.size() && stretches[at + 1].from <= rank.start[slice])
                ++at;
            if (!isOnDevice(rank.role(slice)))
                rank.step[slice] = stretches[at].step;
        }
    }
    for (const Track& track : rank.tracks) {
        if (track.isOnDevice)
            assignDeviceSteps(rank, track);
    }
}

void orderByTime(Rank& rank)
{
    rank.blockEnd.assign((rank.size() + Rank::blockSize - 1) / Rank::blockSize, TimeRange::nothing().end);
    for (SliceIndex slice = 0; slice < rank.size(); ++slice) {
        const TimeRange range = rank.range(slice);
        const Role role = rank.role(slice);
        Nanos& blockEnd = rank.blockEnd[slice / Rank::blockSize];
        blockEnd = std::max(blockEnd, range.end);
        if (role != Role::Instant)
            rank.extent = rank.extent.united(range);
        else
            ++rank.instantCount;
        if (role != Role::Work)
            continue;
        rank.work.push_back(slice);
        if (const StepIndex step = rank.step[slice]; step != noStep)
            rank.steps[step].extent = rank.steps[step].extent.united(range);
    }
    std::stable_sort(rank.work.begin(), rank.work.end(),
                     [&](SliceIndex a, SliceIndex b) { return rank.start[a] < rank.start[b]; });
    rank.work.shrink_to_fit();
    for (Counter& counter : rank.counters)
        sortSamples(counter);
}

} // namespace traceloom
