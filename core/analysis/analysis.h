#pragma once

#include "core/analysis/table.h"
#include "core/model/scope.h"

#include <any>

namespace traceloom {

// A pure function of one rank and a scope, plus a merge. No analysis needs two ranks in memory at once.
struct Analysis {
    std::string name;
    std::string title;
    std::string explanation; // one line
    std::string whenEmpty;   // why there may be no rows, and what to record
    std::vector<Column> columns;
    std::function<std::any(const ScopedRank&)> ofRank;
    // Gets what `ofRank` returned for each rank in scope, in order. If unset, those are rows and are joined.
    std::function<std::vector<Row>(std::vector<std::any>&, const Job&)> merge;
};

// Runs several analyses in one parallel pass over the ranks. Throws Cancelled.
std::vector<Table> runAnalyses(std::span<const Analysis* const> analyses, const Job& job, const Scope& scope,
                               const Execution& execution = {});

inline const std::string noDeviceWork = "There is no GPU work in this scope. To record it, pass "
                                        "ProfilerActivity.CUDA in the profiler's activities.";

} // namespace traceloom
