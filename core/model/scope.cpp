#include "core/model/scope.h"

#include "core/base/format.h"

#include <algorithm>

namespace traceloom {

Scope ownScopeOf(const Job& job)
{
    Scope scope;
    if (job.ranks.empty())
        return scope;
    bool areOfSteps = !job.steps.empty();
    scope.range = job.ranks.front().data->info.extract.value_or(ExtractInfo()).range;
    for (const JobRank& rank : job.ranks) {
        const ExtractInfo extract = rank.data->info.extract.value_or(ExtractInfo());
        areOfSteps &= extract.isOfSteps && rank.data->stepMarks.choice.marker.empty();
        if (extract.range != scope.range)
            scope.range.reset();
    }
    if (areOfSteps) {
        NumberSet& steps = scope.steps.emplace();
        for (const Step& step : job.steps)
            steps.insert(step.number);
        for (const JobRank* rank : comparedRanksIn({}, job)) {
            for (StepId step = 0; step < rank->data->steps.size(); ++step)
                steps.insert(rank->stepNumber(step) + rank->stepShift);
        }
    }
    return scope;
}

std::string lostScopeNotice(const Job& job)
{
    const Scope own = ownScopeOf(job);
    const auto losesScope = [&](const JobRank* rank) {
        const std::optional<ExtractInfo>& extract = rank->data->info.extract;
        return extract && ((extract->isOfSteps && !own.steps) ||
                           (extract->range && extract->range->length() != own.range.value_or(TimeRange()).length()));
    };
    return std::ranges::any_of(drawnRanksIn({}, job), losesScope)
               ? "An extract is open without the scope that it was exported with, so the extra slices at its edges are "
                 "counted too."
               : "";
}

std::string describe(const Scope& scope, const Job& job)
{
    std::string text;
    if (scope.ranks)
        text = (scope.ranks->isSingle() ? "rank " : "ranks ") + scope.ranks->toString();
    else if (job.ranks.size() == 1)
        text = "rank " + std::to_string(job.ranks.front().number);
    else
        text = "all " + counted(std::ssize(job.ranks), "rank");
    if (scope.steps)
        text += (scope.steps->isSingle() ? " · step " : " · steps ") + scope.steps->toString();
    if (scope.steps && scope.phase)
        text.append(" · ").append(phaseWords[std::size_t(*scope.phase)]);
    if (scope.range) {
        text += " · " + formatDuration(double(scope.range->length())) + " from " +
                formatDuration(double(scope.range->start - job.extent.start));
    }
    return scope.steps || scope.range ? text : text + " · whole trace";
}

TimeRange extentOf(const Scope& scope, const Job& job)
{
    if (scope.range)
        return *scope.range;
    TimeRange extent = TimeRange::nothing();
    for (const JobRank* rank : scope.steps ? ranksIn(scope, job) : std::vector<const JobRank*>()) {
        for (StepId step = 0; step < rank->data->steps.size(); ++step) {
            if (scope.steps->contains(rank->stepNumber(step)))
                extent = extent.united(rank->toJob(rank->data->steps[step].extent));
        }
    }
    return extent.isValid() ? extent : job.drawnExtent();
}

std::vector<const JobRank*> ranksIn(const Scope& scope, const Job& job)
{
    std::vector<const JobRank*> ranks;
    for (const JobRank& rank : job.ranks) {
        if (scope.hasRank(rank.number))
            ranks.push_back(&rank);
    }
    return ranks;
}

std::vector<const JobRank*> comparedRanksIn(const Scope& scope, const Job& job)
{
    std::vector<const JobRank*> ranks;
    for (const JobRank& rank : job.comparison ? std::span(job.comparison->ranks) : std::span<const JobRank>()) {
        if (scope.hasRank(rank.number))
            ranks.push_back(&rank);
    }
    return ranks;
}

std::vector<const JobRank*> drawnRanksIn(const Scope& scope, const Job& job)
{
    std::vector<const JobRank*> ranks;
    std::ranges::merge(
        ranksIn(scope, job), comparedRanksIn(scope, job), std::back_inserter(ranks),
        [](const JobRank* a, const JobRank* b) { return a->number % comparedRankBase < b->number % comparedRankBase; });
    return ranks;
}

ScopedRank::ScopedRank(const JobRank& rank, const Scope& scope, std::stop_token stop, Coverage* coverage)
    : m_place(rank), m_coverage(coverage), m_entry(rank.hasDetail() ? &rank : nullptr),
      m_range(scope.range ? rank.toOwn(*scope.range) : TimeRange::everything()), m_hasAllSteps(!scope.steps),
      m_stop(std::move(stop))
{
    std::vector<TimeRange> times;
    for (StepId step = 0; step < rank.data->steps.size(); ++step) {
        const Step& own = rank.data->steps[step];
        const bool isWanted = scope.steps && scope.steps->contains(rank.stepNumber(step) + rank.stepShift) &&
                              (!scope.phase || own.phase == scope.phase);
        m_steps.push_back(isWanted ? 1 : 0);
        if (isWanted)
            times.push_back(own.extent);
    }
    m_stepTimes = Intervals(std::move(times));
}

const JobRank& ScopedRank::read() const
{
    if (m_coverage != nullptr && m_coverage->reach() == Coverage::Reach::Memory)
        throw DetailMissing("");
    m_read = m_place;
    m_read.layout.reset();
    std::tie(m_read.data, m_reservation) = readDetail(m_place, m_stop);
    if (m_coverage != nullptr)
        ++m_coverage->ranksRead;
    m_entry = &m_read;
    return m_read;
}

const JobRank& ScopedRank::laidOutEntry() const
{
    if (&entry() == &m_read && !m_read.layout)
        m_read.layout = m_place.source->layOut(*m_read.data, m_stop);
    return *m_entry;
}

std::size_t ScopedRank::workBeforeEnd() const
{
    const Rank& own = rank();
    const auto startsInTime = [&](SliceId slice) { return own.start[slice] < m_range.end; };
    return std::size_t(std::partition_point(own.work.begin(), own.work.end(), startsInTime) - own.work.begin());
}

bool tryOnRank(const JobRank& rank, const Scope& scope, const Execution& execution,
               const std::function<void(const ScopedRank&)>& work)
{
    try {
        work(ScopedRank(rank, scope, execution.stop, execution.coverage.get()));
        return true;
    } catch (const DetailMissing& missing) {
        if (!execution.coverage)
            throw;
        execution.coverage->leaveOut(rank, missing.what());
        return false;
    }
}

void announceReading(std::span<const JobRank* const> ranks, const Execution& execution)
{
    if (!execution.coverage)
        return;
    execution.coverage->ranksRead = 0;
    execution.coverage->ranksToRead = std::ranges::count(ranks, false, &JobRank::hasDetail);
}

void forEachRankAndTask(std::span<const JobRank* const> ranks, std::size_t taskCount, const Scope& scope,
                        const Execution& execution, const std::function<void(std::size_t, const ScopedRank&)>& work)
{
    announceReading(ranks, execution);
    parallelFor(ranks.size() * taskCount, execution, [&](std::size_t turn) {
        const std::size_t position = turn / taskCount;
        const std::size_t first = turn % taskCount;
        const std::size_t end = ranks[position]->hasDetail() ? first + 1 : first == 0 ? taskCount : first;
        const ScopedRank scoped(*ranks[position], scope, execution.stop, execution.coverage.get());
        for (std::size_t task = first; task < end; ++task)
            work(task, scoped);
    });
}

Execution withoutReading(const Execution& execution)
{
    Execution narrowed = execution;
    narrowed.coverage = std::make_shared<Coverage>(Coverage::Reach::Memory);
    return narrowed;
}

std::vector<std::string> absentFilesOf(const JobRank& rank)
{
    return rank.source ? rank.source->absentFiles() : std::vector<std::string>();
}

} // namespace traceloom
