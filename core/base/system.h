#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

namespace traceloom {

// All that differs between operating systems, but for the mapping of files.

std::filesystem::path programPath();
// Whether nothing names a display, where one has to be named.
bool lacksDisplay();
// Whether the system is sure to have a good font for windows.
bool hasDesktopFont();
bool isTerminal(std::FILE* stream);
// In characters; unset if standard output is no terminal.
std::optional<std::size_t> terminalWidth();
// Makes the console take UTF-8, escape sequences and plain line ends.
void prepareConsole();
// For this thread and those that it starts. Qt's priorities have no effect on Linux.
void lowerThreadPriority();
// While the result lives, C libraries on this thread take names as UTF-8.
std::shared_ptr<void> useUtf8Locale();

// The cores that this process may run on, which under a scheduler or a container's quota are fewer than the machine's.
unsigned usableCores();
// The machine's memory, or the limit of the process's control group if that is lower.
std::uint64_t usableMemory();

// Maps, in one call, memory that is about to be filled, which is quicker than a fault for each page.
void touchPages(void* memory, std::size_t bytes);
// Hands freed memory back, which the allocator would keep.
void returnFreedMemory();
// How much freed memory the allocator may keep in any case.
void limitHoardedMemory(std::uint64_t bytesPerThread);

// Takes a file's bytes, piece by piece.
using ByteSink = std::function<void(std::string_view)>;
// Returns once all that `write` gives is on the disk. Throws std::system_error.
void writeDurably(const std::filesystem::path& path, const std::function<void(const ByteSink&)>& write,
                  bool appends = false);

// In nanoseconds. File clocks have other epochs on other systems.
std::int64_t unixTimeOf(std::filesystem::file_time_type time);

} // namespace traceloom
