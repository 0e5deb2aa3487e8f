#include "core/analysis/kernels/kernel_groups.h"

#include "core/analysis/engine/kept_answers.h"
#include "core/analysis/highlight/highlight.h"

#include <algorithm>
#include <map>

namespace traceloom {

auto fieldsOf(MaybeConst<KernelGroup> auto& it)
{
    return std::tie(it.workClass, it.name, it.stats.count, it.stats.total, it.stats.min, it.stats.max,
                    it.stats.squares.low, it.stats.squares.high);
}

namespace {

std::string kernelsKey(StepId step)
{
    return step == noStep ? "kernels" : "kernels " + std::to_string(step);
}

std::optional<std::vector<KernelGroup>> keptGroups(const ScopedRank& scoped)
{
    if (scoped.summary() == nullptr || !scoped.hasAllTime())
        return std::nullopt;
    std::vector<std::vector<KernelGroup>> parts;
    const auto take = [&](StepId step) {
        parts.push_back(
            keptAnswer<std::vector<KernelGroup>>(scoped, kernelsKey(step)).value_or(std::vector<KernelGroup>()));
        if (std::ranges::any_of(parts.back(),
                                [](const KernelGroup& group) { return group.workClass > WorkClass::Memory; }))
            throw BadEncoding();
    };
    if (scoped.isWhole()) {
        take(noStep);
        return std::move(parts.front());
    }
    for (StepId step = 0; step < scoped.place().data->steps.size(); ++step) {
        if (scoped.hasStep(step))
            take(step);
    }
    return mergeKernelGroups(parts);
}

std::string_view ownerlessName(KernelGrouping grouping)
{
    return grouping == KernelGrouping::Annotation ? "(no annotation)"
           : grouping == KernelGrouping::Module   ? "(no module)"
                                                  : "(no operator)";
}

void sortByTotal(std::vector<KernelGroup>& groups)
{
    std::sort(groups.begin(), groups.end(), [](const KernelGroup& a, const KernelGroup& b) {
        return std::tie(b.stats.total, a.name, a.workClass) < std::tie(a.stats.total, b.name, b.workClass);
    });
}

} // namespace

KernelGrouper::KernelGrouper(const Rank& rank, KernelGrouping grouping)
    : m_rank(rank), m_grouping(grouping), m_ownerless(m_names.intern(ownerlessName(grouping))),
      m_byType(rank.types.size())
{
    for (const SliceType& type : rank.types) {
        const bool isOwner = grouping == KernelGrouping::Annotation ? type.role == Role::Annotation
                             : grouping == KernelGrouping::Module   ? rank.strings[type.name].starts_with(modulePrefix)
                                                                    : type.role == Role::Operator;
        m_isOwnerType.push_back(isOwner ? 1 : 0);
    }
}

SliceId KernelGrouper::ownerOf(SliceId work) const
{
    SliceId slice = m_rank.launch[work];
    while (slice != noSlice && m_isOwnerType[m_rank.type[slice]] == 0)
        slice = m_rank.parent[slice];
    return slice;
}

StringId KernelGrouper::groupOfType(TypeId type)
{
    std::optional<StringId>& group = m_byType[type];
    if (!group) {
        const std::string_view name = m_rank.strings[m_rank.types[type].frame];
        group = m_names.intern(m_grouping == KernelGrouping::Module ? name.substr(modulePrefix.size()) : name);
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
        entry->second = m_names.intern(std::string(m_rank.name(owner)) + " " +
                                       m_rank.arg(owner, "Input Dims").value_or("(shapes not recorded)"));
    }
    return entry->second;
}

std::vector<KernelGroup> kernelGroups(const ScopedRank& scoped, KernelGrouping grouping, const RankHighlight* highlight)
{
    if (auto kept = grouping == KernelGrouping::Name ? keptGroups(scoped) : std::nullopt)
        return std::move(*kept);
    constexpr std::size_t classCount = 3;
    const Rank& rank = scoped.rank();
    KernelGrouper grouper(rank, grouping);
    std::vector<KernelGroup> groups;
    scoped.forEachWork([&](SliceId slice, TimeRange range) {
        const WorkClass workClass = rank.typeOf(slice).workClass;
        if (workClass == WorkClass::Other)
            return;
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

void keepKernelGroups(const ScopedRank& whole, RankSummary& summary)
{
    const Rank& rank = whole.rank();
    keepAnswer(summary, kernelsKey(noStep), kernelGroups(whole));
    std::vector<std::vector<SliceId>> workOfStep(rank.steps.size());
    for (const SliceId work : rank.work) {
        if (rank.step[work] != noStep && rank.typeOf(work).workClass != WorkClass::Other)
            workOfStep[rank.step[work]].push_back(work);
    }
    KernelGrouper grouper(rank, KernelGrouping::Name);
    for (StepId step = 0; step < workOfStep.size(); ++step) {
        std::map<std::pair<StringId, WorkClass>, DurationStats> byName;
        for (const SliceId work : workOfStep[step])
            byName[{grouper.groupOf(work), rank.typeOf(work).workClass}].add(rank.duration[work]);
        std::vector<KernelGroup> groups;
        groups.reserve(byName.size());
        for (const auto& [key, stats] : byName)
            groups.push_back({key.second, std::string(grouper.nameOf(key.first)), stats});
        if (!groups.empty())
            keepAnswer(summary, kernelsKey(step), groups);
    }
}

} // namespace traceloom
