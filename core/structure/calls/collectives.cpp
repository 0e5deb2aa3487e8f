#include "core/structure/calls/collectives.h"
#include "core/structure/calls/operations.h"

namespace traceloom {

std::optional<double> Collectives::busBandwidth(const Collective& collective) const
{
    const std::optional<double> factor = busFactor(operations[collective.operation], groups[collective.group].size);
    if (!factor || !collective.bytes || collective.transfer <= 0)
        return std::nullopt;
    return *factor * double(*collective.bytes) / double(collective.transfer);
}

std::span<const Arrival> arrivalsOf(const Job& job, int rankNumber)
{
    if (rankNumber >= comparedRankBase && job.comparison)
        return arrivalsOf(*job.comparison->run, rankNumber - comparedRankBase);
    const JobRank* rank = job.findRank(rankNumber);
    if (rank == nullptr || !job.collectives)
        return {};
    return job.collectives->arrivals[std::size_t(rank - job.ranks.data())];
}

const Arrival* arrivalIn(std::span<const Arrival> arrivals, SliceId slice)
{
    const auto found = std::ranges::lower_bound(arrivals, slice, {}, &Arrival::slice);
    return found != arrivals.end() && found->slice == slice ? &*found : nullptr;
}

const Collective* collectiveOf(const Job& job, SliceRef slice)
{
    const Arrival* arrival =
        slice.rank < comparedRankBase ? arrivalIn(arrivalsOf(job, slice.rank), slice.slice) : nullptr;
    return arrival != nullptr ? &job.collectives->list[arrival->collective] : nullptr;
}

SliceRef sliceOf(const Job& job, CallRef ref)
{
    return {job.ranks[ref.rank].number, callOf(job, ref).slice};
}

} // namespace traceloom
