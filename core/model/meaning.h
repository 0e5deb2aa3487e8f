#pragma once

#include "core/base/packed_column.h"
#include "core/base/string_pool.h"
#include "core/base/text.h"
#include "core/base/time.h"
#include "core/model/ids.h"

#include <string>

// The side tables that producers fill from names and args, so that nothing above them reads a producer's words.
namespace traceloom {

struct ProcessGroup {
    std::string name;
    std::string description;
    int size = 0;             // 0 if it is not known
    std::vector<int> members; // empty if they are not all known
};

enum class CallKind : std::uint8_t { Collective, Send, Receive };

// An operation's name without what libraries spell differently: "allreduce" for "All_Reduce".
inline std::string lettersOf(std::string_view operation)
{
    std::string letters = toLower(operation);
    std::erase_if(letters, [](char c) { return c == '_' || c == '-'; });
    return letters;
}

// One rank's part in a collective or a message.
struct Call {
    TimeRange range; // on the rank's clock
    SliceId slice = noSlice;
    StepId step = noStep; // set only in a digest, since a rank's steps may change
    TrackId track = 0;
    StringId operation = 0;
    GroupId group = noGroup;
    CallKind kind = CallKind::Collective;
    std::optional<int> peer;
    std::optional<std::int64_t> sequence; // a count of the group's calls
    std::optional<std::int64_t> bytes;
    Nanos lead = 0;          // of its range, the idle time before its slice
    bool isShare = false;    // the bytes are one member's, and the size is that of all
    bool isReplayed = false; // by a graph, which picks the stream anew each time
    bool hasLaunch = false;  // else it came from before the recording, and so did what describes it

    static constexpr auto packedMembers()
    {
        return std::tuple(&Call::range, &Call::slice, &Call::step, &Call::track, &Call::operation, &Call::group,
                          &Call::kind, &Call::peer, &Call::sequence, &Call::bytes, &Call::lead, &Call::isShare,
                          &Call::isReplayed, &Call::hasLaunch);
    }
};

// A rank's communication kernels or, if it has none, its collectives on the host.
template <class List>
struct CallTable {
    StringPool operations;
    std::vector<ProcessGroup> groups;
    List calls; // by start
    bool areOnHost = false;
    bool areCertain = false; // their sequence numbers pair them, whatever their times
    bool lackGroups = false; // each is of one of the groups, and its peer is a place in that, but none says which

    template <class Other>
    CallTable<Other> with(Other others) const
    {
        return {StringPool(operations), groups, std::move(others), areOnHost, areCertain, lackGroups};
    }
};

// A rank keeps them packed. Matching reads those of its digest, in any order.
using PackedCalls = CallTable<PackedColumn<Call>>;
using RankCalls = CallTable<std::vector<Call>>;

// The streams of a rank's devices. A track need not be one stream.
struct Streams {
    struct Stream {
        std::string device;
        std::string name;
    };

    std::vector<Stream> all;
    PackedColumn<StreamId> ofSlice; // device tracks come first, so this ends with them

    // Takes a slice on a device.
    StreamId of(SliceId slice) const { return ofSlice[slice]; }
    const Stream& operator[](StreamId id) const { return all[id]; }
    std::size_t size() const { return all.size(); }
};

// A wait for a device's work. The marker lies on the stream in question, and its launch is the call that asked.
struct Synchronisation {
    enum class Kind : std::uint8_t { HostForStream, HostForDevice, HostForEvent, StreamForEvent };

    SliceId marker = noSlice;
    Kind kind = Kind::HostForStream;
    SliceId eventRecord = noSlice; // the call that recorded the event, if that and its stream are known
    StreamId eventStream = 0;
};

// A copy or a fill whose bandwidth is known.
struct Copy {
    SliceId work = noSlice;
    StringId kind = 0; // such as "Memcpy HtoD"
    double gigabytesPerSecond = 0;
};

// A stretch in which the record of the device cannot be true.
struct Doubt {
    enum class Kind : std::uint8_t { WrongEnd, MissingWork, MissingGraph };

    Kind kind = Kind::WrongEnd;
    SliceId slice = noSlice; // the work that ends wrongly or starts late, or the graph's launch
    TimeRange range;
};

// The args of the instants that tell of an allocation, a free or a refused request.
struct AllocationArgs {
    std::optional<StringId> bytes; // negative for a free
    std::optional<StringId> address;
    std::optional<StringId> device;
    std::optional<StringId> deviceType; // 0 is the host
    std::optional<StringId> allocated;  // the totals after it
    std::optional<StringId> reserved;
};

struct Meaning {
    PackedCalls calls;
    Streams streams;
    std::vector<Synchronisation> synchronisations; // by marker
    std::vector<Copy> copies;                      // by slice
    std::vector<StringId> shapes;                  // of an operator's inputs, by arg set; 0 or absent if unknown
    std::vector<Doubt> doubts;
    std::optional<StringId> launchIdArg; // numbers the API calls in the order in which they were made
    // A node of the backward pass has the number of its forward operator, and one for that operator's thread.
    std::optional<StringId> sequenceArg;
    std::optional<StringId> forwardThreadArg;
    AllocationArgs allocationArgs;
};

} // namespace traceloom
