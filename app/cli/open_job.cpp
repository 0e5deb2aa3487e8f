#include "app/cli/open_job.h"

#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/explorer/residency.h"
#include "core/storage/files/whole_file.h"
#include "widgets/selection/query_recipe.h"
#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

void warnOfEmptyScope(const Scope& scope, const Job& job)
{
    NumberSet ranks;
    NumberSet steps;
    bool hasStep = false;
    for (const JobRank& rank : job.ranks)
        ranks.insert(rank.number);
    for (const Step& step : job.steps) {
        steps.insert(step.number);
        hasStep = hasStep || (scope.steps && scope.steps->contains(step.number));
    }
    if (ranksIn(scope, job).empty())
        printProblem("warning", "No rank is in scope. The job has " + ranks.toString() + ".");
    if (scope.steps && !hasStep)
        printProblem("warning",
                     "No step is in scope. The job has " + (steps.isEmpty() ? "none" : steps.toString()) + ".");
    if (scope.range && scope.range->start > job.extent.end)
        printProblem("warning", "The range begins after the job, which is " +
                                    formatDuration(double(job.extent.length())) + " long.");
}

} // namespace

OpenJob::OpenJob(const Arguments& arguments, const QStringList& paths, bool withLayouts)
{
    const Scope asked = scopeOptions(arguments);
    if (paths.isEmpty())
        throw WrongCall("Give at least one trace file or folder.");
    view = savedViewAmong(toPaths(paths));
    JobRequest request = view ? JobRequest::of(*view) : JobRequest{toPaths(paths)};
    request.options.withLayouts = withLayouts;
    applyLoadOptions(arguments, request);
    applyComparisonOptions(arguments, request);
    parameters = request.parameters;
    m_explorer.emplace(std::move(request));
    applyChanges();

    scope = view ? view->scope : Scope();
    scope.ranks = asked.ranks ? asked.ranks : scope.ranks;
    if (asked.steps || asked.range) {
        scope.steps = asked.steps;
        scope.range = asked.range ? std::optional(asked.range->shifted(job->extent.start)) : std::nullopt;
        // One nanosecond more, so that a slice of no length at the very end stays in.
        if (scope.range && scope.range->start <= job->drawnExtent().end)
            scope.range->end = std::min(scope.range->end, job->drawnExtent().end + 1);
    }
    if (!job->ranks.empty())
        warnOfEmptyScope(scope, *job);
}

void OpenJob::bringIntoMemory(std::vector<int> ranks)
{
    m_explorer->wantInMemory(std::move(ranks));
    applyChanges();
}

void OpenJob::applyChanges()
{
    job.reset(); // it would keep evicted ranks alive
    while (m_explorer->hasChanges()) {
        const Outcome outcome = applyWithProgress(*m_explorer);
        if (const std::string notice = outcome.run ? overBudgetNotice(*outcome.run) : ""; !notice.empty())
            printProblem("warning", notice);
        if (outcome.change == Change::Comparison && outcome.run && outcome.run->ranks.empty())
            throw Failure("Nothing of the run to compare with could be read.");
        if (outcome.change == Change::RanksInMemory && !outcome.problem.empty())
            printProblem("warning", outcome.problem);
    }
    job = m_explorer->job();
}

void OpenJob::warnOfRanksLeftOut() const
{
    if (!execution.coverage->isWhole())
        printProblem("warning", execution.coverage->description());
}

void OpenJob::write(const QString& path, std::string_view content) const
{
    const std::filesystem::path output = toPaths({path}).front();
    for (const std::string& file : job->files()) {
        if (std::error_code error; std::filesystem::equivalent(output, pathFromText(file), error))
            throw Failure(path + ": This is one of the traces, and is not overwritten.");
    }
    writeWholeFile(output, content);
}

} // namespace traceloom
