#include "core/explorer/sql/query_lanes.h"

#include "core/layout/lane_dealer.h"

namespace traceloom {
namespace {

std::vector<Lane> lanesOfSlices(const Rank& rank, std::vector<SliceId> slices)
{
    std::erase_if(slices, [&](SliceId slice) { return slice >= rank.size(); });
    std::ranges::stable_sort(slices, {}, [&](SliceId slice) { return rank.start[slice]; });
    LaneDealer dealer(rank);
    for (const SliceId slice : slices)
        dealer.deal(slice);
    std::vector<Lane> lanes;
    dealer.appendTo(lanes);
    return lanes;
}

} // namespace

std::span<const Lane> QueryLanes::lanesOn(const JobRank& rank) const
{
    const auto own = ranks.find(rank.number);
    return own != ranks.end() && own->second.rank.lock() == rank.data ? own->second.lanes : std::span<const Lane>();
}

QueryLanesPtr layOutQuery(const QueryTrack& track, std::shared_ptr<const QueriedSlices> slices, const JobPtr& job,
                          const Parameters& parameters, const Execution& execution)
{
    QueryLanes laidOut{track, titleOfQuery(track.sql), {}, std::move(slices)};
    try {
        if (!laidOut.slices)
            laidOut.slices = std::make_shared<const QueriedSlices>(
                slicesOfResult(*runQuery(track.sql, {job, track.scope, parameters}, execution)));
    } catch (const std::runtime_error& failure) {
        laidOut.problem = failure.what();
        laidOut.slices = std::make_shared<const QueriedSlices>();
    }
    for (const auto& [number, own] : *laidOut.slices) {
        throwIfStopped(execution.stop);
        if (const JobRank* rank = job->findRank(number); rank != nullptr && rank->hasDetail())
            laidOut.ranks[number] = {rank->data, lanesOfSlices(*rank->data, own)};
    }
    return std::make_shared<const QueryLanes>(std::move(laidOut));
}

} // namespace traceloom
