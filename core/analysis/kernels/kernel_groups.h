#pragma once

#include "core/analysis/engine/duration_stats.h"
#include "core/model/scope.h"

#include <unordered_map>

namespace traceloom {

enum class KernelGrouping : std::uint8_t { Name, Operator, InputShape, Annotation, Module };

// Names the group of a piece of work: by its own name, or by what stands above its launch.
class KernelGrouper {
public:
    KernelGrouper(const Rank& rank, KernelGrouping grouping);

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
    std::vector<std::optional<StringId>> m_byType;
    std::unordered_map<std::uint64_t, StringId> m_byTypeAndArgs;
};

struct KernelGroup {
    WorkClass workClass = WorkClass::Computation;
    std::string name;
    DurationStats stats;
    Nanos litTime = 0;
};

struct RankHighlight;

// Computation, communication and memory work by class and group, the largest total first.
std::vector<KernelGroup> kernelGroups(const ScopedRank& scoped, KernelGrouping grouping = KernelGrouping::Name,
                                      const RankHighlight* highlight = nullptr);
std::vector<KernelGroup> mergeKernelGroups(std::span<const std::vector<KernelGroup>> ofRanks);

// Lets the groups by name do without the slices, for the whole rank and for any steps.
void keepKernelGroups(const ScopedRank& whole, RankSummary& summary);

} // namespace traceloom
