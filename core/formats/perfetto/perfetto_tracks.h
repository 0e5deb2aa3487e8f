#pragma once

#include "core/formats/events/omissions.h"
#include "core/formats/events/track_table.h"
#include "core/formats/perfetto/perfetto_sequence.h"

#include <deque>

namespace traceloom::perfetto {

struct TrackDescription {
    enum class Kind : std::uint8_t { Unknown, Plain, Process, Thread, Counter };
    enum class ChildOrdering : std::uint8_t { Unknown, ByName, ByFirstEvent, ByRank };

    Kind kind = Kind::Unknown;
    std::uint64_t machine = 0;
    std::uint64_t uuid = 0;
    std::uint64_t parent = 0;
    std::string process;
    std::string thread;
    std::string name;
    std::string mergeKey;
    std::int64_t order = 0;
    ChildOrdering childOrdering = ChildOrdering::Unknown;
    Nanos firstEvent = maxTime; // on it or below it
    double multiplier = 1;
    bool isIncremental = false;
    bool isBytes = false;
    std::optional<TrackId> built;
};

// The descriptors of a trace. A parent may follow its child, so tracks are built only once all is read.
class Tracks {
public:
    Tracks(RankBuilder& out, TrackTable& table, Omissions& omissions)
        : m_out(out), m_table(table), m_omissions(omissions)
    {
    }

    TrackDescription& operator[](TrackRef ref) { return m_tracks[ref]; }
    TrackRef byUuid(std::uint64_t machine, std::uint64_t uuid);
    TrackRef byThread(std::uint64_t machine, const std::string& process, std::int64_t thread);
    static std::string processId(std::uint64_t machine, std::int64_t pid);

    void describe(std::string_view message, Sequence& sequence);
    void describeProcess(std::string_view message, std::uint64_t machine);
    void describeThread(std::string_view message, Sequence& sequence, std::optional<TrackRef> own = {});
    void nameFromProcessTree(std::string_view message, std::uint64_t machine);

    TrackId trackOf(TrackRef ref);
    // The process that it belongs to, and the names of the tracks on the way up to that.
    std::pair<std::string, std::string> placeOf(TrackRef ref);
    // Finishes the table, and puts each track right after its parent. Call it once all slices have their ends.
    void finish();

private:
    struct Position;

    // From the outermost track below its process down to itself. A process's own track has none.
    std::vector<TrackRef> lineageOf(TrackRef ref);
    Position positionOf(TrackRef ref);
    void noteFirstEvents(std::span<const TrackRef> built);
    void numberInOrder(std::span<const std::vector<Position>> paths);

    RankBuilder& m_out;
    TrackTable& m_table;
    Omissions& m_omissions;
    std::deque<TrackDescription> m_tracks;
    std::map<std::pair<std::uint64_t, std::uint64_t>, TrackRef> m_byUuid;
    std::map<std::pair<std::string, std::int64_t>, TrackRef> m_byThread;
    bool m_ordersProcesses = false;
    bool m_ordersThreads = false;
};

} // namespace traceloom::perfetto
