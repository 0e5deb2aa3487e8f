#pragma once

#include "core/formats/events/phase_events.h"
#include "core/formats/perfetto/perfetto_tracks.h"
#include "core/formats/wire/wire.h"

namespace traceloom::perfetto {

struct Timestamp {
    Nanos time = 0;
    ClockId clock = traceTime;
    bool isUsableAsItIs = false; // if its clock cannot be converted

    static constexpr auto packedMembers()
    {
        return std::tuple(&Timestamp::time, &Timestamp::clock, &Timestamp::isUsableAsItIs);
    }
};

struct Pending {
    Timestamp time;
    Nanos duration = 0;
    std::int64_t id = 0; // of a flow, a GPU event, or among the async ids
    ArgsRef args;
    IdSpace idSpace = 0;
    TrackRef track = 0;
    StringId name = 0;
    StringId category = 0;
    std::uint32_t linksEnd = 0;
    char phase = 0;
    bool isAsync = false;
    bool bindsEnclosing = false;

    static constexpr auto packedMembers()
    {
        return std::tuple(&Pending::time, &Pending::duration, &Pending::id, &Pending::args, &Pending::idSpace,
                          &Pending::track, &Pending::name, &Pending::category, &Pending::linksEnd, &Pending::phase,
                          &Pending::isAsync, &Pending::bindsEnclosing);
    }
};

struct Sample {
    Timestamp time;
    TrackRef track = 0;
    double value = 0;

    static constexpr auto packedMembers() { return std::tuple(&Sample::time, &Sample::track, &Sample::value); }
};

struct Submission {
    std::size_t event = 0;
    std::int64_t gpuEvent = 0; // that it launches

    static constexpr auto packedMembers() { return std::tuple(&Submission::event, &Submission::gpuEvent); }
};

// Keeps the events of all packets until the clocks and the tracks are known.
class Events {
public:
    Events(RankBuilder& out, Omissions& omissions)
        : m_out(out), m_omissions(omissions), m_table(out), m_tracks(out, m_table, omissions), m_args(out)
    {
    }

    Clocks& clocks() { return m_clocks; }
    Tracks& tracks() { return m_tracks; }

    void addTrackEvent(std::string_view message, Sequence& sequence, std::optional<Timestamp> time);
    void addGpuEvent(std::string_view message, Sequence& sequence, std::optional<Timestamp> time);
    void finish(std::vector<Diagnostic>& diagnostics);

private:
    static constexpr char gpuPhase = 'G';
    static constexpr char usedPhase = 'U'; // of an end that its begin has taken

    struct Fields;

    void readField(const wire::Field& field, Sequence& sequence, Fields& fields);
    bool addExtraSamples(const Fields& fields, Sequence& sequence, Timestamp time);
    void addSample(TrackRef track, double value, Sequence& sequence, Timestamp time);
    bool readLegacy(std::string_view message, const Fields& fields, Sequence& sequence, Pending& event);
    void readGpuArgs(std::string_view message, const IncrementalState& state);
    std::optional<Nanos> timeOf(Timestamp time);
    void addPendingEvents();
    void finishCounters();
    void pairInOrder(std::size_t first, std::size_t count);
    void pairBlocksOfPyTorch();

    RankBuilder& m_out;
    Omissions& m_omissions;
    TrackTable m_table;
    Tracks m_tracks;
    Clocks m_clocks;
    ArgWriter m_args;
    PhaseEvents m_events{m_out, m_table, m_omissions};
    bool m_isPyTorchExport = false;
    PackedColumn<Pending> m_pending;
    PackedColumn<Sample> m_samples;
    std::vector<FlowLink> m_links;
    PackedColumn<Submission> m_submissions;
    StringPool m_asyncIds;
    std::map<std::array<std::uint64_t, 3>, TrackId> m_queues; // by machine, GPU and name
    std::vector<StringId> m_olderQueues, m_olderStages;
};

} // namespace traceloom::perfetto
