#include "core/storage/views/slice_address.h"

namespace traceloom {

SliceAddress addressOf(const Job& job, SliceRef slice)
{
    const JobRank& entry = *job.findRank(slice.rank);
    const Track& track = entry.data->tracks[entry.data->trackOf(slice.slice)];
    return {slice.rank, track.process, track.thread, std::string(entry.data->name(slice.slice)),
            entry.range(slice.slice)};
}

std::optional<SliceRef> findSlice(const Job& job, const SliceAddress& address)
{
    const JobRank* entry = job.findRank(address.rank);
    if (entry == nullptr)
        return std::nullopt;
    for (const SliceId slice : slicesSpanning(*entry, address.range)) {
        if (addressOf(job, {address.rank, slice}) == address)
            return SliceRef{address.rank, slice};
    }
    return std::nullopt;
}

std::vector<SliceId> slicesSpanning(const JobRank& entry, TimeRange range)
{
    const Rank& rank = *entry.data;
    const Nanos start = entry.toOwn(range.start); // under a drift it may be a nanosecond off
    std::vector<SliceId> slices;
    for (const Track& track : rank.tracks) {
        for (SliceId slice = rank.firstFrom(track, start - 2); slice < track.end && rank.start[slice] <= start + 2;
             ++slice) {
            if (entry.range(slice) == range)
                slices.push_back(slice);
        }
    }
    return slices;
}

} // namespace traceloom
