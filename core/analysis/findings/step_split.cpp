#include "core/analysis/findings/step_split.h"

#include "core/analysis/findings/trial.h"

#include <utility>

namespace traceloom {
namespace {

// As where ranks without peers have unlike shares of the work, or many losses are too small to be named.
Finding whatIsLeft(const Replayer& replayer, const Replay& mended, double time)
{
    const JobGraph& graph = replayer.graph();
    const GraphStep& idlest = graph.steps[std::ranges::max(replayer.steps(), {}, [&](std::uint32_t step) {
        return mended.steps[step].end - mended.steps[step].start - mended.times.computationIn(graph.steps[step]);
    })];
    const int rank = replayer.job().ranks[idlest.rank].number;
    return {.kind = "unexplained",
            .message = "Another " + roughDuration(time) + (idlest.number ? " per step" : "") +
                       " is spent waiting with no single cause; the wait is longest on rank " + std::to_string(rank) +
                       (idlest.number ? " in step " + std::to_string(*idlest.number) : "") +
                       ". The critical path across ranks shows what that rank waits for.",
            .shownRank = rank,
            .shownStep = idlest.number,
            .loss = time};
}

// Without its exposed transfers or copies a GPU may wait for its host instead. In the recording that time is theirs.
double giveHiddenHostTime(const Replayer& replayer, const Replay& mended, double left, JobVerdict& verdict)
{
    const auto lossIfExposed = [](const Finding& own) { return own.kind.starts_with("exposed_") ? own.loss : 0; };
    const auto exposed = std::ranges::max_element(verdict.findings, {}, lossIfExposed);
    if (exposed == verdict.findings.end() || lossIfExposed(*exposed) == 0)
        return 0;
    const std::vector<StepPath> paths = replayer.criticalPaths(mended);
    double onHost = 0;
    for (const StepPath& path : paths) {
        for (const PathTask& task : path.tasks)
            onHost += task.times[std::size_t(BoundBy::Host)] / double(paths.size());
    }
    const double time = std::min(left, onHost);
    exposed->loss += time;
    if (time > shareThatIsAlwaysNamed * verdict.step)
        exposed->message += " With that fixed, the CPU would become the bottleneck.";
    return time;
}

} // namespace

void splitStep(const Replayer& replayer, const Replay& mended, JobVerdict& verdict)
{
    const JobGraph& graph = replayer.graph();
    const auto count = double(replayer.steps().size());
    const auto& startWaits = replayer.job().collectives->startWaits;
    for (const std::uint32_t id : replayer.steps()) {
        const GraphStep& step = graph.steps[id];
        verdict.usefulWork += mended.times.computationIn(step) / count;
        if (const auto wait = startWaits.find({step.rank, step.step}); wait != startWaits.end())
            verdict.startWait += double(wait->second) / count;
    }
    if (verdict.startWait > shareThatIsAlwaysNamed * verdict.step)
        verdict.findings.push_back(
            {.kind = "late_profiler",
             .message = "The ranks' profilers started at different times, and the first collective waited for the last "
                        "one. This adds " +
                        roughDuration(verdict.startWait) + (replayer.job().steps.empty() ? "" : " per step") +
                        ", but is a profiling artefact, not a problem in the job. Look at later steps instead.",
             .loss = std::exchange(verdict.startWait, 0)});
    double left = verdict.step;
    const auto take = [&](double& part) { left -= part = std::clamp(part, 0.0, std::max(left, 0.0)); };
    for (Finding& finding : verdict.findings)
        take(finding.loss);
    take(verdict.usefulWork);
    take(verdict.startWait);
    if (left > verdict.step / 50)
        left -= giveHiddenHostTime(replayer, mended, left, verdict);
    if (left > shareThatIsAlwaysNamed * verdict.step && verdict.usefulWork > 0)
        verdict.findings.push_back(whatIsLeft(replayer, mended, left));
}

} // namespace traceloom
