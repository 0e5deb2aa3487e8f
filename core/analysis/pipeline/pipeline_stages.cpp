#include "core/analysis/engine/declare.h"
#include "core/analysis/pipeline/passes.h"
#include "core/analysis/ranks/blame.h"
#include "core/base/format.h"
#include "core/base/intervals.h"

namespace traceloom {
namespace {

constexpr std::array passTitles{"Forward", "Backward", "Update"};
constexpr std::array passSwatches{Swatch::Forward, Swatch::Backward, Swatch::Optimizer};

// Means over the stage's ranks and steps.
struct StageRow {
    int stage = 0;
    int rank = 0; // its lowest
    double microbatches = 0;
    double forward = 0;
    double backward = 0;
    double update = 0;
    double bubbles = 0;
    std::optional<double> share;
};

using RankPasses = std::vector<MicrobatchPass>;

std::vector<const JobRank*> ranksWithStages(const AnalysisContext& context)
{
    std::vector<const JobRank*> ranks = ranksIn(context.scope, context.job);
    std::erase_if(ranks, [](const JobRank* rank) { return !rank->coordinates[Parallelism::Stage]; });
    return ranks;
}

// A step is shown whole, so the scope does not cut its passes.
RankPasses passesInScope(const ScopedRank& scoped, const AnalysisContext& context)
{
    const JobRank& rank = scoped.place();
    RankPasses passes = passesPartial(ScopedRank(rank, {}, scoped.stop(), context.execution.coverage.get()));
    for (MicrobatchPass& pass : passes) {
        pass.step = rank.data->steps.empty() ? 0 : pass.step;
        pass.range = rank.toJob(pass.range);
    }
    std::erase_if(passes, [&](const MicrobatchPass& pass) {
        return pass.step >= rank.digest->steps.size() || !isInScope(rank, rank.digest->steps[pass.step], context.scope);
    });
    return passes;
}

using PipelineStep = std::tuple<std::optional<int>, std::optional<int>, std::optional<std::int64_t>>;

PipelineStep pipelineStepOf(const JobRank& rank, const MicrobatchPass& pass)
{
    return {rank.coordinates[Parallelism::Replica], rank.coordinates[Parallelism::Tensor],
            rank.digest->steps[pass.step].number};
}

// In each pipeline and step, from the first stage's first pass to its last, with the update left out.
std::map<PipelineStep, TimeRange> spansOf(const Parts<RankPasses>& parts)
{
    std::map<PipelineStep, TimeRange> spans;
    for (const auto& [rank, passes] : parts) {
        for (const MicrobatchPass& pass : passes) {
            if (pass.kind == PassKind::Update)
                continue;
            TimeRange& span = spans.try_emplace(pipelineStepOf(rank, pass), pass.range).first->second;
            span = span.united(pass.range);
        }
    }
    return spans;
}

ChartLane laneOf(const JobRank& rank, const RankPasses& passes, const PipelineStep& shown, TimeRange span)
{
    const int stage = *rank.coordinates[Parallelism::Stage];
    ChartLane lane{
        "Stage " + std::to_string(stage) + " · rank " + std::to_string(rank.number), {}, {{"rank", rank.number}}};
    lane.blocks.push_back({0, double(span.length()), Swatch::Idle});
    std::vector<TimeRange> busy;
    for (const MicrobatchPass& pass : passes) {
        if (pipelineStepOf(rank, pass) != shown)
            continue;
        const std::string number = pass.kind == PassKind::Update ? "" : std::to_string(pass.microbatch);
        lane.blocks.push_back(
            {double(pass.range.start - span.start),
             double(pass.range.end - span.start),
             passSwatches[std::size_t(pass.kind)],
             LaneBlock::Whole,
             number,
             passTitles[std::size_t(pass.kind)] + (number.empty() ? "" : " " + number),
             {{"rank", rank.number}, {"from", rank.toOwn(pass.range.start)}, {"to", rank.toOwn(pass.range.end)}}});
        busy.push_back(pass.range);
    }
    lane.note = formatPercent(100 - 100 * double(Intervals(busy).lengthWithin(span)) /
                                        double(std::max<Nanos>(span.length(), 1))) +
                " idle";
    if (busy.empty())
        lane.blocks.clear();
    return lane;
}

// The pipeline and the step of the median length.
Lanes scheduleOf(const Parts<RankPasses>& parts, const std::map<PipelineStep, TimeRange>& spans)
{
    std::vector<std::pair<PipelineStep, TimeRange>> byLength(spans.begin(), spans.end());
    std::ranges::stable_sort(byLength, {}, [](const auto& entry) { return entry.second.length(); });
    const auto& [shown, span] = byLength[(byLength.size() - 1) / 2];
    const auto& [replica, tensor, step] = shown;
    Lanes chart{(step ? "Step " + std::to_string(*step) : "The whole trace") +
                (replica ? ", replica " + std::to_string(*replica) : "")};
    std::map<int, ChartLane> lanes;
    for (const auto& [rank, passes] : parts) {
        if (ChartLane lane = laneOf(rank, passes, shown, span); !lane.blocks.empty())
            lanes.try_emplace(*rank.coordinates[Parallelism::Stage], std::move(lane));
    }
    for (auto& [stage, lane] : lanes)
        chart.lanes.push_back(std::move(lane));
    for (std::size_t kind = 0; kind < passTitles.size(); ++kind)
        chart.series.push_back({passTitles[kind], passSwatches[kind]});
    chart.series.push_back({"Bubble", Swatch::Idle});
    return chart;
}

std::vector<StageRow> stageRows(const Parts<RankPasses>& parts, AnalysisContext& context)
{
    const std::map<PipelineStep, TimeRange> spans = spansOf(parts);
    if (spans.empty())
        return {};
    std::map<int, std::pair<StageRow, double>> stages; // with the number of steps summed
    for (const auto& [rank, passes] : parts) {
        const int stage = *rank.coordinates[Parallelism::Stage];
        std::map<PipelineStep, std::vector<TimeRange>> busy;
        auto& [row, count] = stages.try_emplace(stage, StageRow{stage, rank.number}, 0).first->second;
        for (const MicrobatchPass& pass : passes) {
            if (!spans.contains(pipelineStepOf(rank, pass)))
                continue;
            (pass.kind == PassKind::Forward    ? row.forward
             : pass.kind == PassKind::Backward ? row.backward
                                               : row.update) += double(pass.range.length());
            row.microbatches += pass.kind == PassKind::Forward ? 1 : 0;
            busy[pipelineStepOf(rank, pass)].push_back(pass.range);
        }
        for (auto& [step, ranges] : busy) {
            const TimeRange span = spans.at(step);
            row.bubbles += double(span.length() - Intervals(std::move(ranges)).lengthWithin(span));
            row.share = row.share.value_or(0) + double(span.length());
            ++count;
        }
    }
    std::vector<StageRow> rows;
    for (auto& [stage, sums] : stages) {
        auto& [row, count] = sums;
        if (count == 0)
            continue;
        row.share = row.share > 0.0 ? std::optional(100 * row.bubbles / *row.share) : std::nullopt;
        for (double* sum : {&row.microbatches, &row.forward, &row.backward, &row.update, &row.bubbles})
            *sum /= count;
        rows.push_back(row);
    }
    context.charts.emplace_back(scheduleOf(parts, spans));
    return rows;
}

Matches workOfPass(const ScopedRank& scoped, const RowRequest& request)
{
    const std::optional<int> stage = scoped.place().coordinates[Parallelism::Stage];
    if (!stage || !request.filter.wants("stage", *stage))
        return {};
    // A clock that drifts may have moved the ends by a nanosecond.
    const TimeRange range{request.filter.number("from").value_or(-maxTime) - 1,
                          request.filter.number("to").value_or(maxTime) - 1};
    std::vector<SliceId> found = computingSlicesOf(scoped.rank());
    std::erase_if(
        found, [&](SliceId slice) { return !range.contains(scoped.rank().start[slice]) || !scoped.contains(slice); });
    return found;
}

} // namespace

Analysis pipelineAnalysis()
{
    using R = StageRow;
    return AnalysisOf<R>{
        .about = {"pipeline",
                  "Pipeline schedule",
                  "Each stage's forward and backward passes, and the bubbles between them.",
                  {"No rank in this scope is a pipeline stage. If the traces do not record the stages, give the "
                   "setting layout, such as pp4,dp2."}},
        .columns = {{&R::stage, "stage", "Stage", Unit::Id},
                    {&R::rank, "first_rank", "First rank", Unit::Id},
                    {&R::microbatches, "passes", "Forward passes", Unit::Quantity},
                    {&R::forward, "forward_us", "Forward", Unit::Time},
                    {&R::backward, "backward_us", "Backward", Unit::Time},
                    {&R::update, "update_us", "Update", Unit::Time},
                    {&R::bubbles, "bubble_us", "Bubbles", Unit::Time},
                    {&R::share, "bubble_pct", "Share", Unit::Percent}},
        .rows = merged(passesInScope, stageRows),
        .stored = {passesPartial},
        .ranksOf = ranksWithStages,
        .page =
            {Topic::Ranks, "Pipeline",
             "Each block shows its microbatch number. A bubble is idle time between a step's first pass and its last."},
        .keys = {&R::stage},
        .slicesOf = workOfPass};
}

} // namespace traceloom
