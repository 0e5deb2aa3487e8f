#include "core/analysis/ranks/like_transfers.h"

#include "core/structure/steps/rank_digest.h"

#include <utility>

namespace traceloom {
namespace {

// The stage, how many calls of the operation the step has, and which of them it is.
using PlaceInStep = std::tuple<int, std::uint32_t, std::uint32_t>;

std::vector<PlaceInStep> placesInSteps(const JobRank& rank)
{
    const std::vector<Call>& calls = rank.digest->calls.calls;
    std::map<std::pair<StepId, StringId>, std::uint32_t> counts;
    std::vector<PlaceInStep> places;
    places.reserve(calls.size());
    for (const Call& call : calls)
        places.emplace_back(rank.coordinates[Parallelism::Stage].value_or(0), 0, counts[{call.step, call.operation}]++);
    for (std::size_t i = 0; i < calls.size(); ++i)
        std::get<1>(places[i]) = counts[{calls[i].step, calls[i].operation}];
    return places;
}

} // namespace

std::vector<std::uint32_t> likeTransfersOf(const Job& job)
{
    const Collectives& all = *job.collectives;
    StringPool hostNames;
    std::vector<StringId> hostOfRank;
    for (const JobRank& rank : job.ranks)
        hostOfRank.push_back(hostNames.intern(rank.data->info.host));
    std::vector<std::vector<PlaceInStep>> places(job.ranks.size());
    std::vector<std::size_t> lastSeenIn(hostNames.size(), all.list.size());

    using Key = std::tuple<StringId, std::int64_t, std::uint32_t, std::size_t, PlaceInStep, std::string_view>;
    std::map<Key, std::uint32_t> numbers;
    std::vector<std::uint32_t> kinds;
    kinds.reserve(all.list.size());
    for (const Collective& collective : all.list) {
        std::size_t hostCount = 0;
        for (const CallRef member : all.membersOf(collective))
            hostCount += std::exchange(lastSeenIn[hostOfRank[member.rank]], kinds.size()) != kinds.size() ? 1 : 0;
        const CallRef first = all.membersOf(collective).front();
        if (!collective.bytes && places[first.rank].empty())
            places[first.rank] = placesInSteps(job.ranks[first.rank]);
        const Key key{collective.operation,
                      collective.bytes.value_or(-1),
                      collective.memberCount,
                      hostCount,
                      collective.bytes ? PlaceInStep() : places[first.rank][first.call],
                      all.groups[collective.group].description};
        kinds.push_back(numbers.try_emplace(key, std::uint32_t(numbers.size())).first->second);
    }
    return kinds;
}

} // namespace traceloom
