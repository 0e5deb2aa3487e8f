#pragma once

#include "core/structure/threads/backward_threads.h"

#include <span>

namespace traceloom {

// Callers beyond these are not looked at, so that a deep recursion costs no more.
constexpr int mostCallersSeen = 256;

// Says where in the user's code a slice comes from: the innermost Python frame that is no library's, or else the chain
// of annotations and operators around it.
class CodePlaces {
public:
    explicit CodePlaces(const Rank& rank);

    // Empty if nothing lies around it.
    std::string of(SliceId slice) const;
    // Other than the marker of a step.
    bool isOperatorOrAnnotation(SliceId slice) const;

private:
    const Rank& m_rank;
    std::vector<char> m_marksSteps;
    mutable std::vector<std::optional<bool>> m_isUsers; // by type
    mutable std::optional<BackwardThreads> m_backward;
};

// The same from names alone, the innermost first.
std::string placeAmong(std::span<const std::string_view> stack);

} // namespace traceloom
