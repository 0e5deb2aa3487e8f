#pragma once

#include "core/analysis/engine/chart.h"
#include "core/analysis/engine/parameters.h"
#include "core/analysis/engine/table.h"
#include "core/analysis/highlight/highlight.h"
#include "core/model/scope.h"

#include <any>
#include <functional>
#include <set>

namespace traceloom {

// The user's question that an analysis answers. The window groups them by it, in this order.
enum class Topic : std::uint8_t { None, Time, Idle, Fusion, Path, Memory, Hardware, Programs, Ranks, Comparison };

std::string_view questionOf(Topic topic);

struct AnalysisContext {
    const Job& job;
    const Scope& scope;
    const Parameters& parameters;
    const Execution& execution;
    std::vector<Diagnostic> notes; // those of earlier analyses of the same run, and then its own
};

struct RowRequest {
    const Job& job;
    const Parameters& parameters;
    const RowFilter& filter;
    const std::set<std::string>* names = nullptr; // what `namesOf` gave
};

using ChartMaker = std::function<std::vector<Chart>(const Table&, const AnalysisContext&)>;

// What makes a table a panel and a picture.
struct AnalysisView {
    Topic topic = Topic::None;
    std::string tab;               // a word or two
    std::string howToRead;         // one sentence
    std::vector<std::string> keys; // the columns that tell a row's slices
    ChartMaker charts;
    // Asked of each rank in scope or, if the filter has a "rank", of that one.
    std::function<Matches(const ScopedRank&, const RowRequest&)> slicesOf;
    // For rows that stand for names which only all ranks together can tell.
    std::function<std::set<std::string>(const RowFilter&, const AnalysisContext&)> namesOf;
    // A row also sets the scope: to its "rank" and "peer", and its "shown_step".
    bool setsScope = false;
};

// A pure function of one rank and a scope, plus a merge. No analysis needs two ranks in memory at once.
struct Analysis {
    std::string name;
    std::string title;
    std::string explanation; // one line
    std::string whenEmpty;   // why there may be no rows, and what to record
    std::vector<Column> columns;
    std::vector<const Parameter*> parameters;
    std::function<std::any(const ScopedRank&, const Parameters&)> ofRank;
    // Gets what `ofRank` returned for each rank in scope that was not left out, in order. If unset, those are rows and
    // are joined.
    std::function<std::vector<Row>(std::vector<std::any>&, AnalysisContext&)> merge;
    bool comparesRuns = false; // then the ranks of the other run follow the job's
    // Puts into a rank's summary what `ofRank` can answer from, with no slices.
    std::function<void(const ScopedRank&, RankSummary&)> keep;
    AnalysisView view;
};

// The same analysis, whose first column is the rank, with its rows for a whole rank under the standard settings kept in
// the rank's summary.
Analysis keepingRows(Analysis analysis);

// Runs several analyses in one parallel pass over the ranks. A table's notes name the ranks that it lacks.
// Throws Cancelled.
std::vector<Table> runAnalyses(std::span<const Analysis* const> analyses, const Job& job, const Scope& scope,
                               const Execution& execution = {}, const Parameters& parameters = {});

// The text without its sentences on how to call PyTorch's profiler, if another one recorded the job.
std::string adviceFor(const Job& job, const std::string& text);

// Whether some ranks in scope had to be left out.
bool lacksRanks(const Table& table);

ChartMaker barCharts(std::vector<BarRecipe> recipes);

// The slices in scope for which isWanted(type, its name) holds.
template <class IsWanted>
std::vector<SliceId> slicesOfTypes(const ScopedRank& scoped, IsWanted isWanted)
{
    const std::vector<char> marked = scoped.rank().typesWhere(isWanted);
    std::vector<SliceId> found;
    if (std::ranges::count(marked, 1) == 0)
        return found;
    scoped.forEachSlice([&](SliceId slice, TimeRange) {
        if (marked[scoped.rank().type[slice]] != 0)
            found.push_back(slice);
    });
    return found;
}

inline const Column rankColumn{"rank", "Rank", Unit::Id};

inline const std::string noDeviceWork = "There is no GPU work in this scope. To record it, pass "
                                        "ProfilerActivity.CUDA in the profiler's activities.";
inline const std::string noLaunches = "No GPU work in this scope has a recorded launch. To record both, pass "
                                      "ProfilerActivity.CPU and ProfilerActivity.CUDA in the profiler's activities.";
inline const std::string noSteps = "No step is in this scope. To mark steps, give the profiler a schedule and call "
                                   "its step() after each.";

} // namespace traceloom
