#pragma once

#include "core/analysis/engine/parameters.h"
#include "core/structure/origins/work_origins.h"
#include "core/structure/threads/backward_threads.h"

namespace traceloom {

// Which annotation a piece of work counts for: the innermost around its launch, or the shortest on its stream.
enum class AnnotationSource : std::uint8_t {
    Launch,
    Stream,
    StreamAsRecorded, // with any counter in its name
};

inline constexpr Parameter hostAnnotations{
    "host_annotations", "CPU annotations", Parameter::Kind::Flag, "false",
    "Attribute GPU work to the annotation around its launch, not to the one on its stream"};
inline constexpr Parameter groupWorkBy{
    "group_by",
    "Group by",
    Parameter::Kind::Groupings,
    "",
    "One or two of name, operator, input_dims, shape, module, instance, pass, family, source and annotation",
    {},
    true};

AnnotationSource annotationSourceIn(const Parameters& parameters);
// By the operator, unless the setting says otherwise.
KernelGroupings groupingsIn(const Parameters& parameters);

// Names the group of a piece of work: by its own name, or by what stands above it or its launch.
class KernelGrouper {
public:
    KernelGrouper(const Rank& rank, KernelGroupings groupings, AnnotationSource source = AnnotationSource::Launch);

    // Groups are numbered from 0, as they are met.
    std::size_t groupOf(SliceId work);
    std::string_view nameOf(std::size_t group) const { return m_names[m_groups[group].first]; }
    // By the second grouping. Empty without one.
    std::string_view secondNameOf(std::size_t group) const { return m_names[m_groups[group].second]; }
    const WorkOrigins& origins() const { return m_origins; }

private:
    SliceId annotationOf(SliceId work) const;
    SliceId ownerOf(KernelGrouping grouping, SliceId work) const;
    std::string nameAfter(KernelGrouping grouping, SliceId owner) const;
    StringId nameIdOf(KernelGrouping grouping, SliceId work);

    const Rank& m_rank;
    KernelGroupings m_groupings;
    AnnotationSource m_source;
    WorkOrigins m_origins;
    std::vector<char> m_isAnnotation;          // by type
    std::optional<Enclosing> m_annotations;    // on the host
    std::optional<BackwardThreads> m_backward; // likewise
    std::vector<SliceId> m_streamAnnotations;  // empty unless they are the owners
    StringPool m_names;
    std::array<std::unordered_map<std::uint64_t, StringId>, 2> m_namesOfOwners;
    std::unordered_map<std::uint64_t, std::size_t> m_groupsOfNames;
    std::vector<std::pair<StringId, StringId>> m_groups;
};

// A group's name as it is shown.
std::string groupLabel(KernelGrouping grouping, std::string_view name);

} // namespace traceloom
