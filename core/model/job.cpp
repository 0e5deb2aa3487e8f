#include "core/model/job.h"

#include <algorithm>
#include <map>
#include <stdexcept>

namespace traceloom {

std::vector<Step> stepsOf(std::span<const JobRank* const> ranks)
{
    std::map<std::int64_t, Step> byNumber;
    for (const JobRank* rank : ranks) {
        for (StepId id = 0; id < rank->data->steps.size(); ++id) {
            const Step& own = rank->data->steps[id];
            const Step step{rank->stepNumber(id), rank->toJob(own.marked), rank->toJob(own.extent)};
            Step& merged = byNumber.try_emplace(step.number, step).first->second;
            merged.extent = merged.extent.united(step.extent);
        }
    }
    std::vector<Step> steps;
    steps.reserve(byNumber.size());
    for (const auto& entry : byNumber)
        steps.push_back(entry.second);
    return steps;
}

void Job::summarise()
{
    extent = TimeRange::nothing();
    std::vector<const JobRank*> all;
    for (const JobRank& rank : ranks) {
        extent = extent.united(rank.toJob(rank.data->extent));
        all.push_back(&rank);
    }
    if (!extent.isValid())
        extent = {};
    steps = stepsOf(all);
    for (JobRank& snapshot : snapshots) {
        // Both were timed by the clock of one host.
        if (const JobRank* traced = findRank(snapshot.number); snapshot.data->info.snapshot == SnapshotKind::Untimed) {
            snapshot.clockShift = extent.start;
        } else if (traced != nullptr) {
            snapshot.clockShift = traced->clockShift - traced->data->info.baseTime;
            snapshot.drift = traced->drift;
            snapshot.driftPivot = traced->driftPivot + traced->data->info.baseTime;
        }
    }
}

std::string Job::stepSource() const
{
    std::map<std::string_view, int> counts;
    for (const JobRank& rank : ranks) {
        if (!rank.data->steps.empty())
            ++counts[rank.data->stepMarks.source];
    }
    const auto most = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    // The first indexes did not keep it.
    return most == counts.end() ? "" : most->first.empty() ? "the index" : std::string(most->first);
}

TimeRange Job::drawnExtent() const
{
    TimeRange drawn = extent;
    for (const JobRank& rank : comparison ? std::span(comparison->ranks) : std::span<const JobRank>())
        drawn = drawn.united(rank.toJob(rank.data->extent));
    return drawn;
}

const JobRank* Job::findRank(int number) const
{
    const std::vector<JobRank>& among = number >= comparedRankBase && comparison ? comparison->ranks : ranks;
    const auto found = std::ranges::lower_bound(among, number, {}, &JobRank::number);
    return found != among.end() && found->number == number ? &*found : nullptr;
}

std::int64_t Job::sliceCount() const
{
    std::int64_t count = 0;
    for (const JobRank& rank : ranks)
        count += rank.data->sliceCount();
    return count;
}

std::vector<std::string> Job::files() const
{
    std::vector<std::string> all = comparison ? comparison->run->files() : std::vector<std::string>();
    for (const std::vector<JobRank>* own : {&ranks, &snapshots}) {
        for (const JobRank& rank : *own)
            all.insert(all.end(), rank.data->info.files.begin(), rank.data->info.files.end());
    }
    std::ranges::transform(memoryFiles, std::back_inserter(all), &MemoryFile::path);
    std::ranges::transform(executionFiles, std::back_inserter(all), &ExecutionFile::path);
    return all;
}

bool Job::isSimulated() const
{
    return std::any_of(ranks.begin(), ranks.end(), [](const JobRank& rank) { return rank.data->info.isSimulated; });
}

std::string rankTitle(int number)
{
    return "Rank " + std::to_string(number % comparedRankBase) + (number >= comparedRankBase ? " (test)" : "");
}

JobPtr comparedWith(const Job& job, const JobPtr& run, std::optional<StepPair> steps)
{
    const auto startOf = [](const Job& own, std::int64_t number) {
        const auto step = std::ranges::find(own.steps, number, &Step::number);
        if (step == own.steps.end())
            throw std::invalid_argument(own.title + " has no step " + std::to_string(number) + ".");
        return step->marked.start;
    };
    const Nanos shift =
        steps ? startOf(job, steps->first) - startOf(*run, steps->second) : job.extent.start - run->extent.start;
    const auto laidOver = [&](std::vector<JobRank> ranks) {
        for (JobRank& rank : ranks) {
            rank.number += comparedRankBase;
            rank.clockShift += shift;
            rank.stepShift = steps ? steps->first - steps->second : 0;
        }
        return ranks;
    };
    auto compared = std::make_shared<Job>(job);
    compared->comparison = {run, steps, laidOver(run->ranks), laidOver(run->snapshots)};
    return compared;
}

bool Job::hasTimeAxis() const
{
    return std::ranges::any_of(ranks, [](const JobRank& rank) { return rank.data->info.hasTimeAxis; });
}

bool Job::worksOnHosts() const
{
    return std::ranges::any_of(ranks, [](const JobRank& rank) { return rank.data->hasWork(); }) &&
           std::ranges::none_of(ranks, [](const JobRank& rank) { return rank.data->hasDeviceWork(); });
}

} // namespace traceloom
