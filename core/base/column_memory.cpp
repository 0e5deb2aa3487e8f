#include "core/base/column_memory.h"

#include "core/base/mapping.h"
#include "core/base/system.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>

namespace traceloom {
namespace {

constexpr std::size_t leastSpilledBytes = 16 << 10;

class ScratchMemory {
public:
    std::atomic<std::uint64_t> limit = 0;
    std::atomic<std::uint64_t> total = 0;
    std::atomic<bool> hasFailed = false;

    // Null if the heap has room, or the disk has none.
    void* mapIfNeeded(std::size_t bytes)
    {
        if (bytes < leastSpilledBytes || heapHasRoomFor(bytes))
            return nullptr;
        void* const memory = mapScratchFile(bytes);
        if (memory == nullptr) {
            hasFailed = true;
            return nullptr;
        }
        const std::lock_guard lock(m_mutex);
        m_sizes[memory] = bytes;
        total += bytes;
        m_isGrowing = true;
        if (!m_isWatching)
            std::thread([this] { watch(); }).detach();
        m_isWatching = true;
        return memory;
    }

    bool holds(void* memory)
    {
        if (total == 0)
            return false;
        const std::lock_guard lock(m_mutex);
        return m_sizes.contains(memory);
    }

    void unmap(void* memory)
    {
        const std::lock_guard lock(m_mutex);
        const std::size_t bytes = m_sizes.extract(memory).mapped();
        unmapScratchFile(memory, bytes);
        total -= bytes;
    }

private:
    bool heapHasRoomFor(std::size_t bytes)
    {
        // A rank's columns grow together, and each would count on the same room.
        const std::uint64_t needed = 4 * std::uint64_t(bytes);
        const std::uint64_t room = limit / 3 * 2;
        const std::uint64_t sinceLook = m_takenSinceLook += bytes;
        if (room == 0 || (sinceLook < room / 32 && m_resident + sinceLook + needed < room))
            return true;
        m_takenSinceLook = 0;
        return (m_resident = residentBytes()) + needed < room;
    }

    // Passes over columns are everywhere, so none of them is asked to give pages back.
    void watch()
    {
        using namespace std::chrono_literals;
        std::uint64_t least = 0; // since pages were last dropped
        std::uint64_t last = 0;
        for (std::chrono::microseconds pause = 1ms;; std::this_thread::sleep_for(pause)) {
            const std::uint64_t now = residentBytes();
            const std::lock_guard lock(m_mutex);
            m_isWatching = !m_sizes.empty();
            if (!m_isWatching)
                return;
            pause = m_isGrowing || now != last ? 1ms : std::min<std::chrono::microseconds>(pause + pause / 64, 200ms);
            m_isGrowing = false;
            last = now;
            least = std::min(least, now);
            if (now < limit / 4 * 3 || now < least + (4 << 20))
                continue;
            for (const auto& [memory, bytes] : m_sizes)
                dropScratchPages(memory, bytes);
            least = residentBytes();
        }
    }

    std::atomic<std::uint64_t> m_resident = 0;
    std::atomic<std::uint64_t> m_takenSinceLook = 0;
    std::mutex m_mutex;
    std::map<void*, std::size_t> m_sizes;
    bool m_isWatching = false;
    bool m_isGrowing = false;
};

// Never destroyed, since its thread may outlive main().
ScratchMemory& scratchMemory()
{
    static auto* const only = new ScratchMemory;
    return *only;
}

} // namespace

void limitResidentMemory(std::uint64_t bytes)
{
    scratchMemory().limit = bytes;
    if (bytes != 0)
        limitHoardedMemory(std::clamp<std::uint64_t>(bytes / 256, 512 << 10, 8 << 20));
}

void returnFreedMemoryNearLimit()
{
    if (const std::uint64_t limit = scratchMemory().limit; limit != 0 && residentBytes() > limit / 3 * 2)
        returnFreedMemory();
}

bool hasFailedToSpill()
{
    return scratchMemory().hasFailed;
}

std::uint64_t residentMemoryLimit()
{
    return scratchMemory().limit;
}

std::uint64_t spilledBytes()
{
    return scratchMemory().total;
}

void* resizeColumnMemory(void* memory, std::size_t usedBytes, std::size_t newBytes)
{
    void* resized = scratchMemory().mapIfNeeded(newBytes);
    const bool staysOnHeap = resized == nullptr && !scratchMemory().holds(memory);
    if (resized == nullptr)
        resized = std::realloc(staysOnHeap ? memory : nullptr, std::max<std::size_t>(newBytes, 1));
    if (resized == nullptr)
        throw std::bad_alloc();
    if (!staysOnHeap && memory != nullptr) {
        std::memcpy(resized, memory, usedBytes);
        freeColumnMemory(memory);
    }
    return resized;
}

void freeColumnMemory(void* memory)
{
    if (scratchMemory().holds(memory))
        scratchMemory().unmap(memory);
    else
        std::free(memory);
}

} // namespace traceloom
