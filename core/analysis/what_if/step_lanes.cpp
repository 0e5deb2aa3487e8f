#include "core/analysis/what_if/step_lanes.h"

#include <set>

namespace traceloom {
namespace {

constexpr std::size_t mostRanksDrawn = 3;

double lengthOf(const Replay& replay, std::uint32_t step)
{
    return replay.steps[step].end - replay.steps[step].start;
}

// The steps with the number whose saving is nearest to the mean.
std::vector<std::uint32_t> typicalStep(const Replayer& replayer, const Replay& predicted)
{
    std::map<std::optional<std::int64_t>, std::vector<std::uint32_t>> byNumber;
    for (const std::uint32_t step : replayer.steps())
        byNumber[replayer.graph().steps[step].number].push_back(step);
    const double recorded = replayer.stepTime(replayer.unchanged());
    const double saving = recorded - replayer.stepTime(predicted);
    const auto distance = [&](const auto& entry) {
        double before = 0;
        double after = 0;
        for (const std::uint32_t step : entry.second) {
            before += lengthOf(replayer.unchanged(), step) / double(entry.second.size());
            after += lengthOf(predicted, step) / double(entry.second.size());
        }
        return std::abs(before - after - saving) + std::abs(before - recorded) / 4;
    };
    return std::ranges::min_element(byNumber, {}, distance)->second;
}

// Those that the changes name, and then others from both ends of the job.
std::vector<std::uint32_t> stepsToDraw(const Replayer& replayer, std::vector<std::uint32_t> steps,
                                       const ReplayChanges& changes)
{
    const auto isNamed = [&](std::uint32_t step) {
        const JobRank& rank = replayer.job().ranks[replayer.graph().steps[step].rank];
        return std::ranges::any_of(changes, [&](const ReplayChange& change) {
            using Kind = ReplayChange::Kind;
            return change.kind == Kind::StageAsPeers
                       ? rank.coordinates[Parallelism::Stage] == change.number
                       : (change.kind == Kind::Rank || change.kind == Kind::RankAsPeers) &&
                             rank.number == change.number;
        });
    };
    std::set<std::uint32_t> chosen;
    if (const auto named = std::ranges::find_if(steps, isNamed); named != steps.end())
        chosen.insert(*named);
    for (const std::size_t place : {std::size_t(0), steps.size() - 1, steps.size() / 2}) {
        if (chosen.size() < mostRanksDrawn)
            chosen.insert(steps[place]);
    }
    return {chosen.begin(), chosen.end()};
}

ChartLane laneOf(const Replayer& replayer, const Replay& replay, std::uint32_t id, double origin)
{
    const JobGraph& graph = replayer.graph();
    const GraphStep& step = graph.steps[id];
    const int rank = replayer.job().ranks[step.rank].number;
    const StepSpan span = replay.steps[id];
    ChartLane lane{rankTitle(rank),
                   numberText(span.end - span.start, Unit::Time),
                   {{"rank", rank}, {"step", cellOf(step.number)}}};
    lane.blocks.push_back({span.start - origin, span.end - origin, Swatch::Idle});
    std::vector<LaneBlock> calls;
    for (TaskId task = graph.firstTasks[step.rank]; task < graph.firstTasks[step.rank + 1]; ++task) {
        const JobTask& own = graph.tasks[task];
        const double end = replay.ends[task] - origin;
        const double start = replay.startOf(graph, task) - origin;
        if (own.step != id)
            continue;
        if (own.kind == TaskKind::Transfer) {
            calls.push_back({replay.ends[task - 1] - origin, start, Swatch::Waiting, LaneBlock::Lower});
            calls.push_back({start, end, Swatch::Communication, LaneBlock::Lower});
        } else if (own.endsStep) {
            const double computed = end - replay.times.computation[task];
            lane.blocks.push_back({computed - replay.times.rest[task], computed,
                                   own.kind == TaskKind::Work ? Swatch::Memory : Swatch::Operator});
            lane.blocks.push_back({computed, end, Swatch::Computation});
        }
    }
    for (LaneBlock& block : std::span(lane.blocks).subspan(1))
        block.level = calls.empty() ? LaneBlock::Whole : LaneBlock::Upper;
    lane.blocks.insert(lane.blocks.end(), calls.begin(), calls.end());
    std::erase_if(lane.blocks, [](const LaneBlock& block) { return block.end <= block.start; });
    return lane;
}

} // namespace

Lanes recordedAndPredicted(const Replayer& replayer, const Replay& predicted, const ReplayChanges& changes)
{
    const std::vector<std::uint32_t> steps = stepsToDraw(replayer, typicalStep(replayer, predicted), changes);
    const std::optional<std::int64_t> number = replayer.graph().steps[steps.front()].number;
    Lanes chart{number ? "Step " + std::to_string(*number) : "The whole trace"};
    const Replay recorded = replayer.recorded();
    for (const auto& [group, replay] : {std::pair("Recorded", &recorded), {"Predicted", &predicted}}) {
        double origin = replay->steps[steps.front()].start;
        for (const std::uint32_t step : steps)
            origin = std::min(origin, replay->steps[step].start);
        for (const std::uint32_t step : steps)
            chart.lanes.emplace_back(laneOf(replayer, *replay, step, origin)).group =
                step == steps.front() ? group : "";
    }
    for (const auto& [name, swatch] : {std::pair("Computation", Swatch::Computation),
                                       {"Memcpy", Swatch::Memory},
                                       {"Other CPU time", Swatch::Operator},
                                       {"Transfer", Swatch::Communication},
                                       {"Waiting", Swatch::Waiting},
                                       {"Idle", Swatch::Idle}}) {
        const auto hasIt = [wanted = swatch](const ChartLane& lane) {
            return std::ranges::count(lane.blocks, wanted, &LaneBlock::swatch) > 0;
        };
        if (std::ranges::any_of(chart.lanes, hasIt))
            chart.series.push_back({name, swatch});
    }
    return chart;
}

} // namespace traceloom
