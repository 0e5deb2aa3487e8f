#include "core/analysis/engine/declare.h"
#include "core/analysis/kernels/kernel_breakdown.h"

namespace traceloom {
namespace {

struct AnnotatedWorkRow {
    int rank = 0;
    std::string annotation;
    std::int64_t kernels = 0;
    Total total;
};

constexpr KernelGroupings byAnnotation{KernelGrouping::Annotation};
constexpr std::string_view noAnnotation = termsOf(KernelGrouping::Annotation).ownerless;

AnnotationSource recordedAnnotationsIn(const Parameters& parameters)
{
    return parameters.flag(hostAnnotations) ? AnnotationSource::Launch : AnnotationSource::StreamAsRecorded;
}

// Scripts know the work without an annotation by the empty name.
std::string_view annotationOfGroup(std::string_view name)
{
    return name == noAnnotation ? std::string_view() : name;
}

// The rows of the view "kernels", by annotation and per rank.
std::vector<AnnotatedWorkRow> kernelsByAnnotationOf(const ScopedRank& scoped, const Parameters& parameters)
{
    const std::vector<KernelGroup> groups =
        kernelGroups(scoped, byAnnotation, nullptr, recordedAnnotationsIn(parameters));
    std::vector<AnnotatedWorkRow> rows;
    for (const KernelRow& row : rowsOfGroups(groups, byAnnotation, scoped.number()))
        rows.push_back({scoped.number(), std::string(annotationOfGroup(row.name)), row.count, row.total});
    return rows;
}

Matches workOfAnnotation(const ScopedRank& scoped, const RowRequest& request)
{
    return workOfGroups(scoped, byAnnotation, recordedAnnotationsIn(request.parameters),
                        [&](auto name, auto) { return request.filter.wants("annotation", annotationOfGroup(name)); });
}

} // namespace

Analysis kernelsByAnnotationAnalysis()
{
    const auto shown = [](std::string_view name) { return std::string(name.empty() ? noAnnotation : name); };
    using R = AnnotatedWorkRow;
    return AnalysisOf<R>{.about = {"kernels_by_annotation", "Kernels by annotation",
                                   "GPU work by the innermost annotation on its stream, or around its launch.",
                                   noDeviceWork},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::annotation, "annotation", "Annotation", Unit::Name, shown},
                                     {&R::kernels, "kernels", "Kernels", Unit::Count},
                                     {&R::total, "total_us", "Total", Unit::Time}},
                         .parameters = {&hostAnnotations},
                         .rows = ofEachRank(kernelsByAnnotationOf),
                         .page = {Topic::Time, "Kernels by annotation",
                                  "Each kernel and memcpy counts once, under the shortest annotation that it runs in."},
                         .keys = {&R::rank, &R::annotation},
                         .bars = {{"GPU time, all ranks", {&R::annotation}, &R::total, {Swatch::Computation}}},
                         .slicesOf = workOfAnnotation};
}

} // namespace traceloom
