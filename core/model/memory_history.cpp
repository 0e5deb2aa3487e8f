#include "core/model/memory_history.h"

#include <cstring>

namespace traceloom {

StackId StackPool::intern(std::span<const StringId> frames)
{
    return m_packed.intern({reinterpret_cast<const char*>(frames.data()), frames.size_bytes()});
}

std::vector<StringId> StackPool::operator[](StackId stack) const
{
    const std::string_view packed = m_packed[stack];
    std::vector<StringId> frames(packed.size() / sizeof(StringId));
    if (!frames.empty())
        std::memcpy(frames.data(), packed.data(), packed.size());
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

std::uint64_t MemoryHistory::bytes() const
{
    std::uint64_t sum = texts.bytes() + stacks.bytes() + sites.size() * sizeof(AllocationSite);
    for (const DeviceHistory& device : devices)
        sum += device.times.size() * 3 * sizeof(Nanos) + device.allocations.size() * sizeof(Allocation);
    return sum;
}

} // namespace traceloom
