#include "core/base/sequence_match.h"

#include <algorithm>
#include <optional>

namespace traceloom {
namespace {

using Positions = std::pair<std::size_t, std::size_t>;

constexpr std::ptrdiff_t mostEdits = 1024;
// After so many equal items the search starts anew, which keeps it linear for long sequences.
constexpr std::ptrdiff_t convincingRun = 64;

// Myers's search for the fewest edits, up to the ends or a convincing run. Appends the matches on the way there.
std::optional<Positions> matchStretch(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b,
                                      Positions origin, std::vector<Positions>& matches)
{
    struct Run {
        std::ptrdiff_t from = -1; // in `a`; its diagonal gives the place in `b`
        std::ptrdiff_t to = -1;
        bool skippedInA = false;
    };
    std::vector<std::vector<Run>> runs; // by the number of edits, then by how many of them skipped in `a`
    for (std::ptrdiff_t edits = 0; edits <= mostEdits; ++edits) {
        runs.emplace_back(edits + 1);
        for (std::ptrdiff_t inA = 0; inA <= edits; ++inA) {
            const std::ptrdiff_t diagonal = 2 * inA - edits;
            const std::ptrdiff_t beforeA = inA > 0 ? runs[edits - 1][inA - 1].to : -1;
            const std::ptrdiff_t beforeB = inA < edits ? runs[edits - 1][inA].to : -1;
            const std::ptrdiff_t byA = beforeA >= 0 && beforeA < std::ssize(a) ? beforeA + 1 : -1;
            const std::ptrdiff_t byB = beforeB >= 0 && beforeB - diagonal <= std::ssize(b) ? beforeB : -1;
            std::ptrdiff_t x = edits == 0 ? 0 : std::max(byA, byB);
            if (x < 0)
                continue;
            Run& run = runs[edits][inA] = {x, x, byA > byB};
            while (x < std::ssize(a) && x - diagonal < std::ssize(b) && a[x] == b[x - diagonal])
                run.to = ++x;
            if (run.to - run.from < convincingRun && (x < std::ssize(a) || x - diagonal < std::ssize(b)))
                continue;
            const auto first = std::ssize(matches);
            for (; edits >= 0; inA -= runs[edits][inA].skippedInA ? 1 : 0, --edits) {
                for (std::ptrdiff_t at = runs[edits][inA].to; at-- > runs[edits][inA].from;)
                    matches.emplace_back(origin.first + at, origin.second + at - (2 * inA - edits));
            }
            std::reverse(matches.begin() + first, matches.end());
            return Positions(origin.first + x, origin.second + x - diagonal);
        }
    }
    return std::nullopt;
}

} // namespace

std::vector<Positions> matchSequences(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b)
{
    std::vector<Positions> matches;
    for (std::optional<Positions> at = Positions(); at && at->first < a.size() && at->second < b.size();)
        at = matchStretch(a.subspan(at->first), b.subspan(at->second), *at, matches);
    return matches;
}

} // namespace traceloom
