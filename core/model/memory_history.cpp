#include "core/model/memory_history.h"

#include <cstring>

namespace traceloom {
namespace {

bool isSoundDevice(const DeviceHistory& device, std::size_t siteCount)
{
    using std::ranges::all_of;
    const auto isSize = [](std::int64_t bytes) {
        return bytes >= -mostBytesEverAllocated && bytes <= mostBytesEverAllocated;
    };
    std::int64_t sum = 0;
    const auto isAllocation = [&](const Allocation& own) {
        return own.bytes >= 0 && isSize(own.bytes) && isSize(sum += own.bytes) && own.born < device.times.size() &&
               (own.freed == neverFreed || (own.freed >= own.born && own.freed < device.times.size())) &&
               own.site < siteCount && own.slice == noSlice;
    };
    const auto isRefusal = [&](const Refusal& own) { return own.moment < device.times.size() && own.site < siteCount; };
    return !device.times.empty() && std::ranges::is_sorted(device.times) && device.times.front() >= -maxTime &&
           device.times.back() <= maxTime && device.allocated.size() == device.times.size() &&
           (device.reserved.empty() || device.reserved.size() == device.times.size()) &&
           all_of(device.allocated, isSize) && all_of(device.reserved, isSize) &&
           all_of(device.allocations, isAllocation) && all_of(device.refusals, isRefusal) &&
           device.trappedAtEnd.site < siteCount;
}

} // namespace

StackId StackPool::intern(std::span<const StringId> frames)
{
    return m_packed.intern({reinterpret_cast<const char*>(frames.data()), frames.size_bytes()});
}

std::vector<StringId> StackPool::operator[](StackId stack) const
{
    const std::string_view packed = m_packed[stack];
    std::vector<StringId> frames(packed.size() / sizeof(StringId));
    if (!frames.empty())
        std::memcpy(frames.data(), packed.data(), frames.size() * sizeof(StringId));
    return frames;
}

Moment DeviceHistory::momentAt(Nanos time) const
{
    return Moment(std::upper_bound(times.begin() + 1, times.end(), time) - times.begin() - 1);
}

StringId MemoryHistory::addFrame(std::string_view text, Role role)
{
    const StringId frame = texts.intern(text);
    frameRoles.resize(texts.size(), Role::OtherHost);
    frameRoles[frame] = role;
    return frame;
}

bool MemoryHistory::isSound() const
{
    using std::ranges::all_of;
    const auto isSite = [&](const AllocationSite& site) {
        return site.stack < stacks.size() && std::max({site.name, site.where, site.module}) < texts.size();
    };
    for (StackId stack = 0; stack < stacks.size(); ++stack) {
        if (!all_of(stacks[stack], [&](StringId frame) { return frame < std::min(texts.size(), frameRoles.size()); }))
            return false;
    }
    return !sites.empty() && all_of(sites, isSite) &&
           all_of(frameRoles, [](Role role) { return role <= Role::DeviceMarker; }) &&
           all_of(devices, [&](const DeviceHistory& device) { return isSoundDevice(device, sites.size()); });
}

std::uint64_t MemoryHistory::bytes() const
{
    std::uint64_t sum = texts.bytes() + stacks.bytes() + sites.size() * sizeof(AllocationSite);
    for (const DeviceHistory& device : devices)
        sum += device.times.size() * 3 * sizeof(Nanos) + device.allocations.size() * sizeof(Allocation);
    return sum;
}

} // namespace traceloom
