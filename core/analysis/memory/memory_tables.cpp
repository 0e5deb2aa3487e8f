#include "core/analysis/memory/memory_tables.h"

#include "core/analysis/engine/declare.h"
#include "core/analysis/engine/spread.h"
#include "core/analysis/memory/allocation_slices.h"
#include "core/analysis/memory/gpu_memory.h"
#include "core/analysis/memory/memory_chart.h"
#include "core/base/format.h"

namespace traceloom {

Analysis memoryByCodeAnalysis();
Analysis memoryAllocationsAnalysis();

namespace {

const Column deviceColumn{"device", "GPU", Unit::Id};
const Column allocatorNameColumn{.name = "name", .title = "Name", .unit = Unit::Name, .whenEmpty = unknownCode};
const Column allocatorPlaceColumn{
    .name = "where", .title = "Where", .unit = Unit::Name, .shown = codeLabel, .whenEmpty = unknownCode};

std::optional<std::string> knownText(std::string_view text)
{
    return text.empty() ? std::nullopt : std::optional(std::string(text));
}

struct PeakRow {
    int rank = 0;
    int device = 0;
    std::int64_t start = 0, peak = 0, end = 0;
    std::optional<std::int64_t> reserved;
    std::optional<Nanos> peakAt;
    std::optional<std::int64_t> refused;
    std::optional<std::int64_t> mostReserved;
};

std::vector<PeakRow> peakRowsOf(const ScopedRank& source, const AnalysisContext& context)
{
    std::vector<PeakRow> rows;
    for (const GpuMemory& gpu : gpuMemoryOf(source, context)) {
        rows.push_back({source.number(), gpu.device, gpu.start, gpu.peak, gpu.end, gpu.reservedAtEnd});
        if (gpu.peakTime)
            rows.back().peakAt =
                source.place().toJob(std::clamp(*gpu.peakTime, -maxTime, maxTime)) - context.job.extent.start;
        if (gpu.refused)
            rows.back().refused = gpu.refused->request.bytes;
        rows.back().mostReserved = gpu.mostReserved;
    }
    return rows;
}

std::vector<Chart> peakCharts(const Rows<PeakRow>& rows, const AnalysisContext&)
{
    Bars chart{"Peak memory", Unit::Bytes, {{"Allocated", Swatch::Counter}, {"Reserved but unused", Swatch::Idle}}};
    // Of many ranks, each stands with its highest GPU.
    const bool namesGpus =
        rows.size() <= mostRanksAsBars && std::ranges::adjacent_find(rows, {}, &PeakRow::rank) != rows.end();
    for (const PeakRow& row : rows) {
        const GpuChoice gpu{row.rank, namesGpus ? std::optional(row.device) : std::nullopt};
        if (!chart.bars.empty() && chart.bars.back().filter == filterOfGpu(gpu)) {
            if (chart.bars.back().values.front() >= double(row.peak))
                continue;
            chart.bars.pop_back();
        }
        chart.bars.push_back(
            {gpuTitle(gpu),
             {double(row.peak), double(std::max<std::int64_t>(row.mostReserved.value_or(0) - row.peak, 0))},
             filterOfGpu(gpu),
             formatBytes(double(row.peak)) + (row.refused ? ", out of memory" : "")});
    }
    return {std::move(chart)};
}

struct CodeRow {
    int rank = 0;
    int device = 0;
    std::optional<std::string> name, where;
    std::optional<std::int64_t> allocations;
    std::int64_t bytes = 0;
};

void addCodeRows(const GpuChoice& gpu, const std::vector<Holder>& holders, std::vector<CodeRow>& rows)
{
    for (const Holder& holder : holders)
        rows.push_back({gpu.rank, gpu.device.value_or(0), knownText(holder.name), knownText(holder.where),
                        holder.allocations, holder.bytes});
}

std::vector<CodeRow> codeRowsOf(const ScopedRank& source, const AnalysisContext& context)
{
    std::vector<CodeRow> rows;
    if (source.summary() != nullptr && source.isWhole() && looksAtPeak({}, context.parameters)) {
        for (const GpuMemory& gpu : gpuMemoryPartial(source)) {
            if (isChosenGpu(context.parameters, gpu.device))
                addCodeRows({source.number(), gpu.device}, gpu.holders, rows);
        }
    } else if (mayHaveAllocations(source.place())) {
        for (const ViewedMemory& viewed : viewedMemoryOf(source, context))
            addCodeRows(viewed.gpu(), holdersAt(*viewed.history, *viewed.device, viewed.moment), rows);
    }
    return rows;
}

struct AllocationRow {
    int rank = 0;
    int device = 0;
    std::int64_t bytes = 0;
    std::optional<std::string> name, where, module;
    std::optional<Nanos> allocatedAt, freedAt;
    std::string address;
    std::optional<std::string> stack;
};

struct ListedAllocations {
    std::vector<AllocationRow> rows;
    std::int64_t leftOut = 0;
};

// One frame on each line, the innermost first.
std::string stackText(const MemoryHistory& history, StackId stack)
{
    const std::vector<StringId> frames = history.stacks[stack];
    std::string text;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
        text.append(text.empty() ? "" : "\n").append(history.texts[*frame]);
    return text;
}

void listAllocations(const ViewedMemory& viewed, const RowFilter& filter, const Parameters& parameters,
                     ListedAllocations& listed)
{
    const DeviceHistory& device = *viewed.device;
    std::vector<const Allocation*> alive;
    for (const Allocation& allocation : device.allocations) {
        if (allocation.isAliveAt(viewed.moment) && isWantedAllocation(filter, viewed, allocation))
            alive.push_back(&allocation);
    }
    const auto count = std::min<std::int64_t>(std::ssize(alive), parameters.count(memoryTop));
    std::ranges::partial_sort(alive, alive.begin() + count, {},
                              [](const Allocation* own) { return std::pair(-own->bytes, own); });
    listed.leftOut += std::ssize(alive) - count;
    const auto timeOf = [&](Moment moment) {
        return moment != 0 && moment != neverFreed && viewed.hasTimes()
                   ? std::optional(viewed.sinceJobStart(device.times[moment]))
                   : std::nullopt;
    };
    const StringPool& texts = viewed.history->texts;
    for (const Allocation* own : std::span(alive).first(std::size_t(count))) {
        const AllocationSite& site = viewed.history->sites[own->site];
        listed.rows.push_back({viewed.source->number, device.device, own->bytes,
                               knownText(own->born == 0 && site.name == 0 ? beforeRecordingName : texts[site.name]),
                               knownText(texts[site.where]), knownText(texts[site.module]), timeOf(own->born),
                               timeOf(own->freed), addressText(own->address),
                               knownText(stackText(*viewed.history, site.stack))});
    }
}

ListedAllocations allocationsOfRank(const ScopedRank& source, const AnalysisContext& context)
{
    ListedAllocations listed;
    if (mayHaveAllocations(source.place())) {
        for (const ViewedMemory& viewed : viewedMemoryOf(source, context))
            listAllocations(viewed, {}, context.parameters, listed);
    }
    return listed;
}

void noteSmallerAllocations(std::int64_t count, std::vector<Diagnostic>& notes)
{
    if (count > 0)
        notes.push_back({Severity::Info, "rows-left-out",
                         "Left out " + counted(count, "smaller allocation") + ". The setting memory_top lists more.",
                         count});
}

std::vector<AllocationRow> mergeAllocations(const Parts<ListedAllocations>& parts, AnalysisContext& context)
{
    std::vector<AllocationRow> rows;
    std::int64_t leftOut = 0;
    for (const OfRank<ListedAllocations>& own : parts) {
        std::ranges::move(own.part.rows, std::back_inserter(rows));
        leftOut += own.part.leftOut;
    }
    noteSmallerAllocations(leftOut, context.notes);
    return rows;
}

} // namespace

Table holdersTable(const ViewedMemory& viewed)
{
    static const Analysis analysis = memoryByCodeAnalysis();
    std::vector<CodeRow> rows;
    addCodeRows(viewed.gpu(), holdersAt(*viewed.history, *viewed.device, viewed.moment), rows);
    Table table = tableOf(analysis.name, analysis.columns, ErasedList(std::move(rows)));
    labelNames(table);
    return table;
}

Table allocationsTable(const ViewedMemory& viewed, const RowFilter& filter, const Parameters& parameters)
{
    static const Analysis analysis = memoryAllocationsAnalysis();
    ListedAllocations listed;
    listAllocations(viewed, filter, parameters, listed);
    Table table = tableOf(analysis.name, analysis.columns, ErasedList(std::move(listed.rows)));
    noteSmallerAllocations(listed.leftOut, table.notes);
    labelNames(table);
    return table;
}

Analysis memoryPeakAnalysis()
{
    using R = PeakRow;
    return AnalysisOf<R>{.about = {"memory_peak", "Peak memory",
                                   "Each GPU's allocated memory at the start, at its peak and at the end.",
                                   noAllocations},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::device, deviceColumn},
                                     {&R::start, "start_bytes", "At the start", Unit::Bytes},
                                     {&R::peak, "peak_bytes", "Peak", Unit::Bytes},
                                     {&R::end, "final_bytes", "At the end", Unit::Bytes},
                                     {&R::reserved, "reserved_bytes", "Reserved at the end", Unit::Bytes},
                                     {&R::peakAt, "peak_at_us", "Peak at", Unit::Time},
                                     {&R::refused, "refused_bytes", "Refused", Unit::Bytes}},
                         .parameters = {&memoryFrom},
                         .rows = ofEachRank(peakRowsOf),
                         .stored = {gpuMemoryPartial},
                         .ranksOf = [](const AnalysisContext& context) { return memoryRanksIn(context, false); },
                         .page = {Topic::Allocations, "Ranks", "The highest peak decides the batch size that fits."},
                         .keys = {&R::rank, &R::device},
                         .charts = peakCharts,
                         .slicesOf = slicesOfAllocations};
}

