#include "core/analysis/engine/declare.h"
#include "core/analysis/ranks/blame.h"
#include "core/base/statistics.h"

#include <set>

namespace traceloom {
namespace {

struct StepRow {
    int rank = 0;
    std::int64_t step = 0;
    Nanos length = 0;
    Nanos onHost = 0;
};

std::vector<StepRow> stepTimesOf(AnalysisContext& context)
{
    std::vector<StepRow> rows;
    for (const JobRank* rank : ranksIn(context.scope, context.job)) {
        for (std::size_t index = 0; index < rank->data->steps.size(); ++index) {
            const StepDigest& step = rank->digest->steps[index];
            if (isInScope(*rank, step, context.scope))
                rows.push_back(
                    {rank->number, *step.number, step.window.length(), rank->data->steps[index].marked.length()});
        }
    }
    return rows;
}

std::vector<Chart> stepTimeCharts(const Rows<StepRow>& rows, const AnalysisContext&)
{
    std::vector<std::tuple<std::int64_t, std::int64_t, double>> cells;
    std::vector<double> times;
    for (const StepRow& row : rows) {
        if (row.length > 0)
            cells.emplace_back(row.rank, row.step, times.emplace_back(double(row.length)));
    }
    HeatMap map = heatMapOf("Step time", Unit::Time, cells);
    if (map.ranks.size() <= 1)
        return {rows.bars({"Step time", {&StepRow::step}, &StepRow::length, {Swatch::Annotation}})};
    map.neutral = medianOf(times);
    map.leastReach = map.neutral / 5;
    return {std::move(map)};
}

Matches stepMarkers(const ScopedRank& scoped, const RowRequest& request)
{
    const Rank& rank = scoped.rank();
    const auto isWanted = [&](SliceId slice) {
        return rank.step[slice] != noStep && request.filter.wants("step", scoped.place().stepNumber(rank.step[slice]));
    };
    std::set<SliceId> markers;
    for (const StepMark& mark : rank.stepMarks.marks) {
        if (mark.slice != noSlice)
            markers.insert(mark.slice);
    }
    // Where no slice stands for a step, all of its slices do.
    return slicesWhere(scoped,
                       [&](SliceId slice) { return (markers.empty() || markers.contains(slice)) && isWanted(slice); });
}

} // namespace

Analysis stepTimesAnalysis()
{
    using R = StepRow;
    return AnalysisOf<R>{
        .about = {"step_times",
                  "Step times",
                  "How long each step takes on each rank, on the GPU and on the CPU.",
                  {"No step is in this scope.", Recording::Steps}},
        .columns = {{&R::rank, rankColumn},
                    {&R::step, "step", "Step", Unit::Id},
                    {&R::length, "step_us", "Step time", Unit::Time},
                    {&R::onHost, "host_us", "On the CPU", Unit::Time}},
        .rows = ofJob(stepTimesOf),
        .page = {Topic::Time, "Steps",
                 "A step ends when its last GPU work does; red is slower than the median, and teal faster."},
        .keys = {&R::rank, &R::step},
        .charts = stepTimeCharts,
        .slicesOf = stepMarkers,
        .isLit = [](const R& row, const LitSlices& lit) { return lit.hasStep(row.step, row.rank); }};
}

} // namespace traceloom
