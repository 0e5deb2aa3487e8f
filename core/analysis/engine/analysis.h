#pragma once

#include "core/analysis/engine/chart.h"
#include "core/analysis/engine/parameters.h"
#include "core/analysis/engine/partial.h"
#include "core/analysis/highlight/highlight.h"
#include "core/producers/advice.h"

#include <functional>
#include <set>

namespace traceloom {

struct Analysis;
struct Answer;
enum class FlameBaseline : std::uint8_t;

// Where an analysis is shown. From Model on, these are the user's questions, by which the window groups them.
enum class Topic : std::uint8_t {
    None,     // only as a table
    Summary,  // the first page
    Headline, // beside the timeline, in a panel of its own
    Model,
    Time,
    Idle,
    Fusion,
    Path,
    WhatIf,
    Allocations,
    Memory,
    Hardware,
    Programs,
    Ranks,
    Comparison
};
std::string_view questionOf(Topic topic);

struct AnalysisContext {
    const Job& job;
    const Scope& scope;
    const Parameters& parameters;
    const Execution& execution;
    const Highlight* highlight = nullptr;
    std::vector<Diagnostic> notes; // those of earlier analyses of the same run, and then its own
    std::vector<Chart> charts;     // from a merge, of what is in no row
};

struct RowRequest {
    const Job& job;
    const Parameters& parameters;
    const RowFilter& filter;
    const std::set<std::string>* names = nullptr; // what `namesOf` gave
};

// A chart with the analysis whose rows its filters name. Null where they name none.
struct LinkedChart {
    Chart chart;
    const Analysis* analysis = nullptr;
};

struct ErasedPart {
    const JobRank* rank = nullptr;
    ErasedList value;
};

// A partial result for each rank, and a merge. No analysis needs two ranks in memory at once.
struct RowMaker {
    std::function<ErasedList(const ScopedRank&, const AnalysisContext&)> ofRank;
    // Gets the parts of the ranks that were not left out, in order.
    std::function<ErasedList(std::span<const ErasedPart>, AnalysisContext&)> merge;
    // Set if a rank's part is its rows, and those of the whole rank under the standard settings are stored.
    ErasedList (*blankRows)(std::size_t) = nullptr;
};

// For rows that a panel reads itself, which the host of a remote job must therefore send. `take` throws BadEncoding.
struct RowCodec {
    void (*put)(Encoder&, const ErasedList&) = nullptr;
    ErasedList (*take)(Decoder&) = nullptr;
};

using ChartMaker = std::function<void(Answer&, const AnalysisContext&)>; // adds to the answer's
using LitTest = std::function<bool(const void* row, const LitSlices&)>;
using RankChooser = std::vector<const JobRank*> (*)(const AnalysisContext&);
using SliceFinder = Matches (*)(const ScopedRank&, const RowRequest&);
using NameFinder = std::set<std::string> (*)(const RowFilter&, const AnalysisContext&);

struct Naming {
    std::string name; // as scripts know it
    std::string title;
    std::string explanation; // one line
    Absence whenEmpty;
};

// With a topic, an analysis is also a page of a panel, an export and a part of the HTML report.
struct Placement {
    Topic topic = Topic::None;
    std::string tab;       // a word or two
    std::string howToRead; // one sentence
};

// An entry of the registry. One that has rows is made from an AnalysisOf, where the members are explained.
struct Analysis : Naming, Placement {
    std::vector<const Parameter*> parameters;
    RowMaker rows;
    std::vector<StoredPartial> stored;
    bool comparesRuns = false;
    RankChooser ranksOf = nullptr;
    ChartMaker charts;
    SliceFinder slicesOf = nullptr;
    NameFinder namesOf = nullptr;
    LitTest isLit;
    bool setsScope = false;
    std::vector<Column> columns;
    std::vector<std::string> keys;
    std::vector<BarRecipe> bars;

    bool takesNotes = false;                                 // it is merged after the others of a run
    bool (*suitsReport)(const Job&) = nullptr;               // unset if the HTML report of every job has it
    void (*fitColumns)(Table&, const Parameters&) = nullptr; // where the settings decide what they are
    bool choosesSteps = false;          // a click makes a filter's "step", or its "phase" and "steps", the scope
    std::optional<FlameBaseline> flame; // its picture is a flame graph
    RowCodec rowCodec;
    std::string besideTableOf; // the analysis whose table that stands beside

    // Whether it is one of the tables that scripts can ask for. Its settings are then the user's to set by name.
    bool isTable() const { return !columns.empty() && topic != Topic::Headline; }
};

struct Answer {
    const Analysis* analysis = nullptr;
    ErasedList rows;                    // unset if they were computed on another machine, and have no RowCodec
    Table table;                        // its notes name the ranks that it lacks
    std::vector<LinkedChart> charts;    // none if there are no rows where there could be some
    std::optional<RemoteCaller> remote; // of a remote job, whose host can tell the lit rows

    void addChart(Chart chart);
    // The chart at that position; blank unless there are bars.
    const Bars& barsAt(std::size_t position) const;
    // For each row, whether it has a slice of the highlight. Empty if there is none, or the analysis cannot tell.
    std::vector<char> litRows(const Highlight* highlight, const std::stop_token& stop = {}) const;
};

// Runs several analyses in one parallel pass over the ranks, on this machine. Throws Cancelled.
std::vector<Answer> answersHere(std::span<const Analysis* const> analyses, const AnalysisContext& request,
                                bool withCharts, std::vector<Diagnostic> earlierNotes = {});
// These do the same, on the host of a remote job where that saves fetching slices.
std::vector<Answer> answersOf(std::span<const Analysis* const> analyses, const AnalysisContext& request);
Answer answerOf(const Analysis& analysis, const AnalysisContext& request);
// Without charts.
std::vector<Table> runAnalyses(std::span<const Analysis* const> analyses, const Job& job, const Scope& scope,
                               const Execution& execution = {}, const Parameters& parameters = {});

// Puts into the summary of a rank all that the analysis can answer from without its slices.
void storePartials(const Analysis& analysis, const ScopedRank& whole, RankSummary& summary);

// Whether some ranks in scope had to be left out.
bool lacksRanks(const Table& table);

inline constexpr Absence noDeviceWork{"There is no GPU work in this scope.", Recording::DeviceWork};
inline constexpr Absence noLaunches{"No GPU work in this scope has a recorded launch.", Recording::Launches};

} // namespace traceloom
