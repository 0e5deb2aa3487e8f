#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

// Files as memory.
namespace traceloom {

// Values that never change, and what keeps them alive. Copies share them.
template <class Value>
struct SharedArray {
    std::span<const Value> values;
    std::shared_ptr<const void> owner;
};

// Throws std::system_error.
SharedArray<char> mapFile(const std::filesystem::path& path);
// Maps, in one call, a part of that which is about to be read.
void touchMappedPages(std::span<const char> part);

// Memory that lies in a temporary file without a name. Null if there is no room on the disk, and on systems other than
// Linux.
void* mapScratchFile(std::size_t bytes);
void unmapScratchFile(void* memory, std::size_t bytes);
// The content stays in the file, and comes back when it is touched.
void dropScratchPages(void* memory, std::size_t bytes);

// What the process has in memory now; 0 on systems other than Linux.
std::uint64_t residentBytes();
// Likewise the most that it has had.
std::uint64_t peakResidentBytes();

} // namespace traceloom
