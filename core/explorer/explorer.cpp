#include "core/explorer/explorer.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/explorer/job_changes.h"
#include "core/explorer/remote/job_hosts.h"
#include "core/explorer/residency.h"
#include "core/storage/views/saved_view.h"
#include "core/structure/calls/collectives.h"

#include <utility>

namespace traceloom {
namespace {

bool readsAlike(const ImportOptions& a, const ImportOptions& b)
{
    return a.hasRankPerProcess == b.hasRankPerProcess && a.keepsFilesWhole == b.keepsFilesWhole &&
           a.isLeafFirst == b.isLeafFirst;
}

// A summary cannot get other classes or steps, and a host must read its files as we do.
bool canBeChangedInMemory(const Job& job)
{
    return connectionsOf(job).empty() && std::ranges::all_of(drawnRanksIn({}, job), &JobRank::hasDetail);
}

// The worst of its diagnostics.
std::string whyNothingLoaded(const Job& job)
{
    constexpr std::size_t mostLines = 4;
    std::vector<Diagnostic> worstFirst = job.diagnostics;
    std::ranges::stable_sort(worstFirst, std::greater(), &Diagnostic::severity);
    std::string lines;
    for (const Diagnostic& diagnostic : std::span(worstFirst).first(std::min(worstFirst.size(), mostLines)))
        lines.append(lines.empty() ? "" : "\n").append(printable(diagnostic.message));
    return worstFirst.size() > mostLines ? lines + "\n… and " + std::to_string(worstFirst.size() - mostLines) + " more."
                                         : lines;
}

JobPtr laidOver(const Job& job, const JobPtr& run, const JobRequest& request)
{
    const auto has = [](const Job& own, std::int64_t step) {
        return std::ranges::count(own.steps, step, &Step::number) > 0;
    };
    const std::optional<StepPair>& steps = request.comparedSteps;
    if (!request.fallsBackOnFirstSteps || (steps && has(job, steps->first) && has(*run, steps->second)))
        return comparedWith(job, run, steps);
    if (job.steps.empty() || run->steps.empty())
        return comparedWith(job, run);
    return comparedWith(job, run, StepPair(job.steps.front().number, run->steps.front().number));
}

JobPtr withoutComparison(const Job& job)
{
    auto alone = std::make_shared<Job>(job);
    alone->comparison.reset();
    return alone;
}

} // namespace

JobRequest JobRequest::of(const SavedView& view)
{
    return {.inputs = view.inputs,
            .parameters = view.parameters,
            .rules = view.rules,
            .comparedInputs = view.comparedInputs,
            .comparedSteps = view.comparedSteps,
            .warnings = view.warnings};
}

Explorer::Explorer(JobRequest request) : m_request(std::move(request)), m_due{Change::Load} {}

void Explorer::reload(LoadOptions options)
{
    const std::lock_guard lock(m_mutex);
    m_request.options = std::move(options);
    ask(Change::Load);
}

void Explorer::setParameters(Parameters parameters)
{
    const std::lock_guard lock(m_mutex);
    const LoadOptions before = loadOptionsFor(m_request.parameters, {});
    const LoadOptions after = loadOptionsFor(parameters, {});
    m_request.parameters = std::move(parameters);
    if (!readsAlike(before.import, after.import) || before.settings.isOneRun != after.settings.isOneRun)
        ask(Change::Load);
    if (before.import.stepMarker != after.import.stepMarker) {
        m_request.comparedSteps.reset();
        ask(Change::Steps);
    }
    if (before.settings != after.settings)
        ask(Change::Settings);
}

void Explorer::setRules(WorkRules rules)
{
    const std::lock_guard lock(m_mutex);
    m_request.rules = std::move(rules);
    ask(Change::Rules);
}

void Explorer::compareWith(Paths inputs)
{
    const std::lock_guard lock(m_mutex);
    m_request.comparedInputs = std::move(inputs);
    m_request.comparedSteps.reset();
    ask(Change::Comparison);
}

void Explorer::alignSteps(StepPair steps)
{
    const std::lock_guard lock(m_mutex);
    m_request.comparedSteps = steps;
    ask(Change::ComparedSteps);
}

void Explorer::wantInMemory(std::vector<int> ranks)
{
    const std::lock_guard lock(m_mutex);
    m_wantedRanks = std::move(ranks);
    planReading();
}

void Explorer::cancelLoading()
{
    const std::lock_guard lock(m_mutex);
    m_isCancelled = isLoading();
    if (m_running == Change::Load || m_running == Change::Comparison)
        m_stop.request_stop();
}

void Explorer::abandon()
{
    const std::lock_guard lock(m_mutex);
    callOff();
    m_due.clear();
}

bool Explorer::hasChanges() const
{
    const std::lock_guard lock(m_mutex);
    return !m_due.empty();
}

JobPtr Explorer::job() const
{
    const std::lock_guard lock(m_mutex);
    return m_job;
}

JobRequest Explorer::request() const
{
    const std::lock_guard lock(m_mutex);
    return m_request;
}

Progress Explorer::progress() const
{
    const std::lock_guard lock(m_mutex);
    Progress progress{.isLoading = isLoading()};
    if (const auto loader = m_loader.lock(); loader && !m_isCalledOff) {
        progress.load = loader->progress();
        progress.ranksSoFar = m_job->isEmpty() ? loader->snapshot() : nullptr;
    }
    if (!progress.isLoading)
        progress.ranksToRead = m_nextRanks;
    return progress;
}

// Work goes on unless it would be in vain, or is only the reading of ranks, which can wait.
void Explorer::ask(Change change)
{
    if (m_running == change || change == Change::Load || m_running == Change::RanksInMemory)
        callOff();
    m_isCancelled &= change != Change::Load && change != Change::Comparison;
    m_due.insert(change);
}

void Explorer::callOff()
{
    if (!m_running)
        return;
    m_due.insert(*m_running);
    m_isCalledOff = true;
    m_stop.request_stop();
}

bool Explorer::isLoading() const
{
    const auto isAhead = [this](Change change) { return m_running == change || m_due.contains(change); };
    return isAhead(Change::Load) || (isAhead(Change::Comparison) && !m_request.comparedInputs.empty());
}

void Explorer::planReading()
{
    std::vector<int> wanted = m_wantedRanks;
    std::erase_if(wanted, [this](int number) { return m_unreadableRanks.contains(number); });
    m_keptRanks = ranksToKeep(*m_job, std::move(wanted), m_keptRanks);
    std::vector<int> next = nextRanksToRead(*m_job, m_keptRanks);
    if (m_running == Change::RanksInMemory) {
        if (next == m_nextRanks)
            return;
        callOff();
    }
    m_nextRanks = std::move(next);
    m_due.erase(Change::RanksInMemory);
    if (!m_nextRanks.empty())
        m_due.insert(Change::RanksInMemory);
}

Outcome Explorer::applyNext()
{
    std::unique_lock lock(m_mutex);
    if (m_due.empty())
        return {};
    const Task task = begin();
    lock.unlock();

    Outcome outcome;
    std::exception_ptr failure;
    try {
        outcome = carryOut(task);
    } catch (...) {
        failure = std::current_exception();
    }
    outcome.change = task.change;

    lock.lock();
    m_running.reset();
    const bool isCalledOff = m_isCalledOff;
    if (!isCalledOff)
        finish(task, outcome);
    lock.unlock(); // before any job is freed
    if (isCalledOff)
        return {task.change};
    if (failure)
        std::rethrow_exception(failure);
    return outcome;
}

Explorer::Task Explorer::begin()
{
    Change change = *m_due.begin();
    m_due.erase(change);
    const bool changesRanks =
        change == Change::Rules
            ? m_request.rules != m_applied.userRules
            : change == Change::Steps && m_request.parameters.text(stepMarker) != m_applied.stepMarker;
    if (changesRanks && !canBeChangedInMemory(*m_job))
        change = Change::Load;
    m_running = change;
    m_isCalledOff = false;
    m_stop = std::stop_source();
    if (m_isCancelled && (change == Change::Load || change == Change::Comparison))
        m_stop.request_stop();
    LoadOptions options = loadOptionsFor(m_request.parameters, m_request.rules, m_request.options);
    if (change == Change::Comparison) // the two runs must be read alike, also after a cancelled reload
        options.import = m_applied;
    return {change,
            m_request,
            std::move(options),
            m_job,
            m_keptRanks,
            m_nextRanks,
            {m_stop.get_token(), std::make_shared<Coverage>()}};
}

void Explorer::finish(const Task& task, const Outcome& outcome)
{
    m_job = outcome.job ? outcome.job : m_job;
    if (task.change == Change::Load || task.change == Change::Comparison) {
        m_isCancelled = false;
        m_unreadableRanks.clear();
    }
    if (task.change == Change::Load && outcome.job) {
        m_applied = task.options.import;
        if (!m_request.comparedInputs.empty())
            m_due.insert(Change::Comparison);
    } else if (task.change == Change::Rules && outcome.job) {
        m_applied.userRules = task.request.rules;
    } else if (task.change == Change::Steps && outcome.job) {
        m_applied.stepMarker = task.options.import.stepMarker;
    } else if (task.change == Change::Comparison && !(outcome.job && m_job->comparison)) {
        m_request.comparedInputs.clear();
    } else if (task.change == Change::RanksInMemory) {
        for (const int number : task.nextRanks) {
            if (!m_job->findRank(number)->hasDetail())
                m_unreadableRanks.insert(number);
        }
    }
    planReading();
}

Outcome Explorer::carryOut(const Task& task)
{
    const Job& job = *task.job;
    Outcome outcome;
    switch (task.change) {
    case Change::Load: return load(task);
    case Change::Rules:
        if (task.request.rules != m_applied.userRules)
            outcome.job = reclassified(job, task.request.rules, task.execution);
        break;
    case Change::Steps:
        if (task.options.import.stepMarker != m_applied.stepMarker)
            outcome.job = withStepMarker(job, task.options.import.stepMarker, task.execution);
        break;
    case Change::Settings:
        if (job.settings != task.options.settings)
            outcome.job = withSettings(job, task.options.settings);
        break;
    case Change::Comparison: return compare(task);
    case Change::ComparedSteps:
        if (job.comparison)
            outcome.job = laidOver(job, job.comparison->run, task.request);
        break;
    case Change::RanksInMemory:
        returnFreedMemory();
        outcome.job = withDetailOf(*withDetailOnlyOf(job, task.keptRanks), task.nextRanks, task.execution);
        if (!task.execution.coverage->isWhole())
            outcome.problem = printable(task.execution.coverage->description());
        break;
    }
    return outcome;
}

Outcome Explorer::loadRun(const Paths& inputs, const Task& task)
{
    LoadOptions options = task.options;
    options.memoryHeld = bytesHeldBy(*task.job); // which stays until the new one is there
    const auto loader = std::make_shared<JobLoader>(inputs, std::move(options));
    const std::stop_callback cancel(task.execution.stop, [&] { loader->cancel(); });
    {
        const std::lock_guard lock(m_mutex);
        m_loader = loader;
    }
    Outcome outcome{.run = loader->run()};
    outcome.counts = loader->counts();
    if (outcome.run->isEmpty())
        outcome.problem = whyNothingLoaded(*outcome.run);
    return outcome;
}

Outcome Explorer::load(const Task& task)
{
    Outcome outcome = loadRun(task.request.inputs, task);
    auto job = std::make_shared<Job>(*outcome.run);
    job->diagnostics.insert(job->diagnostics.begin(), task.request.warnings.begin(), task.request.warnings.end());
    outcome.run = job;
    // Of a reload, the old job is better than a part or nothing.
    const bool wasCancelled = std::ranges::count(job->diagnostics, "load-cancelled", &Diagnostic::code) > 0;
    if (const Diagnostic* failure = remoteFailureOf(*job); failure != nullptr && !task.job->isEmpty())
        outcome.problem = printable(failure->message);
    else if (task.job->isEmpty() || !(wasCancelled || job->isEmpty()))
        outcome.job = job;
    else if (task.request.rules != m_applied.userRules || !readsAlike(task.options.import, m_applied) ||
             task.options.import.stepMarker != m_applied.stepMarker)
        outcome.problem += std::string(outcome.problem.empty() ? "" : "\n") +
                           "The previous rules and settings apply until the job is reloaded.";
    else if (wasCancelled)
        outcome.problem.clear();
    return outcome;
}

Outcome Explorer::compare(const Task& task)
{
    Outcome outcome;
    if (!task.request.comparedInputs.empty() && task.job->ranks.empty())
        outcome.problem = "This job has no slices to compare.";
    else if (!task.request.comparedInputs.empty())
        outcome = loadRun(task.request.comparedInputs, task);
    const bool hasRanks = outcome.run && !outcome.run->ranks.empty();
    if (outcome.run && !hasRanks && outcome.problem.empty())
        outcome.problem = "These files have no slices to compare.";
    outcome.job = hasRanks ? laidOver(*task.job, outcome.run, task.request) : withoutComparison(*task.job);
    return outcome;
}

} // namespace traceloom
