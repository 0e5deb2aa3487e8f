#pragma once

#include "core/base/time.h"
#include "core/model/slice_type.h"

#include <span>
#include <tuple>

// Who held a GPU's memory when. A snapshot holds this, and the allocation events of a trace can be turned into it.
namespace traceloom {

// The state after so many events. 0 is the state before the first.
using Moment = std::uint32_t;
using SiteId = std::uint32_t;
using StackId = std::uint32_t;

constexpr Moment neverFreed = ~Moment(0);
// The sizes in one history add up to no more, so that no sum of them overflows.
constexpr std::int64_t mostBytesEverAllocated = std::int64_t(1) << 60;

// Holds each distinct call stack once, the outermost frame first. 0 is the empty one.
class StackPool {
public:
    StackId intern(std::span<const StringId> frames);
    std::vector<StringId> operator[](StackId stack) const;
    std::size_t size() const { return m_packed.size(); }
    std::size_t bytes() const { return m_packed.bytes(); }
    // For storing it.
    static auto members(auto& pool) { return std::tie(pool.m_packed); }

private:
    StringPool m_packed;
};

// A place that allocates. A text that is not known is empty.
struct AllocationSite {
    StackId stack = 0;
    StringId name = 0;  // the operator, or else the function
    StringId where = 0; // in the user's code
    StringId module = 0;
};

struct Allocation {
    std::int64_t bytes = 0;
    std::uint64_t address = 0;
    Moment born = 0; // 0 if that was before the recording
    Moment freed = neverFreed;
    SiteId site = 0;
    SliceId slice = noSlice; // in a trace, the outermost operator around it, or else the innermost slice

    bool isAliveAt(Moment moment) const { return born <= moment && moment < freed; }
};

// A request that ran out of memory.
struct Refusal {
    Moment moment = 0;
    std::int64_t bytes = 0;
    std::optional<std::int64_t> freeOnDevice;
    SiteId site = 0;
};

// Free parts of segments that a live block keeps from being returned.
struct TrappedMemory {
    std::int64_t bytes = 0;
    SiteId site = 0; // whose blocks trap most
};

struct DeviceHistory {
    int device = 0;
    // By moment. Times ascend, on the rank's clock, and the first is the start of the recording.
    std::vector<Nanos> times;
    std::vector<std::int64_t> allocated;
    std::vector<std::int64_t> reserved; // empty if it is not known

    std::vector<Allocation> allocations; // those of the recording are in their order
    std::vector<Refusal> refusals;
    bool tellsAllocations = true; // else only the totals are known
    bool hasExpandableSegments = false;
    TrappedMemory trappedAtEnd;

    Moment lastMoment() const { return Moment(times.size() - 1); }
    // After all events up to and at that time.
    Moment momentAt(Nanos time) const;
    // Whether all that is known of it is that it came before the first event. Without events, stacks still tell more.
    bool precedesRecording(const Allocation& allocation) const { return allocation.born == 0 && lastMoment() > 0; }
};

struct MemoryHistory {
    StringPool texts;
    std::vector<Role> frameRoles; // by text; a flame graph leaves out those of OtherHost
    StackPool stacks;
    std::vector<AllocationSite> sites = std::vector<AllocationSite>(1); // the first has no stack
    std::vector<DeviceHistory> devices;                                 // by number

    StringId addFrame(std::string_view text, Role role);
    std::uint64_t bytes() const;
    // Whether every id leads somewhere, and no sum of sizes overflows.
    bool isSound() const;
};

} // namespace traceloom
