#include "core/analysis/highlight/highlight_queries.h"

#include "core/base/text.h"

#include <algorithm>

namespace traceloom {
namespace {

Matches workDuring(const ScopedRank& scoped, ClassCondition condition, ClassSet among)
{
    const Rank& rank = scoped.rank();
    std::vector<TimeRange> stretches;
    const auto record = [&](TimeRange stretch, ClassSet running) {
        if (condition.holdsFor(running))
            stretches.push_back(stretch);
    };
    ClassSweep sweep;
    scoped.forEachWork(
        [&](SliceId slice, TimeRange range) { sweep.add(range, bitOf(rank.typeOf(slice).workClass), record); });
    sweep.finish(record);

    std::vector<SliceId> found;
    auto stretch = stretches.begin();
    scoped.forEachWork([&](SliceId slice, TimeRange range) {
        while (stretch != stretches.end() && stretch->end <= range.start)
            ++stretch;
        if (stretch != stretches.end() && stretch->start < range.end &&
            (bitOf(rank.typeOf(slice).workClass) & among) != 0)
            found.push_back(slice);
    });
    Matches matches(std::move(found));
    matches.litTime = std::move(stretches);
    return matches;
}

std::vector<SliceId> slicesMatching(const ScopedRank& scoped, const TextSearch& search)
{
    const Rank& rank = scoped.rank();
    std::vector<std::optional<bool>> verdicts(rank.strings.size());
    const auto matches = [&](StringId text) {
        if (!verdicts[text])
            verdicts[text] = text != 0 && search.matches(rank.strings[text]);
        return *verdicts[text];
    };
    std::vector<char> typeMatches;
    for (const SliceType& type : rank.types)
        typeMatches.push_back(matches(type.name) ? 1 : 0);
    std::vector<char> setMatches(rank.argStore.setCount());
    for (ArgSetId set = 0; search.includesArgs && set < setMatches.size(); ++set) {
        const auto args = rank.argStore.set(set);
        setMatches[set] =
            std::any_of(args.begin(), args.end(), [&](const Arg& arg) { return matches(arg.text); }) ? 1 : 0;
    }
    // Ids are many and all different, so they are compared only as whole numbers.
    const std::optional<std::int64_t> id = search.includesArgs ? parseInteger(search.text) : std::nullopt;
    return slicesWhere(scoped, [&](SliceId slice) {
        if (typeMatches[rank.type[slice]] != 0 || setMatches[rank.args[slice].set] != 0)
            return true;
        if (!id)
            return false;
        const auto ids = rank.argStore.ids(rank.args[slice]);
        return std::find(ids.begin(), ids.end(), *id) != ids.end();
    });
}

} // namespace

HighlightQuery kernelGroupQuery(KernelGrouping grouping, WorkClass workClass, std::string name,
                                std::optional<int> onlyRank)
{
    std::string label = groupLabel(grouping, name);
    QueryRecipe recipe{"kernels", name, std::to_string(int(grouping)), std::to_string(int(workClass))};
    if (onlyRank) {
        label += " on rank " + std::to_string(*onlyRank);
        recipe.push_back(std::to_string(*onlyRank));
    }
    return {std::move(label), std::move(recipe), [=, name = std::move(name)](const ScopedRank& scoped) {
                std::vector<SliceId> found;
                if (onlyRank && *onlyRank != scoped.number())
                    return found;
                KernelGrouper grouper(scoped.rank(), {grouping});
                scoped.forEachWork([&](SliceId slice, TimeRange) {
                    if (scoped.rank().typeOf(slice).workClass == workClass &&
                        grouper.nameOf(grouper.groupOf(slice)) == name)
                        found.push_back(slice);
                });
                return found;
            }};
}

HighlightQuery classQuery(std::string label, ClassCondition condition, ClassSet among)
{
    QueryRecipe recipe{"classes", label};
    for (const ClassSet classes : {condition.with, condition.without, condition.anyOf, among})
        recipe.push_back(std::to_string(classes));
    return {std::move(label), std::move(recipe),
            [condition, among](const ScopedRank& scoped) { return workDuring(scoped, condition, among); }};
}

HighlightQuery nameQuery(std::string name, std::string label)
{
    QueryRecipe recipe{"name", name, label};
    return {std::move(label), std::move(recipe), [name = std::move(name)](const ScopedRank& scoped) {
                return slicesOfTypes(scoped, [&](const SliceType&, std::string_view own) { return own == name; });
            }};
}

HighlightQuery searchQuery(TextSearch search)
{
    std::string label = search.isExpression ? "/" + search.text + "/" : "“" + search.text + "”";
    QueryRecipe recipe{"search", search.text, search.isExpression ? "1" : "0", search.includesArgs ? "1" : "0"};
    return {std::move(label), std::move(recipe),
            [search = std::move(search)](const ScopedRank& scoped) { return slicesMatching(scoped, search); }};
}

} // namespace traceloom
