#include "core/analysis/ranks/blame.h"
#include "core/analysis/registry.h"
#include "core/base/statistics.h"

namespace traceloom {
namespace {

std::vector<Row> stepTimesOf(std::vector<std::any>&, AnalysisContext& context)
{
    std::vector<Row> rows;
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

std::vector<Chart> stepTimeCharts(const Table& table, const AnalysisContext&)
{
    std::vector<std::tuple<std::int64_t, std::int64_t, double>> cells;
    std::vector<double> times;
    for (const Row& row : table.rows) {
        if (numberIn(row[2]) > 0)
            cells.emplace_back(numberIn(row[0]), numberIn(row[1]), times.emplace_back(numberIn(row[2])));
    }
    HeatMap map = heatMapOf("Step time", Unit::Time, cells);
    if (map.ranks.size() <= 1)
        return {barsOf(
            table, {.title = "Step time", .by = {"step"}, .values = {"step_us"}, .swatches = {Swatch::Annotation}})};
    map.neutral = medianOf(times);
    map.leastReach = map.neutral / 5;
    return {std::move(map)};
}

} // namespace

Analysis stepTimesAnalysis()
{
    return {.name = "step_times",
            .title = "Step times",
            .explanation = "How long each step takes on each rank, on the GPU and on the host.",
            .whenEmpty = noSteps,
            .columns = {rankColumn,
                        {"step", "Step", Unit::Id},
                        {"step_us", "Step time", Unit::Time},
                        {"host_us", "On the host", Unit::Time}},
            .merge = stepTimesOf,
            .view = {.topic = Topic::Time,
                     .tab = "Steps",
                     .howToRead =
                         "A step ends when its last GPU work does; red is slower than the median, and blue faster.",
                     .keys = {"rank", "step"},
                     .charts = stepTimeCharts,
                     .slicesOf = [](const ScopedRank& scoped, const RowRequest& request) {
                         return slicesOfTypes(scoped, [&](const SliceType& type, auto) {
                             return type.step && request.filter.wants("step", *type.step);
                         });
                     }}};
}

} // namespace traceloom
