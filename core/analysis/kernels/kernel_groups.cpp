#include "core/analysis/kernels/kernel_groups.h"

#include "core/analysis/highlight/highlight.h"
#include "core/analysis/kernels/stream_annotations.h"

#include <algorithm>
#include <map>

namespace traceloom {

namespace {

std::string_view ownerlessName(KernelGrouping grouping)
{
    return grouping == KernelGrouping::Annotation ? noAnnotation
           : grouping == KernelGrouping::Module   ? "(no module)"
                                                  : "(no operator)";
}

void sortByTotal(std::vector<KernelGroup>& groups)
{
    std::sort(groups.begin(), groups.end(), [](const KernelGroup& a, const KernelGroup& b) {
        return std::tie(b.stats.total, a.name, a.workClass) < std::tie(a.stats.total, b.name, b.workClass);
    });
}

// Some profilers, such as Nsight Systems, never repeat the host's annotations on the streams.
bool mayAnnotateStreams(const Rank& rank)
{
    return rank.info.recordsLaunches || std::ranges::count(rank.types, Role::DeviceAnnotation, &SliceType::role) > 0;
}

std::vector<KernelGroup> groupWork(const ScopedRank& scoped, KernelGrouper grouper, const RankHighlight* highlight)
{
    constexpr auto classCount = std::size_t(WorkClass::None);
    const Rank& rank = scoped.rank();
    std::vector<KernelGroup> groups;
    scoped.forEachWork([&](SliceId slice, TimeRange range) {
        if (!grouper.takes(slice))
            return;
        const WorkClass workClass = rank.typeOf(slice).workClass;
        const StringId id = grouper.groupOf(slice);
        const std::size_t at = id * classCount + std::size_t(workClass);
        if (at >= groups.size())
            groups.resize(at + 1);
        KernelGroup& group = groups[at];
        if (group.stats.count == 0)
            group = {workClass, std::string(grouper.nameOf(id))};
        group.stats.add(range.length());
        group.litTime += highlight != nullptr && highlight->isLit(slice) ? range.length() : 0;
    });
    std::erase_if(groups, [](const KernelGroup& group) { return group.stats.count == 0; });
    sortByTotal(groups);
    return groups;
}

std::vector<std::vector<KernelGroup>> groupWorkOfSteps(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    KernelGrouper grouper(rank, KernelGrouping::Name);
    std::vector<std::map<std::pair<StringId, WorkClass>, DurationStats>> sums(rank.steps.size());
    scoped.forEachWork([&](SliceId work, TimeRange range) {
        if (const WorkClass workClass = rank.typeOf(work).workClass;
            rank.step[work] != noStep && workClass != WorkClass::Other)
            sums[rank.step[work]][{grouper.groupOf(work), workClass}].add(range.length());
    });
    std::vector<std::vector<KernelGroup>> steps(sums.size());
    for (std::size_t step = 0; step < sums.size(); ++step) {
        for (const auto& [key, stats] : sums[step])
            steps[step].push_back({key.second, std::string(grouper.nameOf(key.first)), stats});
    }
    return steps;
}

} // namespace

KernelGrouper::KernelGrouper(const Rank& rank, KernelGrouping grouping, AnnotationSource source)
    : m_rank(rank), m_grouping(grouping), m_ownerless(m_names.intern(ownerlessName(grouping))),
      m_byType(rank.types.size())
{
    for (const SliceType& type : rank.types) {
        const bool isOwner = grouping == KernelGrouping::Annotation ? type.role == Role::Annotation
                             : grouping == KernelGrouping::Module   ? type.has(Trait::Module)
                                                                    : type.role == Role::Operator;
        m_isOwnerType.push_back(isOwner ? 1 : 0);
    }
    if (grouping == KernelGrouping::Annotation && source == AnnotationSource::Stream && mayAnnotateStreams(rank))
        m_streamAnnotations = streamAnnotationsOf(rank);
    else if (grouping == KernelGrouping::Annotation)
        m_backward.emplace(rank);
}

SliceId KernelGrouper::ownerOf(SliceId work) const
{
    if (!m_streamAnnotations.empty())
        return m_streamAnnotations[work];
    const SliceId launch = m_rank.launch[work];
    const SliceId owner = m_rank.innermostOf(launch, m_isOwnerType);
    return owner == noSlice && launch != noSlice && m_backward
               ? m_rank.innermostOf(m_backward->waiterOf(launch), m_isOwnerType)
               : owner;
}

StringId KernelGrouper::groupOfType(TypeId type)
{
    std::optional<StringId>& group = m_byType[type];
    if (!group) {
        const SliceType& own = m_rank.types[type];
        group = m_names.intern(m_rank.strings[m_grouping == KernelGrouping::Module ? own.module
                                              : own.role == Role::DeviceAnnotation ? own.name
                                                                                   : own.frame]);
    }
    return *group;
}

StringId KernelGrouper::groupOf(SliceId work)
{
    const SliceId owner = m_grouping == KernelGrouping::Name ? work : ownerOf(work);
    if (owner == noSlice)
        return m_ownerless;
    if (m_grouping != KernelGrouping::InputShape)
        return groupOfType(m_rank.type[owner]);
    const auto [entry, isNew] =
        m_byTypeAndArgs.try_emplace(std::uint64_t(m_rank.type[owner]) << 32 | m_rank.args[owner].set);
    if (isNew) {
        const std::string shapes(m_rank.shapesOf(owner));
        entry->second =
            m_names.intern(std::string(m_rank.name(owner)) + " " + (shapes.empty() ? "(shapes not recorded)" : shapes));
    }
    return entry->second;
}

std::vector<KernelGroup> kernelGroups(const ScopedRank& scoped, KernelGrouping grouping, const RankHighlight* highlight,
                                      AnnotationSource source)
{
    return grouping == KernelGrouping::Name && highlight == nullptr
               ? kernelGroupsPartial(scoped)
               : groupWork(scoped, {scoped.rank(), grouping, source}, highlight);
}

std::vector<KernelGroup> mergeKernelGroups(std::span<const std::vector<KernelGroup>> ofRanks)
{
    std::vector<KernelGroup> merged;
    std::map<std::pair<WorkClass, std::string_view>, std::size_t> positions;
    for (const std::vector<KernelGroup>& groups : ofRanks) {
        for (const KernelGroup& group : groups) {
            const auto [entry, isNew] = positions.try_emplace({group.workClass, group.name}, merged.size());
            if (isNew)
                merged.push_back({group.workClass, group.name});
            merged[entry->second].stats.add(group.stats);
            merged[entry->second].litTime += group.litTime;
        }
    }
    sortByTotal(merged);
    return merged;
}

const Partial<std::vector<KernelGroup>> kernelGroupsPartial{
    .key = "kernel_groups",
    .ofSlices =
        [](const ScopedRank& scoped) {
            return groupWork(scoped, {scoped.rank(), KernelGrouping::Name}, nullptr);
        },
    .ofSlicesByStep = groupWorkOfSteps,
    .joinSteps = [](auto steps, const auto&) { return std::optional(mergeKernelGroups(steps)); },
    .isSound =
        [](const std::vector<KernelGroup>& groups) {
            return std::ranges::all_of(groups, [](const KernelGroup& group) {
                return group.workClass <= WorkClass::Memory && std::uint64_t(group.stats.count) <= mostRowsOfARank;
            });
        }};

} // namespace traceloom
