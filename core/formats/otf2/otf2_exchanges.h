#pragma once

#include "core/formats/events/arg_writer.h"
#include "core/formats/otf2/otf2_definitions.h"

#include <unordered_map>

namespace traceloom::otf2 {

// All that the locations of one process share.
struct Process {
    // The two ends of a non-blocking collective may lie on different threads, which are read one after the other.
    struct RequestEvent {
        std::uint64_t request = 0;
        Nanos time = 0;
        SliceId slice = noSlice;
        std::optional<std::size_t> completedPart; // among the archive's; unset where it starts
    };

    Process(RankBuilder& rank, std::uint32_t ownId, int rankNumber) : out(rank), id(ownId), number(rankNumber) {}

    RankBuilder& out;
    std::uint32_t id = 0;
    int number = 0;
    ArgWriter args{out};
    std::unordered_map<std::uint32_t, TypeId> types;
    std::map<std::uint32_t, std::uint32_t> groups;               // by communicator
    std::map<std::array<std::uint32_t, 4>, std::int64_t> counts; // of messages, by communicator, kind, peer and tag
    std::vector<RequestEvent> requestEvents;
    std::int64_t unendedCollectives = 0; // below 0 if the tracer writes no begins
    std::int64_t openRequests = 0;
    std::vector<SliceId> unfinished;
};

struct MessageRecord {
    CallKind kind = CallKind::Send;
    std::uint32_t peer = 0; // a place within the communicator, as a root is
    std::uint32_t communicator = 0;
    std::uint32_t tag = 0;
    std::uint64_t bytes = 0;
};

struct CollectiveRecord {
    OTF2_CollectiveOp operation = 0;
    std::uint32_t communicator = 0;
    std::uint32_t root = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
};

// Turns the MPI records of an archive into its ranks' groups and exchanges. `slice` is the region around a record, if
// any.
class Exchanges {
public:
    Exchanges(Definitions& all, const std::map<std::uint32_t, int>& rankNumbers, ImportOutput& file)
        : m_all(all), m_rankNumbers(rankNumbers), m_file(file)
    {
    }

    void addMessage(Process& process, SliceId slice, const MessageRecord& record);
    void addCollective(Process& process, SliceId slice, Nanos time, const CollectiveRecord& record);
    void addRequest(Process& process, SliceId slice, Nanos time, std::uint64_t request);
    void addCompletion(Process& process, SliceId slice, Nanos time, const CollectiveRecord& record,
                       std::uint64_t request);
    // A collective's size takes the records of all its members.
    void finish(std::map<std::uint32_t, Process>& processes);

private:
    std::uint32_t groupOf(Process& process, std::uint32_t communicator);
    void linkRequests(Process& process);
    void addExchange(Process& process, const CollectivePart& part);

    Definitions& m_all;
    const std::map<std::uint32_t, int>& m_rankNumbers;
    ImportOutput& m_file;
    PlainColumn<CollectivePart> m_parts;
};

} // namespace traceloom::otf2
