#pragma once

#include <cstddef>
#include <cstdint>

// The memory of all that grows with the slices. It is on the heap until the process nears its limit. From then on it
// lies in temporary files, of which only the pages in use count, so that one trace may be larger than the budget.
namespace traceloom {

// For the whole process. 0, which is the default, means no limit.
void limitResidentMemory(std::uint64_t bytes);
std::uint64_t residentMemoryLimit();
// It takes milliseconds, so it is done only when it matters.
void returnFreedMemoryNearLimit();
// How much of the columns lies in temporary files now.
std::uint64_t spilledBytes();
// Whether one of those could not be made, so that the heap had to do.
bool hasFailedToSpill();

// Keeps the first `usedBytes`. `memory` may be null. Throws std::bad_alloc.
void* resizeColumnMemory(void* memory, std::size_t usedBytes, std::size_t newBytes);
void freeColumnMemory(void* memory);

template <class Value>
struct ColumnAllocator {
    using value_type = Value;

    ColumnAllocator() = default;
    template <class Other>
    ColumnAllocator(const ColumnAllocator<Other>&)
    {
    }

    Value* allocate(std::size_t count)
    {
        return static_cast<Value*>(resizeColumnMemory(nullptr, 0, count * sizeof(Value)));
    }
    void deallocate(Value* memory, std::size_t) { freeColumnMemory(memory); }
    bool operator==(const ColumnAllocator&) const = default;
};

} // namespace traceloom
