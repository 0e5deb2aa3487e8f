#include "core/formats/otf2/otf2_collectives.h"

#include <algorithm>
#include <array>
#include <limits>
#include <tuple>
#include <vector>

namespace traceloom::otf2 {
namespace {

using Members = std::span<CollectivePart>;

struct Amounts {
    std::int64_t least = 0; // above 0, unless all are 0
    std::int64_t most = 0;
    std::int64_t sum = 0;
};

std::int64_t saturated(double bytes)
{
    return bytes < 9e18 ? std::int64_t(bytes) : std::numeric_limits<std::int64_t>::max();
}

Amounts amountsOf(Members members, std::int64_t CollectivePart::*direction)
{
    Amounts amounts;
    double sum = 0;
    for (const CollectivePart& part : members) {
        const std::int64_t bytes = part.*direction;
        if (bytes > 0 && (amounts.least == 0 || bytes < amounts.least))
            amounts.least = bytes;
        amounts.most = std::max(amounts.most, bytes);
        sum += double(bytes);
    }
    amounts.sum = saturated(sum);
    return amounts;
}

// With MPI_IN_PLACE, Score-P leaves out the rank itself, and the record does not say so. That shows where only such a
// division gives whole bytes, or whole words.
std::int64_t blockOf(std::int64_t total, std::int64_t memberCount)
{
    constexpr std::int64_t word = 4;
    for (const std::int64_t unit : {word, std::int64_t(1)}) {
        for (const std::int64_t receivers : {memberCount, memberCount - 1}) {
            if (receivers > 0 && total % (receivers * unit) == 0)
                return total / receivers;
        }
    }
    return total / memberCount;
}

bool dependsOnCounting(Operation operation)
{
    return operation == Operation::AllReduce || operation == Operation::AllGather || operation == Operation::AllToAll ||
           operation == Operation::ReduceScatterBlock;
}

// Where there is a root, or a first rank, some member has one block under every counting.
std::int64_t sizeOf(Members members, ByteCounting counting)
{
    const Amounts sent = amountsOf(members, &CollectivePart::sent);
    const Amounts received = amountsOf(members, &CollectivePart::received);
    const std::int64_t count = members.front().memberCount;
    const std::int64_t recorded = std::max(sent.most, received.most);
    const std::int64_t block = counting == ByteCounting::OneMember ? recorded : blockOf(recorded, count);
    const auto ofAll = [&](std::int64_t bytes) { return saturated(double(bytes) * double(count)); };
    switch (members.front().operation) {
    case Operation::Barrier: return 0;
    case Operation::Broadcast:
    case Operation::Scan:
    case Operation::ExclusiveScan: return received.least != 0 ? received.least : sent.least;
    case Operation::Reduce: return sent.least;
    case Operation::Gather: return ofAll(sent.least);
    case Operation::Scatter: return ofAll(received.least);
    case Operation::GatherV: return sent.sum;
    case Operation::ScatterV: return received.sum;
    case Operation::AllReduce: return block;
    case Operation::AllGather:
    case Operation::AllToAll:
    case Operation::ReduceScatterBlock: return ofAll(block);
    case Operation::AllGatherV:
        // In place, each member lacks its own share.
        return received.least != received.most && count > 1 ? received.sum / (count - 1) : received.most;
    case Operation::AllToAllV:
    case Operation::AllToAllW:
    case Operation::ReduceScatter: break;
    }
    return sent.most;
}

// Only Score-P's way has a broadcast's root send more than a member receives.
ByteCounting countingShownBy(std::span<const Members> collectives)
{
    for (const Members members : collectives) {
        const std::int64_t block = amountsOf(members, &CollectivePart::received).least;
        if (members.front().operation == Operation::Broadcast && members.size() > 1 && block > 0)
            return amountsOf(members, &CollectivePart::sent).most > block ? ByteCounting::EveryMember
                                                                          : ByteCounting::OneMember;
    }
    return ByteCounting::Unknown;
}

// MPI has all members start a communicator's collectives in one order, the non-blocking ones included.
void numberParts(std::span<CollectivePart> parts)
{
    std::ranges::stable_sort(
        parts, {}, [](const CollectivePart& part) { return std::tuple(part.process, part.communicator, part.issued); });
    for (std::size_t i = 1; i < parts.size(); ++i) {
        if (parts[i].process == parts[i - 1].process && parts[i].communicator == parts[i - 1].communicator)
            parts[i].sequence = parts[i - 1].sequence + 1;
    }
}

std::vector<Members> collectivesAmong(std::span<CollectivePart> parts)
{
    // All processes have one id for their MPI_COMM_SELF.
    const auto keyOf = [](const CollectivePart& part) {
        return std::tuple(part.communicator, part.sequence, part.operation, part.memberCount > 1 ? 0 : part.process);
    };
    std::ranges::sort(parts, {}, keyOf);
    std::vector<Members> collectives;
    for (std::size_t first = 0, end = 1; first < parts.size(); ++end) {
        if (end == parts.size() || keyOf(parts[end]) != keyOf(parts[first])) {
            collectives.push_back(parts.subspan(first, end - first));
            first = end;
        }
    }
    return collectives;
}

} // namespace

std::string_view nameOf(Operation operation)
{
    constexpr std::array names{"barrier",     "broadcast",           "gather",      "gatherv",        "scatter",
                               "scatterv",    "all_gather",          "all_gatherv", "all_to_all",     "all_to_allv",
                               "all_to_allw", "allreduce",           "reduce",      "reduce_scatter", "scan",
                               "exscan",      "reduce_scatter_block"};
    return names[std::size_t(operation)];
}

std::int64_t resolveCollectives(std::span<CollectivePart> parts, ByteCounting counting)
{
    numberParts(parts);
    const std::vector<Members> collectives = collectivesAmong(parts);
    if (counting == ByteCounting::Unknown)
        counting = countingShownBy(collectives);
    std::int64_t assumed = 0;
    for (const Members members : collectives) {
        const std::int64_t bytes = sizeOf(members, counting);
        for (CollectivePart& part : members)
            part.bytes = bytes;
        if (counting == ByteCounting::Unknown && bytes > 0 && dependsOnCounting(members.front().operation))
            ++assumed;
    }
    return assumed;
}

} // namespace traceloom::otf2
