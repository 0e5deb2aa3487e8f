#pragma once

#include "core/analysis/highlight/highlight.h"
#include "core/analysis/kernels/kernel_groups.h"
#include "core/analysis/time/class_times.h"

namespace traceloom {

// The work in one row of the kernel table, on one rank or on all.
HighlightQuery kernelGroupQuery(KernelGrouping grouping, WorkClass workClass, std::string name,
                                std::optional<int> onlyRank = std::nullopt);

// The work of the classes `among` that runs at some instant at which the condition holds.
HighlightQuery classQuery(std::string label, ClassCondition condition, ClassSet among);

// All slices of a name.
HighlightQuery nameQuery(std::string name, std::string label);

struct TextSearch {
    std::string text; // as typed
    bool isExpression = false;
    bool includesArgs = true;
    std::function<bool(std::string_view)> matches;
};

// Each distinct name and arg is tested once, however many slices have it.
HighlightQuery searchQuery(TextSearch search);

} // namespace traceloom
