#include "core/analysis/highlight_queries.h"

#include "core/index/rank_index.h"

#include <algorithm>

namespace traceloom {
namespace {

template <class IsWanted>
std::vector<SliceIndex> slicesWhere(const ScopedRank& scoped, IsWanted isWanted)
{
    std::vector<SliceIndex> found;
    scoped.forEachSlice([&](SliceIndex slice, TimeRange) {
        if (isWanted(slice))
            found.push_back(slice);
    });
    return found;
}

std::vector<SliceIndex> workDuring(const ScopedRank& scoped, ClassCondition condition, ClassSet among)
{
    const Rank& rank = scoped.rank();
    std::vector<TimeRange> stretches;
    const auto record = [&](TimeRange stretch, ClassSet running) {
        if (condition.holdsFor(running))
            stretches.push_back(stretch);
    };
    ClassSweep sweep;
    scoped.forEachWork([&](SliceIndex slice, TimeRange range) { sweep.add(range, bitOf(rank.typeOf(slice).workClass), record); });
    sweep.finish(record);

    std::vector<SliceIndex> found;
    auto stretch = stretches.begin();
    scoped.forEachWork([&](SliceIndex slice, TimeRange range) {
        while (stretch != stretches.end() && stretch->end <= range.start)
            ++stretch;
        if (stretch != stretches.end() && stretch->start < range.end && (bitOf(rank.typeOf(slice).workClass) & among) != 0)
            found.push_back(slice);
    });
    return found;
}

std::vector<SliceIndex> slicesMatching(const ScopedRank& scoped, const TextSearch& search)
{
    const Rank& rank = scoped.rank();
    std::vector<std::optional<bool>> verdicts(rank.strings.size());
    const auto matches = [&](StringId id) {
        if (!verdicts[id])
            verdicts[id] = id != 0 && search.matches(rank.strings[id]);
        return *verdicts[id];
    };
    std::vector<char> typeMatches;
    for (const SliceType& type : rank.types)
        typeMatches.push_back(matches(type.name) ? 1 : 0);
    std::vector<char> setMatches(rank.argStore.setCount());
    for (ArgSetId set = 0; search.includesArgs && set < setMatches.size(); ++set) {
        const auto args = rank.argStore.set(set);
        setMatches[set] = std::any_of(args.begin(), args.end(), [&](const Arg& arg) { return matches(arg.text); }) ? 1 : 0;
    }
    return slicesWhere(scoped, [&](SliceIndex slice) {
        if (typeMatches[rank.type[slice]] != 0 || setMatches[rank.args[slice].set] != 0)
            return true;
        if (!search.id)
            return false;
        const auto ids = rank.argStore.ids(rank.args[slice]);
        return std::find(ids.begin(), ids.end(), *search.id) != ids.end();
    });
}

} // namespace

HighlightQuery kernelGroupQuery(KernelGrouping grouping, WorkClass workClass, std::string name, std::optional<int> onlyRank)
{
    std::string label = displayName(name, grouping == KernelGrouping::Name ? Role::Work : Role::Operator);
    if (onlyRank)
        label += " on rank " + std::to_string(*onlyRank);
    std::string key = "kernels " + std::to_string(int(grouping)) + std::to_string(int(workClass)) + label + name;
    return {std::move(label), std::move(key), [=, name = std::move(name)](const ScopedRank& scoped) {
                std::vector<SliceIndex> found;
                if (onlyRank && *onlyRank != scoped.number())
                    return found;
                KernelGrouper grouper(scoped.rank(), grouping);
                scoped.forEachWork([&](SliceIndex slice, TimeRange) {
                    if (scoped.rank().typeOf(slice).workClass == workClass && grouper.nameOf(grouper.groupOf(slice)) == name)
                        found.push_back(slice);
                });
                return found;
            }};
}

HighlightQuery classQuery(std::string label, ClassCondition condition, ClassSet among)
{
    std::string key = "class " + label;
    return {std::move(label), std::move(key),
            [condition, among](const ScopedRank& scoped) { return workDuring(scoped, condition, among); }};
}

HighlightQuery nameQuery(std::string name, std::string label)
{
    std::string key = "name " + name;
    return {std::move(label), std::move(key), [name = std::move(name)](const ScopedRank& scoped) {
                const Rank& rank = scoped.rank();
                const std::optional<StringId> id = rank.strings.find(name);
                return id ? slicesWhere(scoped, [&](SliceIndex slice) { return rank.typeOf(slice).name == *id; })
                          : std::vector<SliceIndex>();
            }};
}

HighlightQuery searchQuery(TextSearch search)
{
    std::string label = search.label;
    std::string key = (search.includesArgs ? "search " : "search names ") + label;
    return {std::move(label), std::move(key),
            [search = std::move(search)](const ScopedRank& scoped) { return slicesMatching(scoped, search); }};
}

} // namespace traceloom
