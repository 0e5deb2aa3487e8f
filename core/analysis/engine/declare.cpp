#include "core/analysis/engine/declare.h"

#include <algorithm>

namespace traceloom {

std::vector<LinkedChart> linkedTo(const Analysis& analysis, std::vector<Chart> charts)
{
    std::vector<LinkedChart> linked;
    linked.reserve(charts.size());
    for (Chart& chart : charts)
        linked.push_back({std::move(chart), &analysis});
    return linked;
}

std::vector<SliceId> slicesOfTypes(const ScopedRank& scoped,
                                   const std::function<bool(const SliceType&, std::string_view)>& isWanted)
{
    const std::vector<char> marked = scoped.rank().typesWhere(std::cref(isWanted));
    std::vector<SliceId> found;
    if (std::ranges::count(marked, 1) == 0)
        return found;
    scoped.forEachSlice([&](SliceId slice, TimeRange) {
        if (marked[scoped.rank().type[slice]] != 0)
            found.push_back(slice);
    });
    return found;
}

} // namespace traceloom
