#pragma once

#include "core/formats/xplane/hlo_programs.h"

#include <set>

namespace traceloom::xplane {

// Finds the subgroup of a collective in which a device of one host takes part. Devices are known by their numbers on
// that host. Groups get names that are the same on all their members, since a file cannot know other hosts' ranks.
class Subgroups {
public:
    Subgroups(Programs& programs, std::string host) : m_programs(programs), m_host(std::move(host)) {}

    // Say all of these first.
    void noteDevice(std::int64_t device, const Stats& planeStats);
    void noteProgram(std::int64_t device, std::uint64_t program) { m_devicesOfProgram[program].insert(device); }
    void noteHostEvent(const Event& event);

    // Empty if the device has no part in it.
    std::optional<ProcessGroup> groupOf(std::int64_t device, const CompiledOp& op, const HloCollective* collective);
    void report(std::vector<Diagnostic>& diagnostics) const;

private:
    // What the runtime says of one module: the logical id by the job's id of a device. -1 where its runs disagree.
    using Assignment = std::map<std::int64_t, std::int64_t>;

    std::optional<std::int64_t> statedIdOf(std::int64_t device, std::uint64_t program);
    std::optional<std::int64_t> assumedIdOf(std::int64_t device, std::uint64_t program, std::int64_t deviceCount);
    std::optional<ProcessGroup> groupOnAnyHost(std::int64_t device, std::uint64_t program, const ReplicaGroups& groups);
    std::int64_t placeOf(std::int64_t device, std::uint64_t program);

    Programs& m_programs;
    std::string m_host;
    std::map<std::int64_t, std::int64_t> m_coreIds; // of TPUs, among all of their slice
    std::map<std::uint64_t, std::set<std::int64_t>> m_devicesOfProgram;
    std::map<std::string_view, Assignment> m_assignments;
    std::set<std::uint64_t> m_programsInAssumedOrder;
    std::set<std::uint64_t> m_programsWithoutOrder;
};

} // namespace traceloom::xplane
