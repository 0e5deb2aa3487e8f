#include "core/analysis/engine/declare.h"

#include <numeric>

namespace traceloom {
namespace {

constexpr std::size_t mostPointsDrawn = 1500;
constexpr std::size_t mostFilesDrawn = 8;

constexpr Absence noMemoryTimeline{"No memory timeline is open.", Recording::TensorMemory};

struct ScopedMemory {
    const MemoryFile* file = nullptr;
    std::span<const MemoryPoint> points; // never empty
    Nanos origin = 0;
};

std::int64_t totalBytes(const MemoryPoint& point)
{
    return std::accumulate(point.bytes.begin(), point.bytes.end(), std::int64_t(0));
}

// Within a range or steps, the points begin with the one that holds at their start.
std::vector<ScopedMemory> memoryInScope(const Job& job, const Scope& scope)
{
    std::vector<ScopedMemory> found;
    for (const MemoryFile& file : job.memoryFiles) {
        ScopedMemory own{&file, *file.points, std::ranges::min(*file.points, {}, &MemoryPoint::time).time};
        if (const JobRank* rank = file.rank && (scope.range || scope.steps) ? job.findRank(*file.rank) : nullptr) {
            const TimeRange range = rank->toOwn(extentOf(scope, job)).shifted(rank->data->info.baseTime);
            const auto first =
                std::ranges::find_if(own.points, [&](const MemoryPoint& point) { return point.time > range.start; });
            const auto end =
                std::ranges::find_if(own.points, [&](const MemoryPoint& point) { return point.time >= range.end; });
            own.points = {std::min(first == own.points.begin() ? first : first - 1, end), end};
        }
        if (!own.points.empty() && (!file.rank || scope.hasRank(*file.rank)))
            found.push_back(own);
    }
    return found;
}

struct MemoryRow {
    std::int64_t points = 0;
    Nanos span = 0;
    std::int64_t peak = 0;
    Nanos peakAt = 0;
    std::int64_t atEnd = 0;
    std::optional<int> rank;
    std::string file;
};

std::vector<MemoryRow> memoryTimelineOf(AnalysisContext& context)
{
    std::vector<MemoryRow> rows;
    for (const auto& [file, points, origin] : memoryInScope(context.job, context.scope)) {
        const auto [earliest, latest] = std::ranges::minmax(points, {}, &MemoryPoint::time);
        const MemoryPoint peak = std::ranges::max(points, {}, totalBytes);
        rows.push_back({std::ssize(points), latest.time - earliest.time, totalBytes(peak), peak.time - origin,
                        totalBytes(points.back()), file->rank, file->path});
    }
    return rows;
}

struct CategoryRow {
    std::string category;
    std::int64_t atStart = 0, peak = 0, atEnd = 0, atTotalPeak = 0;
    std::optional<int> rank;
    std::string file;
};

std::vector<CategoryRow> memoryCategoriesOf(AnalysisContext& context)
{
    std::vector<CategoryRow> rows;
    for (const auto& [file, points, origin] : memoryInScope(context.job, context.scope)) {
        const MemoryPoint peak = std::ranges::max(points, {}, totalBytes);
        for (std::size_t i = 0; i < memoryCategories.size(); ++i) {
            const auto bytesOf = [i](const MemoryPoint& point) { return point.bytes[i]; };
            rows.push_back({std::string(memoryCategories[i]), bytesOf(points.front()),
                            bytesOf(std::ranges::max(points, {}, bytesOf)), bytesOf(points.back()), bytesOf(peak),
                            file->rank, file->path});
        }
    }
    return rows;
}

Areas memoryAreas(const ScopedMemory& memory, bool isNamed)
{
    Areas chart{isNamed ? fileLabel(memory.file->path) : "Memory in use"};
    const RowFilter ofFile{{"file", memory.file->path}};
    for (std::size_t i = 0; i < memoryCategories.size(); ++i) {
        chart.series.push_back({wordsOfCode(memoryCategories[i]), nthSwatch(i), ofFile});
        chart.series.back().filter.set("category", std::string(memoryCategories[i]));
    }
    chart.peakFilter = ofFile;
    // Of the points that fall into one sliver of time, the highest and the last are kept: the peak and the level after
    // it.
    const auto [earliest, latest] = std::ranges::minmax(memory.points, {}, &MemoryPoint::time);
    const Nanos sliver = (latest.time - earliest.time) / Nanos(mostPointsDrawn) + 1;
    std::int64_t highest = 0;
    for (auto first = memory.points.begin(); first != memory.points.end();) {
        const auto end = std::find_if(first + 1, memory.points.end(),
                                      [&](const MemoryPoint& point) { return point.time >= first->time + sliver; });
        for (const MemoryPoint& point : {*std::ranges::max_element(first, end, {}, totalBytes), end[-1]}) {
            if (totalBytes(point) > highest) {
                highest = totalBytes(point);
                chart.peak = chart.times.size();
            }
            chart.times.push_back(std::max(point.time - memory.origin, chart.times.empty() ? 0 : chart.times.back()));
            chart.values.emplace_back(point.bytes.begin(), point.bytes.end());
        }
        first = end;
    }
    return chart;
}

std::vector<Chart> memoryCharts(const Rows<MemoryRow>& rows, const AnalysisContext& context)
{
    const std::vector<ScopedMemory> files = memoryInScope(context.job, context.scope);
    std::vector<Chart> charts;
    if (files.size() > 1)
        charts.emplace_back(rows.bars({"Peak", {&MemoryRow::file}, &MemoryRow::peak, {Swatch::Memory}}));
    for (const ScopedMemory& memory : std::span(files).first(std::min(files.size(), mostFilesDrawn)))
        charts.emplace_back(memoryAreas(memory, files.size() > 1));
    return charts;
}

// The innermost host slices that run when the total, or one category, is at its peak.
Matches slicesAtPeak(const ScopedRank& scoped, const RowRequest& request)
{
    const Rank& rank = scoped.rank();
    const auto category = std::size_t(
        std::ranges::find(memoryCategories, request.filter.text("category").value_or("")) - memoryCategories.begin());
    Matches found;
    for (const MemoryFile& file : request.job.memoryFiles) {
        if (file.rank != scoped.number() || !request.filter.wants("file", file.path))
            continue;
        const Nanos time =
            std::ranges::max(*file.points, {},
                             [&](const MemoryPoint& point) {
                                 return std::pair(scoped.range().contains(point.time - rank.info.baseTime),
                                                  category < point.bytes.size() ? point.bytes[category]
                                                                                : totalBytes(point));
                             })
                .time -
            rank.info.baseTime;
        for (const Track& track : rank.tracks) {
            const SliceId after = track.isOnDevice ? track.begin : rank.firstFrom(track, time + 1);
            SliceId slice = after > track.begin ? after - 1 : noSlice;
            while (slice != noSlice && (rank.end(slice) < time || rank.role(slice) == Role::Instant))
                slice = rank.parent[slice];
            if (slice != noSlice)
                found.slices.push_back(slice);
        }
    }
    return found;
}

} // namespace

Analysis memoryTimelineAnalysis()
{
    using R = MemoryRow;
    return AnalysisOf<R>{
        .about = {"memory_timeline", "Memory timeline", "The memory that tensors hold over time, and its peak.",
                  noMemoryTimeline},
        .columns = {{&R::points, "points", "Points", Unit::Count},
                    {&R::span, "span_us", "Span", Unit::Time},
                    {&R::peak, "peak_bytes", "Peak", Unit::Bytes},
                    {&R::peakAt, "peak_at_us", "Peak at", Unit::Time},
                    {&R::atEnd, "final_bytes", "At the end", Unit::Bytes},
                    {&R::rank, rankColumn},
                    {&R::file, "file", "File", Unit::Name, fileLabel}},
        .rows = ofJob(memoryTimelineOf),
        .page = {Topic::Memory, "Timeline",
                 "The categories are stacked; the largest one at the peak decides the batch size that fits."},
        .keys = {&R::file},
        .charts = memoryCharts,
        .slicesOf = slicesAtPeak};
}

Analysis memoryCategoriesAnalysis()
{
    using R = CategoryRow;
    return AnalysisOf<R>{
        .about =
            {"memory_categories", "Memory by category",
             "The memory of parameters, activations, gradients and the rest, at the start, at its peak and at the end.",
             noMemoryTimeline},
        .columns = {{&R::category, "category", "Category", Unit::Text, wordsOfCode},
                    {&R::atStart, "initial_bytes", "At the start", Unit::Bytes},
                    {&R::peak, "peak_bytes", "Category peak", Unit::Bytes},
                    {&R::atEnd, "final_bytes", "At the end", Unit::Bytes},
                    {&R::atTotalPeak, "at_peak_bytes", "At overall peak", Unit::Bytes},
                    {&R::rank, rankColumn},
                    {&R::file, "file", "File", Unit::Name, fileLabel}},
        .rows = ofJob(memoryCategoriesOf),
        .page = {Topic::Memory, "Categories",
                 "Each category peaks at its own time, so their peaks add up to more than the overall peak."},
        .keys = {&R::file, &R::category},
        .bars = {{.title = "Category peak",
                  .by = {&R::category},
                  .value = &R::peak,
                  .swatches = {Swatch::Memory},
                  .takesHighest = true}},
        .slicesOf = slicesAtPeak};
}

} // namespace traceloom
