#include "core/producers/nccl/call_records.h"

#include "core/producers/mpi/mpi_names.h"
#include "core/producers/nccl/call_reader.h"

#include <unordered_map>

namespace traceloom {
namespace {

PackedCalls statedCalls(const Rank& rank)
{
    PlainColumn<SliceId> workOfOrigin = filledColumn(rank.origin.size(), noSlice);
    for (const SliceId work : rank.work) {
        if (rank.originOf(work) != noSlice && rank.typeOf(work).workClass == WorkClass::Communication)
            workOfOrigin[rank.origin[work]] = work;
    }
    PackedCalls out{.groups = rank.info.groups, .areCertain = true};
    for (const Exchange& exchange : rank.exchanges) {
        const SliceId work = exchange.slice < workOfOrigin.size() ? workOfOrigin[exchange.slice] : noSlice;
        const SliceId slice = work != noSlice ? work : exchange.slice;
        const TrackId track = rank.trackOf(slice);
        out.calls.push_back({rank.range(slice), slice, noStep, track,
                             out.operations.intern(
                                 exchange.kind == CallKind::Collective ? rank.strings[exchange.operation] : "sendrecv"),
                             exchange.group, exchange.kind, exchange.peer, exchange.sequence, exchange.bytes});
        out.areOnHost |= rank.tracks[track].isDerived || !rank.tracks[track].isOnDevice;
        out.areCertain &= exchange.sequence.has_value();
    }
    return out;
}

// Those of PyTorch's header. The one of all ranks goes by that name, and is there even if none is listed.
std::vector<ProcessGroup> groupsOnHost(const RankInfo& info)
{
    std::vector<ProcessGroup> groups{{"all", {}, info.worldSize.value_or(0)}};
    std::ranges::copy_if(info.groups, std::back_inserter(groups), [&](const ProcessGroup& group) {
        return group.members.size() > 1 && group.size != info.worldSize;
    });
    return groups;
}

PackedCalls inferredCalls(const Rank& rank)
{
    std::vector<SliceId> work;
    // Without a record of its peer, a message cannot be told from any other.
    std::ranges::copy_if(rank.work, std::back_inserter(work), [&](SliceId slice) {
        return rank.typeOf(slice).workClass == WorkClass::Communication && !mpi::isMessage(rank.name(slice));
    });
    PackedCalls calls;
    if (!work.empty()) {
        readCallsOfWork(rank, work, calls);
        calls.areOnHost = rank.originOf(work.front()) != noSlice;
    } else if (rank.hasTypeWith(Trait::HostCollective)) {
        calls.areOnHost = calls.lackGroups = true;
        calls.groups = groupsOnHost(rank.info);
        readCallsOnHost(rank, calls);
    }
    return calls;
}

// The wait for the other members is the time for which the rank has stood idle in this step.
void addIdleTimeBefore(const Rank& rank, PackedColumn<Call>& calls)
{
    std::unordered_map<SliceId, Nanos> leads;
    const std::vector<StepMark>& samples = rank.recorded.steps.marks;
    Nanos busyUntil = maxTime;
    Nanos lead = 0;
    for (std::size_t i = 0; i < rank.work.size(); ++i) {
        const Nanos start = rank.start[rank.work[i]];
        const bool opensStep = i == 0 || std::ranges::binary_search(
                                             samples, start, {}, [](const StepMark& mark) { return mark.range.start; });
        // A send and a receive that start together have waited together.
        if (opensStep || start != rank.start[rank.work[i - 1]])
            lead = opensStep ? 0 : std::max<Nanos>(start - busyUntil, 0);
        leads[rank.work[i]] = lead;
        busyUntil = std::max(i == 0 ? start : busyUntil, rank.end(rank.work[i]));
    }
    calls.changeEach([&](Call& call) {
        call.lead = leads[call.slice];
        call.range.start -= call.lead;
    });
}

} // namespace

PackedCalls callsOf(const Rank& rank)
{
    PackedCalls calls = rank.exchanges.empty() ? inferredCalls(rank) : statedCalls(rank);
    if (rank.info.idling == Idling::WaitsBeforeCalls)
        addIdleTimeBefore(rank, calls.calls);
    calls.calls.sortBy([](const Call& call) { return call.range.start; });
    calls.calls.seal();
    return calls;
}

} // namespace traceloom
