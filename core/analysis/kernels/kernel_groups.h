#pragma once

#include "core/analysis/engine/duration_stats.h"
#include "core/analysis/engine/partial.h"
#include "core/analysis/highlight/highlight.h"
#include "core/analysis/kernels/kernel_grouper.h"

namespace traceloom {

struct KernelGroup {
    WorkClass workClass = WorkClass::Computation;
    std::string name;
    DurationStats stats;
    Total litTime;
    std::string secondName;
};

auto fieldsOf(MaybeConst<KernelGroup> auto& it)
{
    return std::tuple(Field{1, it.workClass}, Field{2, it.name}, Field{3, it.stats.count}, Field{4, it.stats.total},
                      Field{5, it.stats.min}, Field{6, it.stats.max}, Field{7, it.stats.squares.low},
                      Field{8, it.stats.squares.high});
}

// Work by class and group, the largest total first. Only annotations have the work of the class Other.
std::vector<KernelGroup> kernelGroups(const ScopedRank& scoped, KernelGroupings groupings = {},
                                      const RankHighlight* highlight = nullptr,
                                      AnnotationSource source = AnnotationSource::Launch);
std::vector<KernelGroup> mergeKernelGroups(std::span<const std::vector<KernelGroup>> ofRanks);

// The functions below give these the two names of a group.
template <class Result>
using OfGroup = std::function<Result(std::string_view, std::string_view)>;

Matches workOfGroups(const ScopedRank& scoped, KernelGroupings groupings, AnnotationSource source,
                     const OfGroup<bool>& isWanted);
std::set<std::string> litGroupsOf(const RankHighlight& highlight, KernelGroupings groupings, AnnotationSource source,
                                  const OfGroup<std::string>& keyOf);
bool hasLitGroup(const LitSlices& lit, int rank, KernelGroupings groupings, std::string_view name,
                 std::string_view secondName = {}, AnnotationSource source = AnnotationSource::Launch);

// What the groups by name come from without a highlight.
extern const Partial<std::vector<KernelGroup>> kernelGroupsPartial;

} // namespace traceloom
