#include "core/analysis/engine/duration_stats.h"
#include "core/analysis/registry.h"

namespace traceloom {
namespace {

std::vector<Row> annotationStatsOf(const ScopedRank& scoped, Role role)
{
    const Rank& rank = scoped.rank();
    std::map<std::string_view, DurationStats> byName;
    for (const SliceId slice : slicesOfTypes(scoped, [&](const SliceType&type, auto) { return type.role == role; }))
        byName[rank.name(slice)].add(scoped.clipped(slice).length());
    std::vector<Row> rows;
    rows.reserve(byName.size());
    for (const auto& [name, stats] : byName)
        rows.push_back({scoped.number(), std::string(name), stats.count, stats.total, stats.min, stats.max,
                        stats.mean(), stats.deviation()});
    sortByColumn(rows, 3);
    return rows;
}

Analysis annotationBreakdown(const std::string& side, const char* name, Role role, std::string whenEmpty)
{
    return {.name = name,
            .title = "Annotations on the " + side,
            .explanation = "The count and the durations of each named range on the " + side + ".",
            .whenEmpty = std::move(whenEmpty),
            .columns = {rankColumn,
                        {"name", "Annotation", Unit::Name},
                        {"count", "Count", Unit::Count},
                        {"total_us", "Total", Unit::Time},
                        {"min_us", "Min", Unit::Time},
                        {"max_us", "Max", Unit::Time},
                        {"mean_us", "Mean", Unit::Time},
                        {"stddev_us", "Deviation", Unit::Time}},
            .ofRank = [role](const ScopedRank& scoped, const Parameters&) { return annotationStatsOf(scoped, role); },
            .view = {.topic = Topic::Time,
                     .tab = side + " annotations",
                     .howToRead = "Nested ranges each count in full, so the bars add up to more than the trace.",
                     .keys = {"rank", "name"},
                     .charts = barCharts({{.title = "Total over the ranks",
                                           .by = {"name"},
                                           .values = {"total_us"},
                                           .swatches = {Swatch::Annotation}}}),
                     .slicesOf = [role](const ScopedRank& scoped, const RowRequest& request) {
                         return slicesOfTypes(scoped, [&](const SliceType& type, std::string_view own) {
                             return type.role == role && request.filter.wants("name", own);
                         });
                     }}};
}

} // namespace

Analysis gpuAnnotationBreakdownAnalysis()
{
    return annotationBreakdown("GPU", "gpu_annotation_breakdown", Role::DeviceAnnotation,
                               "No annotation is on a GPU stream in this scope. To record some, wrap code in "
                               "torch.profiler.record_function, with a recent PyTorch and ProfilerActivity.CUDA.");
}

Analysis cpuAnnotationBreakdownAnalysis()
{
    return annotationBreakdown("CPU", "cpu_annotation_breakdown", Role::Annotation,
                               "No annotation is on a host thread in this scope. To record some, wrap code in "
                               "torch.profiler.record_function.");
}

} // namespace traceloom
