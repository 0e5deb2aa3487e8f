#include "core/analysis/memory/gpu_memory.h"

#include "core/analysis/memory/memory_evidence.h"
#include "core/analysis/memory/traced_history.h"

namespace traceloom {
namespace {

GpuMemory memoryOfDevice(const ScopedRank& source, const MemoryHistory& history, const DeviceHistory& device,
                         const MemoryWindow& window)
{
    const std::vector<std::pair<Moment, Moment>> moments = window.momentsOf(device);
    const Stretch stretch{history, device, moments.front().first, moments.back().second};
    const Moment peak = peakAmong(device, moments);
    GpuMemory memory{.device = device.device,
                     .start = device.allocated[stretch.first],
                     .peak = device.allocated[peak],
                     .end = device.allocated[stretch.last],
                     .holders = holdersAt(history, device, peak),
                     .hasExpandableSegments = device.hasExpandableSegments,
                     .refused = lastRefusalIn(history, device, moments),
                     .growth = growthIn(stretch, source.rank().steps),
                     .needlessGrowth = needlessGrowthIn(stretch),
                     .trapped = trappedAtEndOf(stretch)};
    if (source.rank().info.snapshot != SnapshotKind::Untimed)
        memory.peakTime = window.timeOf(device, peak);
    if (!device.reserved.empty()) {
        memory.reservedAtEnd = device.reserved[stretch.last];
        memory.mostReserved =
            std::ranges::max(std::span(device.reserved).first(stretch.last + 1).subspan(stretch.first));
    }
    return memory;
}

std::vector<GpuMemory> memoryWithin(const ScopedRank& source, const MemoryWindow& window)
{
    std::vector<GpuMemory> gpus;
    if (window.times && window.times->empty())
        return gpus;
    const std::shared_ptr<const MemoryHistory> history = memoryHistoryOf(source);
    for (const DeviceHistory& device : history->devices) {
        throwIfStopped(source.stop());
        gpus.push_back(memoryOfDevice(source, *history, device, window));
    }
    return gpus;
}

// Sums and differences of these must not overflow.
bool isSoundMemory(const std::vector<GpuMemory>& gpus)
{
    const auto fits = [](std::int64_t bytes) {
        return bytes >= -2 * mostBytesEverAllocated && bytes <= 2 * mostBytesEverAllocated;
    };
    return std::ranges::all_of(gpus, [&](const GpuMemory& gpu) {
        const RefusedRequest refused = gpu.refused.value_or(RefusedRequest());
        double held = 0;
        for (const Holder& holder : gpu.holders)
            held += std::abs(double(holder.bytes));
        return held <= 3 * double(mostBytesEverAllocated) &&
               std::ranges::all_of(
                   std::array{gpu.peak, gpu.mostReserved.value_or(0), refused.allocated, refused.reserved.value_or(0)},
                   fits);
    });
}

} // namespace

const Partial<std::vector<GpuMemory>> gpuMemoryPartial{
    .key = "gpu_memory",
    .ofSlices = [](const ScopedRank& whole) { return memoryWithin(whole, {}); },
    .isSound = isSoundMemory};

std::vector<Holder> holdersAt(const MemoryHistory& history, const DeviceHistory& device, Moment moment)
{
    if (!device.tellsAllocations)
        return {};
    std::vector<std::pair<std::int64_t, std::int64_t>> bySite(history.sites.size());
    std::int64_t before = device.allocated[moment];
    for (const Allocation& allocation : device.allocations) {
        if (allocation.isAliveAt(moment) && !device.precedesRecording(allocation)) {
            ++bySite[allocation.site].first;
            bySite[allocation.site].second += allocation.bytes;
            before -= allocation.bytes;
        }
    }
    std::map<std::pair<std::string_view, std::string_view>, std::pair<std::int64_t, std::int64_t>> byCode;
    for (SiteId site = 0; site < bySite.size(); ++site) {
        if (bySite[site].first == 0)
            continue;
        auto& [count, bytes] =
            byCode[{history.texts[history.sites[site].where], history.texts[history.sites[site].name]}];
        count += bySite[site].first;
        bytes += bySite[site].second;
    }
    std::vector<Holder> holders;
    if (before != 0)
        holders.push_back({std::string(beforeRecordingName), {}, std::nullopt, before});
    for (const auto& [code, sums] : byCode)
        holders.push_back({std::string(code.second), std::string(code.first), sums.first, sums.second});
    std::ranges::stable_sort(holders, std::greater(), &Holder::bytes);
    return holders;
}

bool mayHaveAllocations(const JobRank& source)
{
    const auto stored = takeStored<std::vector<GpuMemory>>(storedPartial(ScopedRank(source, {}), gpuMemoryPartial.key));
    return !stored || !stored->empty();
}

std::vector<GpuMemory> gpuMemoryOf(const ScopedRank& source, const AnalysisContext& context)
{
    if (source.isWhole())
        return gpuMemoryPartial(source);
    return mayHaveAllocations(source.place())
               ? memoryWithin(source, memoryWindowOf(source.place(), context.job, context.scope))
               : std::vector<GpuMemory>();
}

std::vector<RankedGpu> gpusIn(const AnalysisContext& context)
{
    const auto gpusOfRank = [&](const ScopedRank& source) {
        std::vector<RankedGpu> own;
        for (const GpuMemory& memory : gpuMemoryOf(source, context))
            own.push_back({{source.number(), memory.device}, memory.peak});
        return own;
    };
    std::vector<RankedGpu> gpus;
    for (const std::vector<RankedGpu>& own :
         mapRanks(memoryRanksIn(context, true), context.scope, context.execution, gpusOfRank))
        gpus.insert(gpus.end(), own.begin(), own.end());
    return gpus;
}

std::optional<GpuChoice> shownGpuAmong(std::span<const RankedGpu> gpus, const Parameters& parameters)
{
    const GpuChoice chosen = parseGpu(parameters.text(memoryGpu)).value_or(GpuChoice{-1});
    const auto best = std::ranges::max_element(gpus, {}, [&](const RankedGpu& own) {
        const bool isChosen = own.gpu.rank == chosen.rank && (!chosen.device || own.gpu.device == chosen.device);
        return std::tuple(isChosen, own.gpu.rank < comparedRankBase, own.peak);
    });
    return best != gpus.end() ? std::optional(best->gpu) : std::nullopt;
}

std::optional<ViewedMemory> shownMemoryIn(const AnalysisContext& context)
{
    std::optional<GpuChoice> gpu = parseGpu(context.parameters.text(memoryGpu));
    if (!gpu || !gpu->device)
        gpu = shownGpuAmong(gpusIn(context), context.parameters);
    const JobRank* source = gpu ? memoryRankOf(gpu->rank, context.job, context.parameters) : nullptr;
    std::vector<ViewedMemory> viewed;
    if (source != nullptr && context.scope.hasRank(source->number))
        tryOnRank(*source, context.scope, context.execution,
                  [&](const ScopedRank& scoped) { viewed = viewedMemoryOf(scoped, context); });
    const auto shown = std::ranges::find(viewed, gpu, &ViewedMemory::gpu);
    return shown != viewed.end() ? std::optional(std::move(*shown)) : std::nullopt;
}

} // namespace traceloom
