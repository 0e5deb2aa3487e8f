#include "core/analysis/engine/declare.h"

namespace traceloom {
namespace {

// visit(work, its clipped range, the name of the shortest annotation on its track that overlaps it)
template <class Visit>
void forEachAnnotatedWork(const ScopedRank& scoped, Visit visit)
{
    const Rank& rank = scoped.rank();
    for (const Track& track : rank.tracks) {
        std::vector<SliceId> open;
        SliceId next = track.begin;
        const auto visitWork = [&](SliceId work, TimeRange range) {
            if (rank.role(work) != Role::Work)
                return;
            for (; next < track.end && rank.start[next] < std::max(rank.end(work), rank.start[work] + 1); ++next) {
                if (rank.role(next) == Role::DeviceAnnotation)
                    open.push_back(next);
            }
            std::erase_if(open, [&](SliceId annotation) { return rank.end(annotation) <= rank.start[work]; });
            SliceId shortest = noSlice;
            for (const SliceId annotation : open) {
                if (rank.range(annotation).isReachedBy(rank.range(work)) &&
                    (shortest == noSlice || rank.duration[annotation] < rank.duration[shortest]))
                    shortest = annotation;
            }
            visit(work, range, shortest != noSlice ? rank.typeOf(shortest).name : 0);
        };
        if (track.isOnDevice)
            scoped.forEachSlice(track, visitWork);
    }
}

struct AnnotatedWorkRow {
    int rank = 0;
    std::string annotation;
    std::int64_t kernels = 0;
    Total total;
};

std::vector<AnnotatedWorkRow> kernelsByAnnotationOf(const ScopedRank& scoped)
{
    std::map<StringId, AnnotatedWorkRow> rows;
    forEachAnnotatedWork(scoped, [&](SliceId, TimeRange range, StringId annotation) {
        AnnotatedWorkRow& row = rows[annotation];
        if (row.kernels == 0)
            row = {scoped.number(), std::string(scoped.rank().strings[annotation])};
        ++row.kernels;
        row.total += range.length();
    });
    return largestFirst(rowsIn(std::move(rows)), &AnnotatedWorkRow::total);
}

Matches workOfAnnotation(const ScopedRank& scoped, const RowRequest& request)
{
    Matches found;
    forEachAnnotatedWork(scoped, [&](SliceId work, TimeRange, StringId annotation) {
        if (request.filter.wants("annotation", scoped.rank().strings[annotation]))
            found.slices.push_back(work);
    });
    return found;
}

} // namespace

Analysis kernelsByAnnotationAnalysis()
{
    const auto shown = [](std::string_view name) { return std::string(name.empty() ? "(no annotation)" : name); };
    using R = AnnotatedWorkRow;
    return AnalysisOf<R>{.about = {"kernels_by_annotation", "Kernels by annotation",
                                   "GPU work by the innermost annotation on its stream.", noDeviceWork},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::annotation, "annotation", "Annotation", Unit::Name, shown},
                                     {&R::kernels, "kernels", "Kernels", Unit::Count},
                                     {&R::total, "total_us", "Total", Unit::Time}},
                         .rows = ofEachRank(kernelsByAnnotationOf),
                         .page = {Topic::Time, "Kernels by annotation",
                                  "Each kernel and copy counts once, for the shortest annotation that it runs in."},
                         .keys = {&R::rank, &R::annotation},
                         .bars = {{"GPU time over the ranks", {&R::annotation}, &R::total, {Swatch::Computation}}},
                         .slicesOf = workOfAnnotation};
}

} // namespace traceloom
