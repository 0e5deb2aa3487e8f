#include "app/cli/commands.h"
#include "app/cli/open_job.h"
#include "app/cli/terminal.h"
#include "core/analysis/stacks/folded_stacks.h"
#include "core/producers/advice.h"

namespace traceloom {

void runStacks(const Arguments& arguments)
{
    const QStringList metrics{"self_cpu", "self_gpu", "self_cpu_time_total", "self_cuda_time_total"};
    const auto metric = FlameMetric(arguments.choice("metric", metrics).value_or(0) % 2);
    const OpenJob opened(arguments, arguments.positional(), OpenJob::Purpose::Pictures);
    const Job& job = *opened.job;
    if (job.ranks.empty())
        throw Failure(job.isEmpty() ? "Nothing could be read." : "These files have no slices, and so no stacks.");

    opened.warnOfUnusedComparison("This command");

    // Other programs read these, and compare them by name.
    const FlameOptions options{.metric = metric, .joinsPasses = false, .keepsLines = true};
    FlameGraph graph;
    opened.compute([&] { graph = buildFlameGraph(job, opened.scope, options, nullptr, opened.execution); });
    opened.warnOfRanksLeftOut();
    if (graph.frames.front().total == 0 && !opened.execution.coverage->isWhole())
        throw Failure("Nothing could be read.");
    const std::string stacks = foldedStacks(graph);
    if (const std::optional<QString> output = arguments.value("output"))
        opened.write(*output, stacks);
    else
        printResult(stacks);

    if (graph.frames.front().total == 0)
        printProblem("note", withAdvice(absenceOfFlame(graph.options), job));
    else if (std::ranges::count(graph.frames, Role::PythonFrame, &Frame::role) == 0 &&
             !adviceOn(Recording::PythonFrames, job).empty())
        printProblem("note", withAdvice({"These stacks contain operators only.", Recording::PythonFrames}, job));
}

} // namespace traceloom
