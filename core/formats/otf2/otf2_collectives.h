#pragma once

#include "core/base/time.h"
#include "core/model/ids.h"

#include <span>
#include <string_view>

namespace traceloom::otf2 {

// In the order of OTF2_CollectiveOp. Its further values make and free handles.
enum class Operation : std::uint8_t {
    Barrier,
    Broadcast,
    Gather,
    GatherV,
    Scatter,
    ScatterV,
    AllGather,
    AllGatherV,
    AllToAll,
    AllToAllV,
    AllToAllW,
    AllReduce,
    Reduce,
    ReduceScatter,
    Scan,
    ExclusiveScan,
    ReduceScatterBlock,
};

std::string_view nameOf(Operation operation);

// How a tracer counts the bytes of a collective.
enum class ByteCounting : std::uint8_t {
    Unknown,
    EveryMember, // Score-P: what goes to all members together
    OneMember,   // EZTrace: the call's own count
};

// One process's part in a collective.
struct CollectivePart {
    Operation operation = Operation::Barrier;
    bool isBlocking = true;
    std::uint32_t process = 0;
    std::uint32_t communicator = 0;
    std::uint32_t root = 0;
    std::int64_t memberCount = 1;
    Nanos issued = 0;
    SliceId slice = noSlice; // in which it completes
    std::int64_t sent = 0;   // these two as recorded
    std::int64_t received = 0;

    std::int64_t sequence = 0;
    std::int64_t bytes = 0; // as nccl-tests gives a size
};

// Reorders the parts of an archive, and fills their sequences and sizes. A counting that is not known is taken from the
// broadcasts. Returns how many collectives got their size without it, as if it were Score-P's.
std::int64_t resolveCollectives(std::span<CollectivePart> parts, ByteCounting counting);

} // namespace traceloom::otf2
