#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>

namespace traceloom {

// All that the core asks of the operating system beyond the standard library.

// The cores that this process may run on, which under a scheduler are fewer than the machine's.
unsigned usableCores();
// The machine's memory, or the limit of the process's control group if that is lower.
std::uint64_t usableMemory();

// Asks for large pages under memory that is still untouched. Faults on small ones cost a sixth of a load.
void preferLargePages(void* memory, std::size_t bytes);
// Hands freed memory back, which the allocator would keep.
void returnFreedMemory();

// Returns once the bytes are on the disk. Throws std::system_error.
void writeDurably(const std::filesystem::path& path, std::string_view content);

// In nanoseconds. File clocks have other epochs on other systems.
std::int64_t unixTimeOf(std::filesystem::file_time_type time);

} // namespace traceloom
