#include "core/model/job.h"

#include <algorithm>
#include <map>

namespace traceloom {

std::vector<Step> stepsOf(std::span<const JobRank* const> ranks)
{
    std::map<std::int64_t, Step> byNumber;
    for (const JobRank* rank : ranks) {
        for (const Step& own : rank->data->steps) {
            const Step step{own.number, own.marked.shifted(rank->clockShift), own.extent.shifted(rank->clockShift)};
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
        extent = extent.united(rank.data->extent.shifted(rank.clockShift));
        all.push_back(&rank);
    }
    if (!extent.isValid())
        extent = {};
    steps = stepsOf(all);
}

const JobRank* Job::findRank(int number) const
{
    const auto found =
        std::partition_point(ranks.begin(), ranks.end(), [&](const JobRank& rank) { return rank.number < number; });
    return found != ranks.end() && found->number == number ? &*found : nullptr;
}

std::int64_t Job::sliceCount() const
{
    std::int64_t count = 0;
    for (const JobRank& rank : ranks)
        count += rank.data->size() - rank.data->instantCount;
    return count;
}

bool Job::isSimulated() const
{
    return std::any_of(ranks.begin(), ranks.end(), [](const JobRank& rank) { return rank.data->info.isSimulated; });
}

} // namespace traceloom
