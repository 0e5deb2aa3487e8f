#pragma once

#include "core/analysis/engine/duration_stats.h"
#include "core/analysis/engine/partial.h"
#include "core/structure/threads/backward_threads.h"

#include <unordered_map>

namespace traceloom {

enum class KernelGrouping : std::uint8_t { Name, Operator, InputShape, Annotation, Module };

// Which annotation a piece of work counts for: the innermost around its launch, or the shortest on its stream.
enum class AnnotationSource : std::uint8_t { Launch, Stream };

inline constexpr std::string_view noAnnotation = "(no annotation)";

// Names the group of a piece of work: by its own name, or by what stands above it or its launch.
class KernelGrouper {
public:
    KernelGrouper(const Rank& rank, KernelGrouping grouping, AnnotationSource source = AnnotationSource::Launch);

    // An annotation has all of its work. The other groups leave out the class Other.
    bool takes(SliceId work) const
    {
        return m_grouping == KernelGrouping::Annotation || m_rank.typeOf(work).workClass != WorkClass::Other;
    }
    // Equal names have equal ids.
    StringId groupOf(SliceId work);
    std::string_view nameOf(StringId group) const { return m_names[group]; }

private:
    SliceId ownerOf(SliceId work) const;
    StringId groupOfType(TypeId type);

    const Rank& m_rank;
    KernelGrouping m_grouping;
    StringPool m_names;
    StringId m_ownerless;
    std::vector<char> m_isOwnerType;
    std::optional<BackwardThreads> m_backward; // for the host's annotations
    std::vector<SliceId> m_streamAnnotations;  // empty unless they are the owners
    std::vector<std::optional<StringId>> m_byType;
    std::unordered_map<std::uint64_t, StringId> m_byTypeAndArgs;
};

struct KernelGroup {
    WorkClass workClass = WorkClass::Computation;
    std::string name;
    DurationStats stats;
    Total litTime;
};

auto fieldsOf(MaybeConst<KernelGroup> auto& it)
{
    return std::tuple(Field{1, it.workClass}, Field{2, it.name}, Field{3, it.stats.count}, Field{4, it.stats.total},
                      Field{5, it.stats.min}, Field{6, it.stats.max}, Field{7, it.stats.squares.low},
                      Field{8, it.stats.squares.high});
}

struct RankHighlight;

// Work by class and group, the largest total first.
std::vector<KernelGroup> kernelGroups(const ScopedRank& scoped, KernelGrouping grouping = KernelGrouping::Name,
                                      const RankHighlight* highlight = nullptr,
                                      AnnotationSource source = AnnotationSource::Launch);
std::vector<KernelGroup> mergeKernelGroups(std::span<const std::vector<KernelGroup>> ofRanks);

// What the groups by name come from without a highlight.
extern const Partial<std::vector<KernelGroup>> kernelGroupsPartial;

} // namespace traceloom
