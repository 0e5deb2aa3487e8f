#pragma once

#include "core/analysis/engine/row_filter.h"
#include "core/analysis/engine/swatch.h"

namespace traceloom {

// What the pictures of an analysis show. Each part has the filter of the rows that it stands for.
// All text is plain, and safe to print.

struct Series {
    std::string name;
    Swatch swatch = Swatch::Computation;
    RowFilter filter;
    std::string note; // in the legend, after its name
};

struct Bar {
    std::string label;
    std::vector<double> values; // one for each series
    RowFilter filter;
    std::string note; // at its right end; without one, the sum
    std::string fullName;
    std::vector<double> lit; // the highlighted part of each value

    double sum() const;
};

enum class BarStyle : std::uint8_t {
    Compact, // beside other charts; the rest take the whole width
    Strip,   // one bar under its legend
    Scaled,  // over a time axis
    Ranking, // the same, with as many of the first bars as there is room for
};

struct Bars {
    std::string title;
    Unit unit = Unit::Time;
    std::vector<Series> series;
    std::vector<Bar> bars;
    BarStyle style = BarStyle::Compact;
    std::string noteTitle;
    std::string whenEmpty;
    bool hasHighlight = false;
    std::size_t barsLeftOut = 0; // from a ranking
};

struct AreaMark {
    Nanos time = 0;
    std::string label;
    bool isAlarming = false;
};

// Stacked amounts over time. Each holds until the next time.
struct Areas {
    std::string title;
    Unit unit = Unit::Bytes;
    std::vector<Series> series;
    std::vector<Nanos> times;                // ascending, from the chart's origin
    std::vector<std::vector<double>> values; // by time, then by series
    std::size_t peak = 0;
    RowFilter peakFilter;
    std::string lineName;
    std::vector<double> line; // by time, above the stack; may be empty
    std::vector<AreaMark> marks;
    std::optional<Nanos> cursor;
    // If set, a time can be chosen. Its filter is this one with "at", in microseconds.
    std::optional<RowFilter> momentFilter;
    bool countsEvents = false; // each as a microsecond
};

struct Axis {
    std::string title;
    Unit unit = Unit::Quantity;
    bool isLinear = false; // else logarithmic, and its values are positive
};

struct Dot {
    double x = 0;
    double y = 0;
    std::size_t series = 0;
    std::string label;
    RowFilter filter;
    std::vector<std::pair<std::string, std::string>> facts; // for its tooltip
    std::optional<double> area;                             // as a share of the largest
    bool isDimmed = false;
};

// It runs on level from its last point, and has a short name at its end.
struct ChartLine {
    std::string name;
    std::vector<std::pair<double, double>> points;
};

struct Dots {
    std::string title;
    Axis x;
    Axis y;
    std::vector<Series> series;
    std::vector<Dot> dots;
    std::vector<ChartLine> lines;
};

struct Branch {
    int depth = 0;
    Bar bar;
    bool isDimmed = false;
};

// Bars of things that lie within one another. Each is followed by those within it.
struct Tree {
    std::string title;
    std::vector<Series> series;
    std::vector<Branch> branches;
};

// Ranks by steps. A cell's filter is its "rank" and its "step".
struct HeatMap {
    std::string title;
    Unit unit = Unit::Time;
    std::vector<std::int64_t> ranks;
    std::vector<std::int64_t> steps;
    std::vector<std::optional<double>> values; // by rank, then by step
    double neutral = 0;                        // has no colour
    double leastReach = 0;                     // so that noise alone does not get the full colour
    Swatch swatch = Swatch::Slower;            // of values above the neutral one
    // Set where it is ranks by ranks: what the rows and the columns stand for. The filter then has a "peer" for a step.
    std::optional<std::pair<std::string, std::string>> pairWords;
};

struct LaneBlock {
    enum Level : std::uint8_t { Whole, Upper, Lower };

    double start = 0; // in nanoseconds from the chart's origin
    double end = 0;
    Swatch swatch = Swatch::Computation;
    Level level = Whole;
    std::string label;
    std::string title; // a block without one cannot be pointed at
    RowFilter filter;
};

struct ChartLane {
    std::string title;
    std::string note; // at its right end
    RowFilter filter;
    std::vector<LaneBlock> blocks; // the later on top
    std::string group;             // stands before the first lane of a group
};

// Blocks in lanes over one time axis.
struct Lanes {
    std::string title;
    std::vector<Series> series;
    std::vector<ChartLane> lanes;
};

struct Facts {
    std::string title;
    std::vector<std::pair<std::string, std::string>> lines;
};

struct Statement {
    std::string figure; // stands in front
    std::string text;
    bool isAlarming = false;
    std::optional<RowFilter> filter;
};

struct Statements {
    std::string title;
    std::vector<Statement> lines;
};

using Chart = std::variant<Bars, Areas, Dots, HeatMap, Lanes, Facts, Statements, Tree>;

// How to make bars of a table's rows. Analyses write a BarsOf, which names members instead.
struct BarRecipe {
    std::string title;
    std::vector<std::string> by;
    std::string value;
    std::vector<Swatch> swatches;
    std::string stack;
    std::vector<std::string> stackOrder;
    bool takesHighest = false;
};

constexpr std::size_t mostRankedBars = 20;

// Bars by rank or step are all kept, in their order. Of others, the longest are.
Bars barsOf(const Table& table, const BarRecipe& recipe);
// Sorts them, longest first, and says in the title how many were left out.
void keepLongest(Bars& chart, std::size_t count = mostRankedBars);

// Where bars of different full names have one label.
void tellApart(Bars& chart);

// `cells` are rank, step and value.
HeatMap heatMapOf(std::string title, Unit unit,
                  const std::vector<std::tuple<std::int64_t, std::int64_t, double>>& cells);

// A colour for the nth of some things that have none of their own.
Swatch nthSwatch(std::size_t n);

} // namespace traceloom
