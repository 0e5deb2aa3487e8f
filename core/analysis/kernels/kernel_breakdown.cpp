#include "core/analysis/kernels/kernel_breakdown.h"

#include "core/layout/rank_layout.h"

#include <algorithm>
#include <set>

namespace traceloom {
namespace {

void appendKernelRows(std::vector<KernelRow>& rows, std::optional<int> rank, std::vector<KernelGroup> groups)
{
    Nanos sum = 0;
    for (const KernelGroup& group : groups)
        sum += group.stats.total;
    for (KernelGroup& group : groups) {
        const double share = sum > 0 ? 100.0 * double(group.stats.total) / double(sum) : 0;
        rows.push_back({rank, std::move(group), {}, share});
    }
}

std::vector<std::string_view> wordsOf(std::string_view name)
{
    constexpr std::string_view separators = " <>(){}[],:*&#";
    std::vector<std::string_view> words;
    for (std::size_t at = name.find_first_not_of(separators); at != std::string_view::npos;) {
        const std::size_t end = std::min(name.find_first_of(separators, at), name.size());
        if (const std::string_view word = name.substr(at, end - at); std::ranges::count(words, word) == 0)
            words.push_back(word);
        at = name.find_first_not_of(separators, end);
    }
    return words;
}

// The word that is rarest among the look-alikes, and of those the longest, is nearly always the functor.
std::map<std::string_view, std::string_view> tellingWords(const std::set<std::string_view>& names)
{
    std::map<std::string_view, std::size_t> uses;
    for (const std::string_view name : names) {
        for (const std::string_view word : wordsOf(name))
            ++uses[word];
    }
    std::map<std::string_view, std::string_view> telling;
    for (const std::string_view name : names) {
        std::vector<std::string_view> words = wordsOf(name);
        std::erase_if(words, [&](std::string_view word) { return uses[word] == names.size(); });
        const auto rarity = [&](std::string_view word) {
            return std::tuple(word.size() < 8, uses[word], -std::ssize(word));
        };
        if (!words.empty())
            telling[name] = std::ranges::min(words, {}, rarity);
    }
    return telling;
}

void labelRows(KernelBreakdown& breakdown)
{
    const Role role = breakdown.options.grouping == KernelGrouping::Name ? Role::Work : Role::Operator;
    std::map<std::string_view, std::string> labels;
    std::map<std::string, std::set<std::string_view>> namesByLabel;
    for (const KernelRow& row : breakdown.rows) {
        if (const auto [entry, isNew] = labels.try_emplace(row.group.name); isNew)
            namesByLabel[entry->second = displayName(row.group.name, role)].insert(row.group.name);
    }
    for (const auto& entry : namesByLabel) {
        for (const auto& [name, word] : tellingWords(entry.second))
            labels[name] += " · " + displayName(word, Role::Operator);
    }
    for (KernelRow& row : breakdown.rows)
        row.label = labels[row.group.name];
}

} // namespace

KernelBreakdown kernelBreakdown(const Job& job, const Scope& scope, const KernelBreakdownOptions& options,
                                const Highlight* highlight, const Execution& execution)
{
    auto ofRanks = mapRanks(job, scope, execution, [&](const ScopedRank& scoped) {
        const RankHighlight* own = highlightOf(highlight, scoped);
        return std::tuple(scoped.number(), classTimes(scoped, own), kernelGroups(scoped, options.grouping, own));
    });
    KernelBreakdown breakdown{options};
    std::vector<std::vector<KernelGroup>> toMerge;
    for (auto& [number, times, groups] : ofRanks) {
        breakdown.times += times;
        if (options.isPerRank)
            appendKernelRows(breakdown.rows, number, std::move(groups));
        else
            toMerge.push_back(std::move(groups));
    }
    appendKernelRows(breakdown.rows, std::nullopt, mergeKernelGroups(toMerge));
    std::stable_sort(breakdown.rows.begin(), breakdown.rows.end(),
                     [](const KernelRow& a, const KernelRow& b) { return a.group.stats.total > b.group.stats.total; });
    labelRows(breakdown);
    return breakdown;
}

} // namespace traceloom