Analysis memoryByCodeAnalysis()
{
    using R = CodeRow;
    return AnalysisOf<R>{
        .about = {"memory_by_code", "Memory by code",
                  "Live memory at the peak or at the end of a time range, by the line of code that allocated it.",
                  noAllocationSites},
        .columns = {{&R::rank, rankColumn},
                    {&R::device, deviceColumn},
                    {&R::name, allocatorNameColumn},
                    {&R::where, allocatorPlaceColumn},
                    {&R::allocations, "allocations", "Allocations", Unit::Count},
                    {&R::bytes, "live_bytes", "Live", Unit::Bytes}},
        .parameters = {&memoryGpu, &memoryAt, &memoryFrom},
        .rows = ofEachRank(codeRowsOf),
        .stored = {gpuMemoryPartial},
        .ranksOf = chosenMemoryRanks,
        .page = {Topic::Allocations, "By code", "The rows of a GPU add up to its total allocated memory."},
        .keys = {&R::rank, &R::device, &R::name, &R::where},
        .slicesOf = slicesOfAllocations};
}

Analysis memoryAllocationsAnalysis()
{
    using R = AllocationRow;
    Analysis analysis = AnalysisOf<R>{
        .about = {"memory_allocations", "Allocations",
                  "The largest live allocations at the peak or at the end of a time range, with their stacks.",
                  noAllocationSites},
        .columns = {{&R::rank, rankColumn},
                    {&R::device, deviceColumn},
                    {&R::bytes, "bytes", "Size", Unit::Bytes},
                    {&R::name, allocatorNameColumn},
                    {&R::where, allocatorPlaceColumn},
                    {&R::module, "module", "Module", Unit::Name, codeLabel},
                    {&R::allocatedAt, "allocated_at_us", "Allocated", Unit::Time},
                    {&R::freedAt, "freed_at_us", "Freed", Unit::Time},
                    {&R::address, "address", "Address", Unit::Text},
                    {&R::stack, Column{"stack", "Stack", Unit::Name, nullptr, true}}},
        .parameters = {&memoryGpu, &memoryAt, &memoryFrom, &memoryTop},
        .rows = merged(allocationsOfRank, mergeAllocations),
        .ranksOf = chosenMemoryRanks,
        .page = {Topic::Allocations, "Allocations",
                 "A time is blank if the allocation or the free happened outside the recording."},
        .keys = {&R::rank, &R::device, &R::address},
        .slicesOf = slicesOfAllocations};
    analysis.suitsReport = [](const Job&) { return false; };
    return analysis;
}

} // namespace traceloom
