#include "core/model/scope.h"

#include "core/support/format.h"

#include <algorithm>

namespace traceloom {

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
        for (const Step& step : rank->data->steps) {
            if (scope.steps->contains(step.number))
                extent = extent.united(rank->toJob(step.extent));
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

ScopedRank::ScopedRank(const JobRank& rank, const Scope& scope, std::stop_token stop)
    : m_entry(rank), m_rank(*rank.data), m_range(scope.range ? rank.toOwn(*scope.range) : TimeRange::everything()),
      m_hasAllSteps(!scope.steps), m_stop(std::move(stop))
{
    for (const Step& step : m_rank.steps)
        m_steps.push_back(scope.steps && scope.steps->contains(step.number + rank.stepShift) ? 1 : 0);
}

std::span<const SliceIndex> ScopedRank::workNearRange() const
{
    const auto startsInTime = [&](SliceIndex slice) { return m_rank.start[slice] < m_range.end; };
    return {m_rank.work.begin(), std::partition_point(m_rank.work.begin(), m_rank.work.end(), startsInTime)};
}

} // namespace traceloom
