#pragma once

#include "core/formats/xplane/subgroups.h"

namespace traceloom::xplane {

// Fills the program profile of one rank, and states its collectives.
class OpRecorder {
public:
    OpRecorder(RankBuilder& out, Programs& programs) : m_out(out), m_profile(out.draft().programs), m_programs(programs)
    {
    }

    // The op of a GPU kernel or a CPU event, if it has one.
    std::optional<std::uint32_t> hostCompiledOp(const Event& event);
    // The op of an event of a TPU, if it is one that counts.
    std::optional<std::uint32_t> tpuOp(const Event& event);
    const CompiledOp& operator[](std::uint32_t op) const { return m_profile.ops[op]; }

    // Events without an op still take their time from those around them.
    void addRun(const Event& event, std::optional<std::uint32_t> op, SliceId row);
    void widenSpan(const Event& event);
    // Ends the runs of a line. A GPU's do not nest.
    void endLine(bool nests);
    void setPeaks(const Stats& planeStats);
    // Once all lines have ended: the first for all devices of the file, and then the second.
    void notePrograms(std::int64_t device, Subgroups& subgroups) const;
    void addExchanges(std::int64_t device, Subgroups& subgroups);

private:
    static constexpr std::uint32_t noOp = ~0U;

    std::optional<Exchange> exchangeOf(const CompiledOp& op, std::int64_t device, Subgroups& subgroups);

    RankBuilder& m_out;
    ProgramProfile& m_profile;
    Programs& m_programs;
    StringPool m_keys;
    std::string m_key;
    std::vector<std::uint32_t> m_opOfKind;
    std::map<std::string, std::uint32_t> m_groupsByName;
    std::map<std::uint32_t, std::uint32_t> m_latestOfKind; // for ops whose costs vary
    PackedColumn<OpRun> m_line;
    TimeRange m_span = TimeRange::nothing(); // in picoseconds
};

// Finds the collectives between slices among the ops of a TPU.
struct TpuEvent {
    std::int64_t kind = 0;
    Picos start = 0;
    Picos duration = 0;
    SliceId row = noSlice;

    static constexpr auto packedMembers()
    {
        return std::tuple(&TpuEvent::kind, &TpuEvent::start, &TpuEvent::duration, &TpuEvent::row);
    }
};
std::vector<NetworkTransfer> findTransfers(const Plane& plane, PackedColumn<TpuEvent> ops,
                                           PackedColumn<TpuEvent> modules, Programs& programs);

} // namespace traceloom::xplane
