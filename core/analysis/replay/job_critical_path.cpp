#include "core/analysis/engine/declare.h"
#include "core/analysis/replay/replay.h"

#include <cmath>
#include <set>

namespace traceloom {
namespace {

struct JobPathRow {
    std::optional<std::int64_t> step;
    int rank = 0;
    std::string boundBy;
    double total = 0;
    double share = 0;
};

// Of the whole job, since a path goes where it must, whichever ranks are in scope.
std::shared_ptr<const std::vector<StepPath>> pathsOf(const Job& job, const JobGraphPtr& graph,
                                                     const Execution& execution)
{
    auto paths = graph->paths.get<std::vector<StepPath>>();
    if (!paths) {
        const Replayer replayer(job, graph, {}, execution);
        paths = std::make_shared<const std::vector<StepPath>>(replayer.criticalPaths(replayer.unchanged()));
        graph->paths.set(paths);
    }
    return paths;
}

std::vector<JobPathRow> jobPathRows(AnalysisContext& context)
{
    const Job& job = context.job;
    const JobGraphPtr graph = jobGraphOf(job, context.execution);
    if (!graph)
        return {};
    const Replayer replayer(job, graph, context.scope, context.execution);
    std::set<std::optional<std::int64_t>> steps;
    for (const std::uint32_t step : replayer.steps())
        steps.insert(graph->steps[step].number);
    std::vector<JobPathRow> rows;
    const auto paths = pathsOf(job, graph, context.execution);
    for (const StepPath& path : *paths) {
        if (!steps.contains(path.step))
            continue;
        std::map<std::pair<std::uint32_t, std::size_t>, double> sums;
        double length = 0;
        for (const PathTask& own : path.tasks) {
            for (std::size_t bound = 0; bound < own.times.size(); ++bound) {
                length += own.times[bound];
                if (own.times[bound] >= 1)
                    sums[{graph->tasks[own.task].rank, bound}] += own.times[bound];
            }
        }
        for (const auto& [key, time] : sums)
            rows.push_back({path.step, job.ranks[key.first].number, boundByWords[key.second], std::round(time),
                            100 * time / length});
        std::stable_sort(rows.end() - std::ssize(sums), rows.end(),
                         [](const JobPathRow& a, const JobPathRow& b) { return a.total > b.total; });
    }
    if (!rows.empty())
        context.notes.push_back(replayer.errorNote());
    return rows;
}

Matches legsOfRank(const ScopedRank& scoped, const RowRequest& request)
{
    const Job& job = request.job;
    const JobGraphPtr graph = jobGraphAtHand(job, {scoped.stop()});
    if (!graph)
        return {};
    const JobRank& place = scoped.place();
    const Rank& rank = scoped.rank();
    Matches matches;
    matches.isPathOfJob = true;
    const auto paths = pathsOf(job, graph, {scoped.stop()});
    for (const StepPath& path : *paths) {
        if (path.step && !request.filter.wants("step", *path.step))
            continue;
        for (auto own = path.tasks.rbegin(); own != path.tasks.rend(); ++own) {
            const JobTask& task = graph->tasks[own->task];
            const TimeRange range = place.toOwn(TimeRange{Nanos(task.start), Nanos(task.end)}.shifted(graph->origin));
            const bool isInScope =
                rank.steps.empty() || scoped.hasStep(task.step != noPlace ? graph->steps[task.step].step : noStep);
            if (job.ranks[task.rank].number != place.number || task.slice >= rank.size() || range.length() == 0 ||
                !isInScope)
                continue;
            matches.path.push_back({task.slice, range});
            const Track& track = rank.tracks[rank.trackOf(task.slice)];
            for (SliceId slice = task.slice;
                 task.kind != TaskKind::Host && slice < track.end && rank.start[slice] < range.end; ++slice) {
                if (slice == task.slice || (task.kind == TaskKind::Work && rank.role(slice) == Role::Work))
                    matches.slices.push_back(slice);
            }
            // The host's outermost operators and calls stand for it.
            for (SliceId slice = rank.firstFrom(track, range.start);
                 task.kind == TaskKind::Host && slice < track.end && rank.start[slice] < range.end;) {
                const bool isWithin = rank.end(slice) <= range.end;
                if (isWithin)
                    matches.slices.push_back(slice);
                slice = isWithin ? std::max(slice + 1, rank.firstFrom(track, rank.end(slice))) : slice + 1;
            }
        }
    }
    return matches;
}

} // namespace

Analysis jobCriticalPathAnalysis()
{
    using R = JobPathRow;
    const std::vector<std::string> order(boundByWords.begin(), boundByWords.end());
    const std::vector swatches{Swatch::Computation, Swatch::Communication, Swatch::Memory,
                               Swatch::Operator,    Swatch::ApiCall,       Swatch::Idle};
    return AnalysisOf<R>{
        .about = {"job_critical_path",
                  "Critical path across ranks",
                  "What each step's critical path is spent on, and on which rank, traced from the step's end back to "
                  "its start.",
                  {"The critical path is found for the steps in scope, once a single run has fully loaded."}},
        .columns = {{&R::step, "step", "Step", Unit::Id},
                    {&R::rank, rankColumn},
                    {&R::boundBy, {"bound_by", "Bound by", Unit::Text, wordsOfCode}},
                    {&R::total, "total_us", "Time", Unit::Time},
                    {&R::share, "total_pct", "Share", Unit::Percent}},
        .rows = ofJob(jobPathRows),
        .stored = {replayPartial},
        .page = {Topic::Path, "All ranks",
                 "At a collective the path follows the rank that arrived last, which is random among equally fast "
                 "ranks. Click a bar to draw the path."},
        .keys = {&R::step},
        .bars = {{"By step", {&R::step}, &R::total, swatches, &R::boundBy, order},
                 {"By rank, in all steps", {&R::rank}, &R::total, swatches, &R::boundBy, order}},
        .slicesOf = legsOfRank};
}

} // namespace traceloom
