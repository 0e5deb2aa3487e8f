#include "core/analysis/engine/declare.h"
#include "core/analysis/engine/duration_stats.h"

namespace traceloom {
namespace {

struct AnnotationRow : DurationFigures {
    int rank = 0;
    std::string name;
};

template <Role Kind>
Matches annotationsNamed(const ScopedRank& scoped, const RowRequest& request)
{
    return slicesOfTypes(scoped, [&](const SliceType& type, auto name) {
        return type.role == Kind && request.filter.wants("name", name);
    });
}

template <Role Kind>
std::vector<AnnotationRow> annotationStatsOf(const ScopedRank& scoped)
{
    std::map<std::string_view, DurationStats> byName;
    for (const SliceId slice : slicesOfTypes(scoped, [](const SliceType&type, auto) { return type.role == Kind; }))
        byName[scoped.rank().name(slice)].add(scoped.clipped(slice).length());
    std::vector<AnnotationRow> rows;
    rows.reserve(byName.size());
    for (const auto& [name, stats] : byName)
        rows.push_back({figuresOf(stats), scoped.number(), std::string(name)});
    return largestFirst(std::move(rows), &AnnotationRow::total);
}

template <Role Kind>
Analysis annotationBreakdown(const std::string& side, const char* name, Absence whenEmpty)
{
    using R = AnnotationRow;
    return AnalysisOf<R>{.about = {name, "Annotations on the " + side,
                                   "The count and the durations of each named range on the " + side + ".", whenEmpty},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::name, "name", "Annotation", Unit::Name},
                                     {&R::count, "count", "Count", Unit::Count},
                                     {&R::total, "total_us", "Total", Unit::Time},
                                     {&R::min, "min_us", "Min", Unit::Time},
                                     {&R::max, "max_us", "Max", Unit::Time},
                                     {&R::mean, "mean_us", "Mean", Unit::Time},
                                     {&R::deviation, "stddev_us", "Deviation", Unit::Time}},
                         .rows = storedOfEachRank(annotationStatsOf<Kind>),
                         .page = {Topic::Time, side + " annotations",
                                  "Nested ranges each count in full, so the bars add up to more than the trace."},
                         .keys = {&R::rank, &R::name},
                         .bars = {{"Total, all ranks", {&R::name}, &R::total, {Swatch::Annotation}}},
                         .slicesOf = annotationsNamed<Kind>,
                         .isLit = hasLitName};
}

} // namespace

Analysis gpuAnnotationBreakdownAnalysis()
{
    return annotationBreakdown<Role::DeviceAnnotation>(
        "GPU", "gpu_annotation_breakdown",
        {"No annotation is on a GPU stream in this scope.", Recording::DeviceAnnotations});
}

Analysis cpuAnnotationBreakdownAnalysis()
{
    return annotationBreakdown<Role::Annotation>(
        "CPU", "cpu_annotation_breakdown",
        {"No annotation is on a CPU thread in this scope.", Recording::HostAnnotations});
}

} // namespace traceloom
