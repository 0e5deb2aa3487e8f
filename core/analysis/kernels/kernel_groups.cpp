#include "core/analysis/kernels/kernel_groups.h"

#include <algorithm>
#include <map>

namespace traceloom {

namespace {

void sortByTotal(std::vector<KernelGroup>& groups)
{
    std::sort(groups.begin(), groups.end(), [](const KernelGroup& a, const KernelGroup& b) {
        return std::tie(b.stats.total, a.name, a.secondName, a.workClass) <
               std::tie(a.stats.total, b.name, b.secondName, b.workClass);
    });
}

std::vector<KernelGroup> groupWork(const ScopedRank& scoped, KernelGroupings groupings = {},
                                   const RankHighlight* highlight = nullptr,
                                   AnnotationSource source = AnnotationSource::Launch)
{
    constexpr auto classCount = std::size_t(WorkClass::None);
    KernelGrouper grouper(scoped.rank(), groupings, source);
    const Rank& rank = scoped.rank();
    std::vector<KernelGroup> groups;
    scoped.forEachWork([&](SliceId slice, TimeRange range) {
        const WorkClass workClass = rank.typeOf(slice).workClass;
        if (workClass == WorkClass::Other && !groupings.has(KernelGrouping::Annotation))
            return;
        const std::size_t id = grouper.groupOf(slice);
        const std::size_t at = id * classCount + std::size_t(workClass);
        if (at >= groups.size())
            groups.resize(at + 1);
        KernelGroup& group = groups[at];
        if (group.stats.count == 0)
            group = {.workClass = workClass,
                     .name = std::string(grouper.nameOf(id)),
                     .secondName = std::string(grouper.secondNameOf(id))};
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
    KernelGrouper grouper(rank, {});
    std::vector<std::map<std::pair<std::size_t, WorkClass>, DurationStats>> sums(rank.steps.size());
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

std::vector<KernelGroup> kernelGroups(const ScopedRank& scoped, KernelGroupings groupings,
                                      const RankHighlight* highlight, AnnotationSource source)
{
    return groupings.isOnly(KernelGrouping::Name) && highlight == nullptr
               ? kernelGroupsPartial(scoped)
               : groupWork(scoped, groupings, highlight, source);
}

std::vector<KernelGroup> mergeKernelGroups(std::span<const std::vector<KernelGroup>> ofRanks)
{
    std::vector<KernelGroup> merged;
    std::map<std::tuple<WorkClass, std::string_view, std::string_view>, std::size_t> positions;
    for (const std::vector<KernelGroup>& groups : ofRanks) {
        for (const KernelGroup& group : groups) {
            const auto [entry, isNew] =
                positions.try_emplace({group.workClass, group.name, group.secondName}, merged.size());
            if (isNew)
                merged.push_back({.workClass = group.workClass, .name = group.name, .secondName = group.secondName});
            merged[entry->second].stats.add(group.stats);
            merged[entry->second].litTime += group.litTime;
        }
    }
    sortByTotal(merged);
    return merged;
}

Matches workOfGroups(const ScopedRank& scoped, KernelGroupings groupings, AnnotationSource source,
                     const OfGroup<bool>& isWanted)
{
    KernelGrouper grouper(scoped.rank(), groupings, source);
    std::vector<bool> verdicts;
    Matches found;
    scoped.forEachWork([&](SliceId work, TimeRange) {
        const std::size_t group = grouper.groupOf(work);
        if (group == verdicts.size())
            verdicts.push_back(isWanted(grouper.nameOf(group), grouper.secondNameOf(group)));
        if (verdicts[group])
            found.slices.push_back(work);
    });
    return found;
}

std::set<std::string> litGroupsOf(const RankHighlight& highlight, KernelGroupings groupings, AnnotationSource source,
                                  const OfGroup<std::string>& keyOf)
{
    KernelGrouper grouper(*highlight.place.data, groupings, source);
    std::set<std::string> keys;
    std::size_t groupCount = 0;
    for (const SliceId work : highlight.place.data->work) {
        if (highlight.isLit(work) && grouper.groupOf(work) == groupCount) {
            keys.insert(keyOf(grouper.nameOf(groupCount), grouper.secondNameOf(groupCount)));
            ++groupCount;
        }
    }
    return keys;
}

bool hasLitGroup(const LitSlices& lit, int rank, KernelGroupings groupings, std::string_view name,
                 std::string_view secondName, AnnotationSource source)
{
    const auto keyOf = [](std::string_view first, std::string_view second) {
        return std::string(first).append(1, '\0').append(second);
    };
    return lit.hasKey(rank, keyOf(name, secondName),
                      [&](const RankHighlight& own) { return litGroupsOf(own, groupings, source, keyOf); });
}

const Partial<std::vector<KernelGroup>> kernelGroupsPartial{
    .key = "kernel_groups",
    .ofSlices = [](const ScopedRank& scoped) { return groupWork(scoped); },
    .ofSlicesByStep = groupWorkOfSteps,
    .joinSteps = [](auto steps, const auto&) { return std::optional(mergeKernelGroups(steps)); },
    .isSound =
        [](const std::vector<KernelGroup>& groups) {
            return std::ranges::all_of(groups, [](const KernelGroup& group) {
                return group.workClass <= WorkClass::Memory && std::uint64_t(group.stats.count) <= mostRowsOfARank;
            });
        }};

} // namespace traceloom
