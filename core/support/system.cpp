#include "core/support/system.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <memory>
#include <string>
#include <system_error>
#include <thread>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace traceloom {
namespace {

[[maybe_unused]] std::uint64_t controlGroupLimit()
{
    std::uint64_t lowest = ~std::uint64_t(0);
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const bool isUnified = line.starts_with("0::");
        if (!isUnified && line.find(":memory:") == std::string::npos)
            continue;
        for (std::string group = line.substr(line.rfind(':') + 1) + '/'; !group.empty();) {
            group.resize(group.rfind('/') == std::string::npos ? 0 : group.rfind('/'));
            std::ifstream file(isUnified ? "/sys/fs/cgroup" + group + "/memory.max"
                                         : "/sys/fs/cgroup/memory" + group + "/memory.limit_in_bytes");
            if (std::uint64_t limit = 0; file >> limit)
                lowest = std::min(lowest, limit);
        }
    }
    return lowest;
}

} // namespace

unsigned usableCores()
{
#ifdef __linux__
    if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return unsigned(CPU_COUNT(&allowed));
#endif
    return std::max(std::thread::hardware_concurrency(), 1U);
}

std::uint64_t usableMemory()
{
#ifdef _WIN32
    MEMORYSTATUSEX status{sizeof status};
    return GlobalMemoryStatusEx(&status) != 0 ? status.ullTotalPhys : std::uint64_t(8) << 30;
#else
    return std::min(std::uint64_t(sysconf(_SC_PHYS_PAGES)) * std::uint64_t(sysconf(_SC_PAGESIZE)), controlGroupLimit());
#endif
}

void preferLargePages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes)
{
#ifdef MADV_HUGEPAGE
    constexpr std::size_t pageBytes = std::size_t(2) << 20;
    if (std::align(pageBytes, pageBytes, memory, bytes) != nullptr)
        madvise(memory, bytes / pageBytes * pageBytes, MADV_HUGEPAGE);
#endif
}

void returnFreedMemory()
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void writeDurably(const std::filesystem::path& path, std::string_view content)
{
#ifdef _WIN32
    std::FILE* const file = _wfopen(path.c_str(), L"wb");
    const auto reachesDisk = [&] { return _commit(_fileno(file)) == 0; };
#else
    std::FILE* const file = std::fopen(path.c_str(), "wb");
    const auto reachesDisk = [&] { return fsync(fileno(file)) == 0 || errno == EINVAL; }; // some file systems cannot
#endif
    if (file == nullptr)
        throw std::system_error(errno, std::generic_category());
    const bool isWritten = std::fwrite(content.data(), 1, content.size(), file) == content.size() &&
                           std::fflush(file) == 0 && reachesDisk();
    const int cause = errno;
    if (std::fclose(file) != 0 || !isWritten)
        throw std::system_error(isWritten ? errno : cause, std::generic_category());
}

std::int64_t unixTimeOf(std::filesystem::file_time_type time)
{
    if (time == std::filesystem::file_time_type::min())
        return 0;
#ifdef _MSC_VER
    const auto since = std::chrono::clock_cast<std::chrono::system_clock>(time).time_since_epoch();
#else
    const auto since = std::chrono::file_clock::to_sys(time).time_since_epoch();
#endif
    return std::int64_t(std::chrono::duration_cast<std::chrono::nanoseconds>(since).count());
}

} // namespace traceloom
