#include "core/analysis/serving/iteration_times.h"
#include "core/base/format.h"
#include "core/base/statistics.h"

namespace traceloom {
namespace {

constexpr std::size_t mostIterationDots = 4000;
constexpr std::size_t mostBatchBars = 12;

using IterationList = std::vector<const PlacedIteration*>;

std::string phaseTitle(std::optional<Phase> phase)
{
    return phase ? std::string(titleOf(swatchOf(*phase))) : "Unknown phase";
}

Swatch swatchOfPhase(std::optional<Phase> phase)
{
    return phase ? swatchOf(*phase) : Swatch::OtherWork;
}

// They are of one phase, and may be all of it. A step that holds several iterations need not have theirs.
RowFilter filterOfSteps(const IterationList& iterations, bool isWholePhase = false)
{
    NumberSet steps;
    bool hasPhase = true;
    for (const PlacedIteration* own : iterations) {
        if (own->stepNumber)
            steps.insert(*own->stepNumber);
        hasPhase &= own->hasPhaseOfStep;
    }
    RowFilter filter;
    if (const std::optional<Phase> phase = iterations.front()->batch.phase; phase && hasPhase)
        filter.set("phase", std::string(phaseWords[std::size_t(*phase)]));
    if (!steps.isEmpty() && (!isWholePhase || filter == RowFilter()))
        filter.set("steps", steps.toString());
    return filter;
}

// Ranks that share a batch run it together, so the slowest stands for them.
IterationList slowestOfEachBatch(std::span<const PlacedIteration> iterations)
{
    using Count = std::optional<std::int64_t>;
    std::map<std::tuple<Count, std::size_t, std::optional<Phase>, Count, Count>, const PlacedIteration*> slowest;
    std::size_t placeInStep = 0;
    for (std::size_t i = 0; i < iterations.size(); ++i) {
        const PlacedIteration& own = iterations[i];
        placeInStep =
            i > 0 && iterations[i - 1].rank == own.rank && iterations[i - 1].step == own.step ? placeInStep + 1 : 0;
        if (own.workCount == 0)
            continue;
        const PlacedIteration*& kept =
            slowest[{own.stepNumber, placeInStep, own.batch.phase, own.batch.requests, own.batch.tokens}];
        kept = kept == nullptr || own.range.length() > kept->range.length() ? &own : kept;
    }
    return rowsIn(std::move(slowest));
}

// Its bar is the median time in that series, and then the median gap in the last.
Branch percentileBranch(int depth, const std::string& label, const IterationList& iterations, std::size_t series,
                        std::size_t seriesCount)
{
    std::vector<double> times;
    std::vector<double> gaps;
    for (const PlacedIteration* own : iterations) {
        times.push_back(double(own->range.length()));
        if (own->gap)
            gaps.push_back(double(*own->gap));
    }
    Bar bar{label + " (" + formatCount(std::ssize(times)) + ")", std::vector<double>(seriesCount),
            filterOfSteps(iterations, depth == 0), formatDuration(medianOf(times))};
    if (times.size() > 1)
        bar.note +=
            " · p90 " + formatDuration(percentileOf(times, 90)) + " · p99 " + formatDuration(percentileOf(times, 99));
    bar.values[series] = medianOf(times);
    bar.values.back() = medianOf(gaps);
    return {depth, std::move(bar), std::ranges::none_of(iterations, &PlacedIteration::isInScope)};
}

// Each phase and, below it, its most frequent numbers of requests.
Tree percentileTree(const IterationList& iterations)
{
    std::map<std::optional<Phase>, std::map<std::optional<std::int64_t>, IterationList>> groups;
    for (const PlacedIteration* own : iterations)
        groups[own->batch.phase][own->batch.requests].push_back(own);
    Tree chart{"Median time"};
    for (const auto& [phase, batches] : groups) {
        const auto addBranch = [&](int depth, const std::string& label, const IterationList& own) {
            chart.branches.push_back(percentileBranch(depth, label, own, chart.series.size(), groups.size() + 1));
        };
        IterationList all;
        std::vector<std::int64_t> counts;
        for (const auto& [requests, own] : batches) {
            all.insert(all.end(), own.begin(), own.end());
            if (requests)
                counts.push_back(*requests);
        }
        std::ranges::stable_sort(counts, std::greater(),
                                 [&own = batches](std::int64_t requests) { return own.at(requests).size(); });
        counts.resize(std::min(counts.size(), mostBatchBars / groups.size()));
        std::ranges::sort(counts);
        const bool isOneBatch = batches.size() == 1 && !counts.empty();
        addBranch(0, phaseTitle(phase) + (isOneBatch ? ", " + counted(counts.front(), "request") : ""), all);
        for (const std::int64_t requests : std::span(counts).subspan(isOneBatch ? 1 : 0))
            addBranch(1, counted(requests, "request"), batches.at(requests));
        chart.series.push_back({phaseTitle(phase), swatchOfPhase(phase)});
    }
    chart.series.push_back({"Gap before", Swatch::Idle});
    return chart;
}

std::vector<std::pair<std::string, std::string>> factsOfIteration(const PlacedIteration& own)
{
    std::vector<std::pair<std::string, std::string>> facts{{"Phase", phaseTitle(own.batch.phase)},
                                                           {"Work", formatDuration(double(own.workTime))}};
    if (own.batch.requests)
        facts.emplace_back("Batch", counted(*own.batch.requests, "request") +
                                        (own.batch.tokens ? ", " + counted(*own.batch.tokens, "token") : ""));
    if (own.gap)
        facts.emplace_back("Gap before it", formatDuration(double(*own.gap)));
    return facts;
}

using Measure = std::optional<std::int64_t> (*)(const PlacedIteration&);

Dots dotsOfIterations(const IterationList& iterations, Dots chart, Measure x, Measure y)
{
    std::map<std::optional<Phase>, IterationList> byPhase;
    for (const PlacedIteration* own : iterations) {
        if (x(*own) && y(*own) && (chart.x.isLinear || x(*own) > 0))
            byPhase[own->batch.phase].push_back(own);
    }
    bool isThinned = false;
    for (const auto& [phase, ofPhase] : byPhase) {
        chart.series.push_back({phaseTitle(phase), swatchOfPhase(phase), filterOfSteps(ofPhase, true)});
        // Of each run of neighbours the highest stays, so that no outlier is lost.
        const std::size_t stride = ofPhase.size() * byPhase.size() / mostIterationDots + 1;
        isThinned |= stride > 1;
        for (std::size_t first = 0; first < ofPhase.size(); first += stride) {
            const PlacedIteration& own =
                *std::ranges::max(std::span(ofPhase).subspan(first, std::min(stride, ofPhase.size() - first)), {},
                                  [&](const PlacedIteration* one) { return y(*one); });
            chart.dots.push_back({double(x(own).value_or(0)), double(y(own).value_or(0)), chart.series.size() - 1,
                                  own.stepNumber ? "Step " + std::to_string(*own.stepNumber) : "Iteration",
                                  RowFilter{{"step", cellOf(own.stepNumber)}}, factsOfIteration(own), std::nullopt,
                                  !own.isInScope});
        }
    }
    chart.title += isThinned ? ": downsampled, keeping the maxima" : "";
    return chart;
}

} // namespace

std::vector<Chart> iterationCharts(std::span<const PlacedIteration> iterations)
{
    const IterationList shown = slowestOfEachBatch(iterations);
    if (shown.empty())
        return {};
    const Axis time{"Time", Unit::Time, true};
    const Axis step{"Step", Unit::Id, true};
    const Measure timeOf = [](const PlacedIteration& own) { return std::optional(own.range.length()); };
    const Measure stepOf = [](const PlacedIteration& own) { return own.stepNumber; };
    std::vector<Chart> charts{percentileTree(shown)};
    for (const Dots& chart : {dotsOfIterations(
                                  shown, {"Time by batch size", {"Requests", Unit::Count, true}, time},
                                  [](const PlacedIteration& own) { return own.batch.requests; }, timeOf),
                              dotsOfIterations(
                                  shown, {"Time by tokens", {"Tokens", Unit::Count}, time},
                                  [](const PlacedIteration& own) { return own.batch.tokens; }, timeOf),
                              dotsOfIterations(shown, {"Time per iteration", step, time}, stepOf, timeOf),
                              dotsOfIterations(shown, {"Gap before each iteration", step, {"Gap", Unit::Time, true}},
                                               stepOf, [](const PlacedIteration& own) { return own.gap; })}) {
        if (!chart.dots.empty())
            charts.emplace_back(chart);
    }
    return charts;
}

} // namespace traceloom
