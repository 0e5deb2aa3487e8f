#include "core/analysis/engine/declare.h"
#include "core/analysis/memory/allocation_slices.h"
#include "core/analysis/memory/gpu_memory.h"
#include "core/analysis/memory/memory_chart.h"
#include "core/base/format.h"
#include "core/model/names/labels.h"

namespace traceloom {
namespace {

struct MemoryDiffRow {
    std::string where;
    std::int64_t control = 0, test = 0, change = 0;
};

// Two runs may lie in other folders, and their code may have moved by some lines.
std::string placeInBothRuns(const Holder& holder)
{
    return !holder.where.empty()  ? stableName(codeLabel(holder.where))
           : !holder.name.empty() ? holder.name
                                  : std::string(unknownCode);
}

// Each run stands with its highest GPU, since that decides what fits.
std::vector<MemoryDiffRow> compareMemory(const Parts<std::vector<GpuMemory>>& parts, AnalysisContext& context)
{
    std::array<std::pair<int, const GpuMemory*>, 2> highest{};
    for (const OfRank<std::vector<GpuMemory>>& own : parts) {
        auto& side = highest[own.rank.number >= comparedRankBase ? 1 : 0];
        for (const GpuMemory& gpu : own.part) {
            if (side.second == nullptr || gpu.peak > side.second->peak)
                side = {own.rank.number, &gpu};
        }
    }
    if (highest[0].second == nullptr || highest[1].second == nullptr)
        return {};
    std::map<std::string, MemoryDiffRow> byPlace;
    Bars peaks{"Highest peak", Unit::Bytes, {{"", Swatch::Counter}}};
    for (const auto& [rank, gpu] : highest) {
        const auto side = rank >= comparedRankBase ? &MemoryDiffRow::test : &MemoryDiffRow::control;
        for (const Holder& holder : gpu->holders)
            byPlace[placeInBothRuns(holder)].*side += holder.bytes;
        if (gpu->holders.empty())
            byPlace[std::string(unknownCode)].*side += gpu->peak;
        peaks.bars.push_back(
            {(rank >= comparedRankBase ? "Test, rank " : "Control, rank ") + std::to_string(rank % comparedRankBase),
             {double(gpu->peak)},
             filterOfGpu({rank, gpu->device})});
    }
    context.charts.emplace_back(std::move(peaks));
    std::vector<MemoryDiffRow> rows;
    rows.reserve(byPlace.size());
    for (const auto& [where, row] : byPlace)
        rows.push_back({where, row.control, row.test, row.test - row.control});
    std::ranges::stable_sort(rows, {},
                             [](const MemoryDiffRow& row) { return std::pair(-std::abs(row.change), -row.test); });
    return rows;
}

std::vector<Chart> memoryChangeBars(const Rows<MemoryDiffRow>& rows, const AnalysisContext&)
{
    Bars chart{.title = "Largest changes",
               .unit = Unit::Bytes,
               .series = {{"More", Swatch::Slower}, {"Less", Swatch::Faster}},
               .whenEmpty = "Both runs hold the same memory at their peaks."};
    for (const MemoryDiffRow& row : rows) {
        const auto size = double(std::abs(row.change));
        if (row.change != 0)
            chart.bars.push_back({codeLabel(row.where),
                                  {row.change > 0 ? size : 0, row.change < 0 ? size : 0},
                                  {{"where", row.where}},
                                  (row.change > 0 ? "+" : "−") + formatBytes(size)});
    }
    keepLongest(chart);
    return {std::move(chart)};
}

// The operators whose allocations are alive at each rank's peak, in that function.
Matches slicesOfMemoryChange(const ScopedRank& scoped, const RowRequest& request)
{
    if (!request.filter.text("where"))
        return slicesOfAllocations(scoped, {request.job, {}, request.filter});
    Matches found;
    for (const ViewedMemory& viewed : viewedMemoryOf(scoped, memoryWindowOf(scoped.place(), scoped), request.job, {})) {
        std::vector<std::optional<bool>> isWanted(viewed.history->sites.size());
        for (const Allocation& allocation : viewed.device->allocations) {
            if (allocation.slice == noSlice || !allocation.isAliveAt(viewed.peak))
                continue;
            const AllocationSite& site = viewed.history->sites[allocation.site];
            std::optional<bool>& known = isWanted[allocation.site];
            if (!known)
                known =
                    request.filter.wants("where", placeInBothRuns({std::string(viewed.history->texts[site.name]),
                                                                   std::string(viewed.history->texts[site.where])}));
            if (*known)
                found.slices.push_back(allocation.slice);
        }
    }
    std::ranges::sort(found.slices);
    found.slices.erase(std::unique(found.slices.begin(), found.slices.end()), found.slices.end());
    return found;
}

} // namespace

Analysis memoryDiffAnalysis()
{
    using R = MemoryDiffRow;
    return AnalysisOf<R>{
        .about = {"memory_diff",
                  "Memory of two runs",
                  "The memory that each function holds at the highest peak, in this run and in the --against run.",
                  {"This needs two runs that both recorded GPU memory allocations.", Recording::Allocations}},
        .columns = {{&R::where, "where", "Where", Unit::Name},
                    {&R::control, "control_bytes", "Control", Unit::Bytes},
                    {&R::test, "test_bytes", "Test", Unit::Bytes},
                    {&R::change, "diff_bytes", "Change", Unit::Bytes}},
        .parameters = {&memoryFrom},
        .rows = merged(gpuMemoryOf, compareMemory),
        .stored = {gpuMemoryPartial},
        .comparesRuns = true,
        .ranksOf =
            [](const AnalysisContext& context) {
                return context.job.comparison ? memoryRanksIn(context, true) : std::vector<const JobRank*>();
            },
        .page = {Topic::Comparison, "Memory",
                 "Allocations are summed per function, since line numbers may differ between the runs."},
        .keys = {&R::where},
        .charts = memoryChangeBars,
        .slicesOf = slicesOfMemoryChange};
}

} // namespace traceloom
