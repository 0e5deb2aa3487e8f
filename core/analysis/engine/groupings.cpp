#include "core/analysis/engine/groupings.h"

#include "core/base/text.h"

#include <algorithm>

namespace traceloom {

std::string KernelGroupings::text() const
{
    return std::string(termsOf(first).word) + (second ? "," + std::string(termsOf(*second).word) : "");
}

std::string KernelGroupings::title() const
{
    return std::string(termsOf(first).title) + (second ? " and " + toLower(termsOf(*second).title) : "");
}

std::optional<KernelGroupings> parseGroupings(std::string_view text)
{
    std::vector<KernelGrouping> found;
    for (const std::string_view word : split(text, ',')) {
        const auto place =
            std::size_t(std::ranges::find(groupingTerms, trimmed(word), &GroupingTerms::word) - groupingTerms.begin());
        if (place == groupingTerms.size() || found.size() == 2 || std::ranges::count(found, KernelGrouping(place)) > 0)
            return std::nullopt;
        found.push_back(KernelGrouping(place));
    }
    return KernelGroupings{found.front(), found.size() == 2 ? std::optional(found.back()) : std::nullopt};
}

} // namespace traceloom
