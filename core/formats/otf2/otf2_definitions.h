#pragma once

#include "core/formats/importer.h"
#include "core/formats/otf2/otf2_collectives.h"

#include <otf2/otf2.h>

#include <exception>
#include <map>
#include <utility>

namespace traceloom::otf2 {

// What libotf2 calls back. An exception must not pass through C, so it waits here.
struct Callee {
    std::exception_ptr failure;

    void rethrow() const
    {
        if (failure)
            std::rethrow_exception(failure);
    }
};

template <class Target, class Work>
OTF2_CallbackCode guarded(void* data, Work work)
{
    auto& target = *static_cast<Target*>(data);
    try {
        work(target);
        return OTF2_CALLBACK_SUCCESS;
    } catch (...) {
        target.failure = std::current_exception();
        return OTF2_CALLBACK_INTERRUPT;
    }
}

// The global definitions by their ids. Some writers repeat them and misorder them, so names are looked up late.
struct Definitions : Callee {
    struct LocationGroup {
        bool isProcess = false;
        std::uint32_t node = ~0U;
        std::uint32_t creator = ~0U;
    };
    struct Location {
        std::uint32_t name = 0;
        std::uint32_t process = 0;
    };
    struct Communicator {
        std::uint32_t name = 0;
        std::uint32_t group = 0;
    };

    std::uint64_t ticksPerSecond = 0;
    std::uint64_t offset = 0;
    std::uint64_t date = 0; // of the offset, in Unix nanoseconds; 0 or all ones if it is not known
    std::string creator;    // from the anchor
    std::map<std::uint32_t, std::string> strings;
    std::map<std::uint32_t, std::uint32_t> nodeNames, regionNames;
    std::map<std::uint32_t, LocationGroup> processes;
    std::map<std::uint64_t, Location> locations;
    std::vector<std::uint64_t> mpiLocations;
    std::map<std::uint32_t, std::vector<std::uint64_t>> groups; // of places among `mpiLocations`
    std::map<std::uint32_t, Communicator> communicators;
    std::map<std::uint32_t, std::pair<std::uint32_t, bool>> metricMembers; // the name, and whether it accumulates
    std::map<std::uint32_t, std::vector<std::uint32_t>> metrics;

    // To the nearest nanosecond.
    std::optional<Nanos> timeOf(std::uint64_t ticks) const;
    std::optional<std::uint32_t> processAt(std::uint64_t mpiPlace) const;
    // By the place in MPI_COMM_WORLD, and then in the order of the ids.
    std::map<std::uint32_t, int> rankNumbers();
    // As far as the tracer names itself.
    ByteCounting byteCounting() const;
};

bool readDefinitions(OTF2_Reader* reader, Definitions& all);

} // namespace traceloom::otf2
