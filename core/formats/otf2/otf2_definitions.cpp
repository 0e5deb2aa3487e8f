#include "core/formats/otf2/otf2_definitions.h"

#include <cstdlib>
#include <numeric>

namespace traceloom::otf2 {
namespace {

// libotf2 3 added parameters to some callbacks, so they take any number after those that they use.
void listen(OTF2_GlobalDefReaderCallbacks* callbacks)
{
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, [](void* data, OTF2_StringRef self, const char* text) {
        return guarded<Definitions>(data, [&](Definitions& all) { all.strings[self] = text != nullptr ? text : ""; });
    });
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(
        callbacks, [](void* data, std::uint64_t resolution, std::uint64_t offset, std::uint64_t, auto... date) {
            return guarded<Definitions>(data, [&](Definitions& all) {
                std::tie(all.ticksPerSecond, all.offset) = std::pair(resolution, offset);
                ((all.date = date), ...);
            });
        });
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(
        callbacks, [](void* data, OTF2_SystemTreeNodeRef self, OTF2_StringRef name, auto...) {
            return guarded<Definitions>(data, [&](Definitions& all) { all.nodeNames[self] = name; });
        });
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, [](void* data, OTF2_LocationGroupRef self,
                                                                         OTF2_StringRef, OTF2_LocationGroupType type,
                                                                         OTF2_SystemTreeNodeRef node, auto... creator) {
        return guarded<Definitions>(data, [&](Definitions& all) {
            all.processes[self] = {type == OTF2_LOCATION_GROUP_TYPE_PROCESS, node, creator...};
        });
    });
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, [](void* data, OTF2_LocationRef self,
                                                                    OTF2_StringRef name, OTF2_LocationType,
                                                                    std::uint64_t, OTF2_LocationGroupRef process) {
        return guarded<Definitions>(data, [&](Definitions& all) { all.locations[self] = {name, process}; });
    });
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(
        callbacks, [](void* data, OTF2_RegionRef self, OTF2_StringRef name, auto...) {
            return guarded<Definitions>(data, [&](Definitions& all) { all.regionNames[self] = name; });
        });
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(
        callbacks, [](void* data, OTF2_GroupRef self, OTF2_StringRef, OTF2_GroupType type, OTF2_Paradigm paradigm,
                      OTF2_GroupFlag, std::uint32_t count, const std::uint64_t* members) {
            return guarded<Definitions>(data, [&](Definitions& all) {
                if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS && paradigm == OTF2_PARADIGM_MPI)
                    all.mpiLocations.assign(members, members + count);
                else if (type == OTF2_GROUP_TYPE_COMM_GROUP && paradigm == OTF2_PARADIGM_MPI)
                    all.groups[self].assign(members, members + count);
            });
        });
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(
        callbacks, [](void* data, OTF2_CommRef self, OTF2_StringRef name, OTF2_GroupRef group, auto...) {
            return guarded<Definitions>(data, [&](Definitions& all) { all.communicators[self] = {name, group}; });
        });
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(
        callbacks, [](void* data, OTF2_MetricMemberRef self, OTF2_StringRef name, OTF2_StringRef, OTF2_MetricType,
                      OTF2_MetricMode mode, auto...) {
            return guarded<Definitions>(data, [&](Definitions& all) {
                all.metricMembers[self] = {name, mode == OTF2_METRIC_ACCUMULATED_START};
            });
        });
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(
        callbacks,
        [](void* data, OTF2_MetricRef self, std::uint8_t count, const OTF2_MetricMemberRef* members, auto...) {
            return guarded<Definitions>(data,
                                        [&](Definitions& all) { all.metrics[self].assign(members, members + count); });
        });
    OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(
        callbacks, [](void* data, OTF2_MetricRef self, OTF2_MetricRef metricClass, auto...) {
            return guarded<Definitions>(
                data, [&](Definitions& all) { all.metrics[self] = std::vector(all.metrics[metricClass]); });
        });
}

} // namespace

std::optional<Nanos> Definitions::timeOf(std::uint64_t ticks) const
{
    // Long division, three digits at a time, is exact where the product would need 128 bits.
    std::uint64_t rest = ticks >= offset ? ticks - offset : offset - ticks;
    std::uint64_t time = rest / ticksPerSecond;
    if (time > maxTime / 1'000'000'000 - 1)
        return std::nullopt;
    for (int i = 0; i < 3; ++i) {
        rest = rest % ticksPerSecond * 1000;
        time = time * 1000 + rest / ticksPerSecond;
    }
    time += rest % ticksPerSecond * 2 >= ticksPerSecond ? 1 : 0;
    return ticks >= offset ? Nanos(time) : -Nanos(time);
}

std::optional<std::uint32_t> Definitions::processAt(std::uint64_t mpiPlace) const
{
    const auto location = mpiPlace < mpiLocations.size() ? locations.find(mpiLocations[mpiPlace]) : locations.end();
    return location != locations.end() ? std::optional(location->second.process) : std::nullopt;
}

std::map<std::uint32_t, int> Definitions::rankNumbers()
{
    std::vector<std::uint64_t> world(mpiLocations.size());
    std::iota(world.begin(), world.end(), 0);
    for (const auto& [id, communicator] : communicators) {
        if (strings[communicator.name] == "MPI_COMM_WORLD" && !groups[communicator.group].empty())
            world = groups[communicator.group];
    }
    std::map<std::uint32_t, int> numbers;
    for (std::size_t place = 0; place < world.size(); ++place) {
        if (const auto process = processAt(world[place]))
            numbers.try_emplace(*process, int(place));
    }
    auto next = int(numbers.empty() ? 0 : world.size());
    for (const auto& [id, process] : processes) {
        if (process.isProcess && !numbers.contains(id))
            numbers[id] = next++;
    }
    return numbers;
}

ByteCounting Definitions::byteCounting() const
{
    if (creator.starts_with("Score-P"))
        return ByteCounting::EveryMember;
    // EZTrace names no creator, but has a region of its own.
    const bool isEzTrace = mentions(creator, "EZTrace") || std::ranges::any_of(strings, [](const auto& entry) {
                               return entry.second == "EZTrace finalize";
                           });
    return isEzTrace ? ByteCounting::OneMember : ByteCounting::Unknown;
}

bool readDefinitions(OTF2_Reader* reader, Definitions& all)
{
    if (char* creator = nullptr; OTF2_Reader_GetCreator(reader, &creator) == OTF2_SUCCESS && creator != nullptr)
        all.creator = std::unique_ptr<char, void (*)(void*)>(creator, std::free).get();
    OTF2_GlobalDefReader* definitions = OTF2_Reader_GetGlobalDefReader(reader);
    const std::unique_ptr<OTF2_GlobalDefReaderCallbacks, void (*)(OTF2_GlobalDefReaderCallbacks*)> callbacks(
        OTF2_GlobalDefReaderCallbacks_New(), OTF2_GlobalDefReaderCallbacks_Delete);
    listen(callbacks.get());
    std::uint64_t count = 0;
    const bool isSound =
        definitions != nullptr &&
        OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks.get(), &all) == OTF2_SUCCESS &&
        OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count) == OTF2_SUCCESS;
    all.rethrow();
    return isSound;
}

} // namespace traceloom::otf2
