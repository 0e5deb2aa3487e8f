#include "core/formats/xplane/subgroups.h"

#include "core/base/format.h"

namespace traceloom::xplane {
namespace {

using Ids = std::vector<std::int64_t>;

const Ids* groupWith(const ReplicaGroups& groups, std::int64_t id)
{
    const auto found =
        std::ranges::find_if(groups, [&](const Ids& group) { return std::ranges::binary_search(group, id); });
    return found != groups.end() ? &*found : nullptr;
}

// Groups share no device, so the first ones tell them apart.
std::string listOf(const Ids& ids)
{
    constexpr std::size_t mostShown = 8;
    std::string text;
    for (std::size_t i = 0; i < std::min(ids.size(), mostShown); ++i)
        text += (i > 0 ? " " : "") + std::to_string(ids[i]);
    return ids.size() > mostShown ? text + " …" : text;
}

std::int64_t deviceCountOf(const ReplicaGroups& groups)
{
    std::int64_t count = 0;
    for (const Ids& group : groups)
        count = std::max(count, group.back() + 1);
    return count;
}

// The places that a group has on each of its hosts, and how many hosts those are.
std::pair<Ids, std::int64_t> footprintOf(const Ids& group, std::int64_t devicesOfHost)
{
    std::set<std::int64_t> places;
    std::set<std::int64_t> hosts;
    for (const std::int64_t id : group) {
        places.insert(id % devicesOfHost);
        hosts.insert(id / devicesOfHost);
    }
    return {{places.begin(), places.end()}, std::ssize(hosts)};
}

} // namespace

void Subgroups::noteDevice(std::int64_t device, const Stats& planeStats)
{
    try {
        if (const Stat* details = findStat(planeStats, "core_details"))
            m_coreIds[device] = wire::get(details->text, 6).integer();
    } catch (const wire::Malformed&) {
        m_coreIds.erase(device); // it is then placed as a GPU is
    }
}

void Subgroups::noteHostEvent(const Event& event)
{
    const Stat* device = findStat(event.stats, "global_device_id");
    if (device == nullptr || findStat(event.stats, "partition") == nullptr)
        return;
    // JAX has either replicas or partitions. With both, the meaning of an id depends on the op.
    const std::int64_t replica = statNamed(event.stats, "replica").integer();
    const std::int64_t partition = statNamed(event.stats, "partition").integer();
    const std::int64_t id = replica == 0 ? partition : partition == 0 ? replica : -1;
    std::int64_t& known =
        m_assignments[statNamed(event.stats, "name").text].try_emplace(device->integer(), id).first->second;
    known = known == id ? id : -1;
}

std::int64_t Subgroups::placeOf(std::int64_t device, std::uint64_t program)
{
    const std::set<std::int64_t>& devices = m_devicesOfProgram[program];
    return std::distance(devices.begin(), devices.lower_bound(device));
}

// The job's ids of a host's devices rise with their numbers on it.
std::optional<std::int64_t> Subgroups::statedIdOf(std::int64_t device, std::uint64_t program)
{
    const auto found = m_assignments.find(m_programs.moduleNameOf(program));
    if (found == m_assignments.end() || found->second.size() != m_devicesOfProgram[program].size() ||
        std::ranges::any_of(found->second, [](const auto& entry) { return entry.second < 0; }))
        return std::nullopt;
    return std::next(found->second.begin(), placeOf(device, program))->second;
}

std::optional<std::int64_t> Subgroups::assumedIdOf(std::int64_t device, std::uint64_t program, std::int64_t deviceCount)
{
    if (const auto core = m_coreIds.find(device);
        core != m_coreIds.end() && deviceCount > std::ssize(m_devicesOfProgram[program]))
        return core->second;
    return deviceCount <= std::ssize(m_devicesOfProgram[program]) ? std::optional(placeOf(device, program))
                                                                  : std::nullopt;
}

// A file does not say which of the job's hosts wrote it. That does not matter if the device's group would be alike on
// each: within the host, or across all hosts.
std::optional<ProcessGroup> Subgroups::groupOnAnyHost(std::int64_t device, std::uint64_t program,
                                                      const ReplicaGroups& groups)
{
    const std::int64_t devicesOfHost = std::ssize(m_devicesOfProgram[program]);
    const std::int64_t deviceCount = deviceCountOf(groups);
    const std::int64_t place = placeOf(device, program);
    const Ids* onFirstHost = groupWith(groups, place);
    if (onFirstHost == nullptr || deviceCount % devicesOfHost != 0)
        return std::nullopt;
    const auto footprint = footprintOf(*onFirstHost, devicesOfHost);
    const auto& [places, hostCount] = footprint;
    if (std::ssize(*onFirstHost) != std::ssize(places) * hostCount)
        return std::nullopt;
    if (hostCount == deviceCount / devicesOfHost)
        return ProcessGroup{.name = "devices " + listOf(places) + " of each host", .size = int(onFirstHost->size())};
    for (const Ids& group : groups) {
        if (const auto other = footprintOf(group, devicesOfHost);
            std::ranges::binary_search(other.first, place) && (hostCount > 1 || other != footprint))
            return std::nullopt;
    }
    return ProcessGroup{.name = "devices " + listOf(places) + " of " + m_host, .size = int(onFirstHost->size())};
}

std::optional<ProcessGroup> Subgroups::groupOf(std::int64_t device, const CompiledOp& op,
                                               const HloCollective* collective)
{
    const std::string name = op.name + " of program " + std::to_string(op.program);
    if (collective == nullptr || collective->groups.empty())
        return ProcessGroup{name};
    const ReplicaGroups& groups = collective->groups;
    const std::int64_t deviceCount = deviceCountOf(groups);
    if (std::ssize(groups.front()) == deviceCount && deviceCount >= std::ssize(m_devicesOfProgram[op.program]))
        return ProcessGroup{.name = name, .size = int(deviceCount)};

    const std::optional<std::int64_t> stated = statedIdOf(device, op.program);
    const std::optional<std::int64_t> id = stated ? stated : assumedIdOf(device, op.program, deviceCount);
    std::optional<ProcessGroup> group;
    if (!id)
        group = groupOnAnyHost(device, op.program, groups);
    else if (const Ids* members = groupWith(groups, *id))
        group = ProcessGroup{.name = "devices " + listOf(*members), .size = int(members->size())};
    else if (stated || collective->isPermutation)
        return std::nullopt;
    if (!stated)
        (group ? m_programsInAssumedOrder : m_programsWithoutOrder).insert(op.program);
    return ProcessGroup{.name = group ? name + " on " + group->name : name, .size = group ? group->size : 0};
}

void Subgroups::report(std::vector<Diagnostic>& diagnostics) const
{
    if (const std::int64_t count = std::ssize(m_programsInAssumedOrder); count > 0)
        diagnostics.push_back({Severity::Info, "assumed-device-order",
                               "The profile does not give the order of the devices in " + counted(count, "program") +
                                   " with subgroups. Devices are assumed to be in numerical order. With a mesh in "
                                   "another order, collectives are matched between the wrong ranks.",
                               count});
    if (const std::int64_t count = std::ssize(m_programsWithoutOrder); count > 0)
        diagnostics.push_back({Severity::Warning, "unknown-subgroups",
                               "The profile does not say which subgroups of " + counted(count, "program") +
                                   " its devices belong to. Such collectives are matched as if all ranks took part.",
                               count});
}

} // namespace traceloom::xplane
