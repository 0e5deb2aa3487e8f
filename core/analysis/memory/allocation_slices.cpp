#include "core/analysis/memory/allocation_slices.h"

#include "core/analysis/memory/gpu_memory.h"

#include <charconv>

namespace traceloom {
namespace {

// The outermost one that runs at that time. Of several threads', the one that began last.
SliceId operatorAt(const Rank& rank, Nanos time)
{
    SliceId found = noSlice;
    for (const Track& track : rank.tracks) {
        const SliceId after = track.isOnDevice ? track.begin : rank.firstFrom(track, time + 1);
        SliceId outermost = noSlice;
        for (SliceId at = after > track.begin ? after - 1 : noSlice; at != noSlice; at = rank.parent[at]) {
            if (rank.end(at) >= time && rank.typeOf(at).isOperator())
                outermost = at;
        }
        if (outermost != noSlice && (found == noSlice || rank.start[outermost] > rank.start[found]))
            found = outermost;
    }
    return found;
}

} // namespace

std::string addressText(std::uint64_t address)
{
    std::array<char, 16> digits{};
    return "0x" +
           std::string(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), address, 16).ptr);
}

bool isWantedAllocation(const RowFilter& filter, const ViewedMemory& viewed, const Allocation& allocation)
{
    const AllocationSite& site = viewed.history->sites[allocation.site];
    const auto wants = [&](std::string_view column, StringId text) {
        return filter.wants(column, text != 0 ? viewed.history->texts[text] : unknownCode);
    };
    if (const std::optional<std::string_view> address = filter.text("address"))
        return address == addressText(allocation.address);
    const bool asksForEarlier =
        std::ranges::any_of(filter.values(), [](const auto& entry) { return entry.second == beforeRecordingName; });
    if (viewed.device->precedesRecording(allocation))
        return asksForEarlier || !(filter.text("name") || filter.text("where") || filter.text("module"));
    return wants("name", site.name) && wants("where", site.where) && wants("module", site.module);
}

Matches slicesOfAllocations(const ScopedRank& scoped, const RowRequest& request)
{
    const JobRank* source = memoryRankOf(scoped.number(), request.job, request.parameters);
    const bool isOwn = source == request.job.findRank(scoped.number());
    if (!isOwn && (!source->hasDetail() || source->data->info.snapshot == SnapshotKind::Untimed))
        return {};
    const ScopedRank beside(*source, {}, scoped.stop());
    Matches found;
    for (const ViewedMemory& viewed :
         viewedMemoryOf(isOwn ? scoped : beside, memoryWindowOf(*source, scoped), request.job, request.parameters)) {
        for (const Allocation& allocation : viewed.device->allocations) {
            if (allocation.born == 0 || !allocation.isAliveAt(viewed.moment) ||
                !request.filter.wants("device", viewed.device->device) ||
                !isWantedAllocation(request.filter, viewed, allocation))
                continue;
            // A snapshot rounds its times down to microseconds.
            const Nanos time = scoped.place().toOwn(source->toJob(viewed.device->times[allocation.born] + 500));
            if (const SliceId slice = isOwn ? allocation.slice : operatorAt(scoped.rank(), time); slice != noSlice)
                found.slices.push_back(slice);
        }
    }
    std::ranges::sort(found.slices);
    found.slices.erase(std::unique(found.slices.begin(), found.slices.end()), found.slices.end());
    return found;
}

} // namespace traceloom
