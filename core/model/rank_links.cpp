#include "core/model/rank_links.h"

#include "core/base/sorted_runs.h"
#include "core/base/text.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

namespace traceloom {
namespace {

struct StepStretch {
    Nanos from;
    StepId step;
};

// The markers as a function of time: where several cover an instant, the one that started last counts.
std::vector<StepStretch> stepStretches(Rank& rank, std::vector<Step> markers)
{
    for (SliceId slice = 0; slice < rank.size(); ++slice) {
        if (const SliceType& type = rank.typeOf(slice); type.step)
            markers.push_back({*type.step, rank.range(slice)});
    }
    std::map<std::int64_t, TimeRange> marked;
    for (const Step& marker : markers) {
        TimeRange& range = marked.try_emplace(marker.number, TimeRange::nothing()).first->second;
        range = range.united(marker.marked);
    }
    for (const auto& [number, range] : marked)
        rank.steps.push_back({number, range, range});
    std::ranges::stable_sort(markers, {}, [](const Step& marker) { return marker.marked.start; });

    const auto stepOf = [&](const Step& marker) {
        return StepId(std::ranges::lower_bound(rank.steps, marker.number, {}, &Step::number) - rank.steps.begin());
    };
    std::vector<StepStretch> stretches{{TimeRange::everything().start, noStep}};
    std::vector<Step> open;
    const auto closeUpTo = [&](Nanos time) {
        while (!open.empty() && open.back().marked.end <= time) {
            const Nanos end = open.back().marked.end;
            while (!open.empty() && open.back().marked.end <= end)
                open.pop_back();
            stretches.push_back({end, open.empty() ? noStep : stepOf(open.back())});
        }
    };
    for (const Step& marker : markers) {
        closeUpTo(marker.marked.start);
        open.push_back(marker);
        stretches.push_back({marker.marked.start, stepOf(marker)});
    }
    closeUpTo(TimeRange::everything().end);
    return stretches;
}

void assignDeviceSteps(Rank& rank, const Track& track)
{
    for (SliceId slice = track.begin; slice < track.end; ++slice) {
        if (rank.launch[slice] != noSlice)
            rank.step[slice] = rank.step[rank.launch[slice]];
    }
    // Annotations come in start order, so work that ends before one cannot overlap any later one.
    SliceId work = track.begin;
    for (SliceId slice = track.begin; slice < track.end; ++slice) {
        if (rank.role(slice) != Role::DeviceAnnotation)
            continue;
        while (work < track.end && (rank.role(work) != Role::Work || rank.end(work) <= rank.start[slice]))
            ++work;
        if (work < track.end && rank.start[work] < rank.end(slice))
            rank.step[slice] = rank.step[work];
    }
}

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
    if (rank.role(from) == Role::ApiCall && rank.role(to) == Role::Work && rank.launch[to] == noSlice &&
        rank.info.isClassedOnImport)
        rank.launch[to] = from;
    else if (from != to)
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

void assignSteps(Rank& rank, std::vector<Step> marks)
{
    rank.step = filledColumn(rank.size(), noStep);
    const std::vector<StepStretch> stretches = stepStretches(rank, std::move(marks));
    for (const Track& track : rank.tracks) {
        std::size_t at = 0;
        for (SliceId slice = track.begin; slice < track.end; ++slice) {
            while (at + 1 < stretches.size() && stretches[at + 1].from <= rank.start[slice])
                ++at;
            if (!isOnDevice(rank.role(slice)) || rank.info.isClassedOnImport)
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
    for (SliceId slice = 0; slice < rank.size(); ++slice) {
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
        if (const StepId step = rank.step[slice]; step != noStep)
            rank.steps[step].extent = rank.steps[step].extent.united(range);
    }
    mergeSortedRuns(rank.work.begin(), rank.work.end(),
                    [&](SliceId a, SliceId b) { return rank.start[a] < rank.start[b]; });
    rank.work.shrink_to_fit();
    const bool hasSlices = rank.extent.isValid();
    for (Counter& counter : rank.counters) {
        sortSamples(counter);
        if (!hasSlices && rank.info.isClassedOnImport)
            rank.extent = rank.extent.united({counter.times.front(), counter.times.back() + 1});
    }
}

} // namespace traceloom
