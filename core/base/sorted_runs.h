#pragma once

#include <algorithm>
#include <vector>

namespace traceloom {

// Sorts stably what lies between the first and the last of `bounds`, of which each part is sorted already.
template <class Iterator, class Less>
void mergeRuns(const std::vector<Iterator>& bounds, Less less)
{
    const std::size_t runs = bounds.size() - 1;
    for (std::size_t width = 1; width < runs; width *= 2) {
        for (std::size_t run = 0; run + width < runs; run += 2 * width) {
            const Iterator middle = bounds[run + width];
            const Iterator end = bounds[std::min(run + 2 * width, runs)];
            // Only the stretch where the two runs interleave has to move.
            std::inplace_merge(std::upper_bound(bounds[run], middle, *middle, less), middle,
                               std::lower_bound(middle, end, *(middle - 1), less), less);
        }
    }
}

// A stable sort that is quick for a few long sorted runs, as profilers write them.
template <class Iterator, class Less>
void mergeSortedRuns(Iterator first, Iterator last, Less less)
{
    std::vector<Iterator> bounds{first};
    while (bounds.back() != last)
        bounds.push_back(std::is_sorted_until(bounds.back(), last, less));
    mergeRuns(bounds, less);
}

} // namespace traceloom
