#include "core/analysis/engine/declare.h"
#include "core/analysis/serving/iteration_times.h"

namespace traceloom {
namespace {

struct IterationRow {
    int rank = 0;
    std::optional<std::int64_t> step;
    std::optional<std::string> phase;
    std::optional<std::int64_t> requests, tokens;
    std::int64_t kernels = 0;
    Total work;
    std::optional<Nanos> gap, span;
};

std::vector<IterationRow> iterationRows(const Parts<std::vector<PlacedIteration>>& parts, AnalysisContext& context)
{
    std::vector<PlacedIteration> all;
    for (const auto& [rank, own] : parts)
        all.insert(all.end(), own.begin(), own.end());
    std::vector<IterationRow> rows;
    bool isUncertain = false;
    bool sharesSteps = false;
    for (const PlacedIteration& own : all) {
        if (!own.isInScope)
            continue;
        isUncertain |= own.batch.isPhaseUncertain;
        sharesSteps |= !rows.empty() && rows.back().rank == own.rank && rows.back().step == own.stepNumber;
        rows.push_back(
            {own.rank, own.stepNumber,
             own.batch.phase ? std::optional<std::string>(phaseWords[std::size_t(*own.batch.phase)]) : std::nullopt,
             own.batch.requests, own.batch.tokens, own.workCount, own.workTime, own.gap,
             own.workCount > 0 ? std::optional(own.range.length()) : std::nullopt});
    }
    if (isUncertain)
        context.notes.push_back(
            {Severity::Info, "phase-uncertain",
             "This server's markers have no token counts, and count the later chunks of a prefill as decode."});
    if (sharesSteps)
        context.notes.push_back({Severity::Info, "iterations-share-steps",
                                 "Some steps contain several iterations. To get one step per iteration, set "
                                 "step_marker to the start of the name of the server's marker."});
    context.charts = iterationCharts(all);
    return rows;
}

Matches workOfIterations(const ScopedRank& scoped, const RowRequest& request)
{
    Matches found;
    scoped.forEachWork([&](SliceId work, TimeRange) {
        if (const StepId step = scoped.rank().step[work];
            step != noStep && request.filter.wants("step", scoped.place().stepNumber(step)))
            found.slices.push_back(work);
    });
    return found;
}

} // namespace

Analysis iterationsAnalysis()
{
    using R = IterationRow;
    Analysis analysis = AnalysisOf<R>{
        .about = {"iterations",
                  "Iterations",
                  "The phase, the batch size and the GPU time of each iteration of an inference server.",
                  {"There are no inference-server iterations in this scope.", Recording::Iterations}},
        .columns = {{&R::rank, rankColumn},
                    {&R::step, "step", "Step", Unit::Id},
                    {&R::phase, "phase", "Phase", Unit::Text, wordsOfCode},
                    {&R::requests, "requests", "Requests", Unit::Count},
                    {&R::tokens, "tokens", "Tokens", Unit::Count},
                    {&R::kernels, "kernels", "Kernels", Unit::Count},
                    {&R::work, "gpu_us", "Work", Unit::Time},
                    {&R::gap, "gap_us", "Gap", Unit::Time},
                    {&R::span, "span_us", "Time", Unit::Time}},
        .rows = merged(placedIterationsOf, iterationRows),
        .stored = {iterationsPartial},
        .page = {Topic::Model, "Iterations",
                 "An iteration's time runs from its first GPU event to its last. Click a dot, a bar or a phase to make "
                 "it the scope."},
        .keys = {&R::rank, &R::step},
        .slicesOf = workOfIterations,
        .isLit = [](const R& row, const LitSlices& lit) { return row.step && lit.hasStep(*row.step, row.rank); }};
    analysis.choosesSteps = true;
    return analysis;
}

} // namespace traceloom
