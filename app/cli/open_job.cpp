#include "app/cli/open_job.h"

#include "app/cli/remote_options.h"
#include "app/cli/terminal.h"
#include "core/analysis/memory/memory_scope.h"
#include "core/analysis/registry.h"
#include "core/base/text.h"
#include "core/explorer/extract/extract.h"
#include "core/explorer/remote/job_hosts.h"
#include "core/explorer/residency.h"
#include "core/storage/files/whole_file.h"
#include "core/structure/steps/iterations.h"
#include "widgets/selection/query_recipe.h"
#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

void warnOfEmptyScope(const Scope& scope, const Job& job, const Parameters& parameters)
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
    if (!parameters.text(memoryGpu).empty() && chosenMemoryRanks({job, scope, parameters, {}}).empty())
        printProblem("warning", "The setting memory_gpu names no rank that is in scope.");
    if (memoryRanksIn({job, scope, parameters, {}}, false).empty())
        printProblem("warning", "No rank is in scope. The job has " + ranks.toString() + ".");
    if (scope.steps && !hasStep)
        printProblem("warning",
                     "No step is in scope. The job has " + (steps.isEmpty() ? "none" : steps.toString()) + ".");
    if (scope.range && scope.range->start > job.extent.end)
        printProblem("warning", "The range begins after the end of the job, which is " +
                                    formatDuration(double(job.extent.length())) + " long.");
}

Scope narrowedTo(Phase phase, Scope scope, const Job& job)
{
    const NumberSet steps = stepsOfPhase(job, phase);
    if (steps.isEmpty())
        throw Failure(
            "No step has the phase " + toQt(phaseWords[std::size_t(phase)]) +
            ". “traceloom report iterations” lists a server's phases. If it lists this phase, either a step contains "
            "several iterations (set step_marker to fix that), or the index is too old and must be rebuilt.");
    scope.steps = scope.steps.value_or(steps);
    scope.phase = phase;
    return scope;
}

} // namespace

OpenJob::OpenJob(const Arguments& arguments, const QStringList& paths, Purpose purpose)
    : m_wasAskedToCompare(arguments.has("against"))
{
    const Scope asked = scopeOptions(arguments);
    const std::optional<int> phase = arguments.choice("phase", toQtList(phaseWords));
    if (paths.isEmpty())
        throw WrongCall("Give at least one trace file or folder.");
    LoadOptions options{.withLayouts = purpose == Purpose::Pictures};
    applyRemoteOptions(arguments, inputPaths(paths), options);
    const std::optional<FoundView> found = savedViewAmong(inputPaths(paths), options);
    if (found) {
        requireConsent(arguments, found->otherHosts);
        view = found->view;
    }
    JobRequest request = view ? JobRequest::of(*view) : JobRequest{inputPaths(paths)};
    request.options = options;
    applyLoadOptions(arguments, request);
    applyComparisonOptions(arguments, request);
    request.options.needsOnlyTables = purpose == Purpose::Tables && request.comparedInputs.empty();
    for (const Paths& own : {request.inputs, request.comparedInputs})
        applyRemoteOptions(arguments, own, request.options);
    parameters = request.parameters;
    m_explorer.emplace(std::move(request));
    applyChanges();

    const Scope own = ownScopeOf(*job);
    if (const std::string notice = lostScopeNotice(*job); !notice.empty())
        printProblem("warning", notice);
    scope = view ? view->scope : own;
    scope.ranks = asked.ranks ? asked.ranks : scope.ranks;
    if (asked.steps || asked.range) {
        scope.steps = asked.steps ? asked.steps : own.steps;
        scope.phase.reset();
        scope.range = asked.range
                          ? asked.range->shifted(job->extent.start).clipped(own.range.value_or(TimeRange::everything()))
                          : own.range;
        if (own.range && scope.range && !scope.range->isValid())
            throw Failure(toQt("The range lies outside this extract, which holds " + describe(own, *job) + "."));
        // One nanosecond more, so that a slice of no length at the very end stays in.
        if (scope.range && scope.range->start <= job->drawnExtent().end)
            scope.range->end = std::min(scope.range->end, job->drawnExtent().end + 1);
    }
    if (phase && !job->ranks.empty())
        scope = narrowedTo(Phase(*phase), scope, *job);
    if (!job->ranks.empty())
        warnOfEmptyScope(scope, *job, parameters);
}

void OpenJob::bringIntoMemory(std::vector<int> ranks)
{
    m_explorer->wantInMemory(std::move(ranks));
    applyChanges();
}

OpenJob::~OpenJob()
{
    warnOfWhatTheWorkMet();
}

void OpenJob::warnOfWhatTheWorkMet()
{
    if (std::exchange(m_hasWarned, true))
        return;
    if (const std::string notice = job ? damagedSlicesNotice(*job) : ""; !notice.empty())
        printProblem("warning", notice);
    if (const std::string notice = job ? peakOverBudgetNotice(*job) : ""; !notice.empty())
        printProblem("warning", notice);
}

void OpenJob::applyChanges()
{
    job.reset(); // it would keep evicted ranks alive
    while (m_explorer->hasChanges()) {
        const Outcome outcome = applyWithProgress(*m_explorer);
        if (const std::string notice = outcome.run ? overBudgetNotice(*outcome.run) : ""; !notice.empty())
            printProblem("warning", notice);
        if (outcome.run && !outcome.run->isEmpty() && remoteFailureOf(*outcome.run) != nullptr)
            throw Failure("The remote host has not sent the whole job, so nothing was computed.");
        if (outcome.change == Change::Comparison && outcome.run && outcome.run->ranks.empty())
            throw Failure("The run to compare with could not be read.");
        if (outcome.change == Change::RanksInMemory && !outcome.problem.empty())
            printProblem("warning", outcome.problem);
    }
    job = m_explorer->job();
}

void OpenJob::compute(const std::function<void()>& work) const
{
    withReadingProgress(execution, work);
    if (const std::string problem = connectionProblemOf(*job); !problem.empty() && !execution.coverage->isWhole())
        throw Failure(toQt("This result is not in the cache, and needs a connection to the remote host. " + problem));
}

void OpenJob::warnOfRanksLeftOut() const
{
    if (!execution.coverage->isWhole())
        printProblem("warning", execution.coverage->description());
}

void OpenJob::warnOfUnusedComparison(const QString& what) const
{
    if (!m_wasAskedToCompare)
        return;
    std::vector<std::string> others;
    for (const Analysis& analysis : analyses()) {
        if (analysis.comparesRuns)
            others.push_back(analysis.name);
    }
    printProblem("warning", what.toStdString() + " does not compare runs, so it ignores --against. These tables do: " +
                                shortList(others, others.size()) + ".");
}

void OpenJob::write(const QString& path, std::string_view content) const
{
    const std::filesystem::path output = toPaths({path}).front();
    refuseInput(output, *job);
    writeWholeFile(output, content);
}

} // namespace traceloom
