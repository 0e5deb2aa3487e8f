#include "core/base/mapping.h"

#include <cstdlib>
#include <fstream>
#include <system_error>

#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace traceloom {

#ifdef _WIN32
SharedArray<char> mapFile(const std::filesystem::path& path)
{
    const auto require = [](bool holds) {
        if (!holds)
            throw std::system_error(int(GetLastError()), std::system_category());
    };
    using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;
    HANDLE opened = CreateFileW(path.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING,
                                0, nullptr);
    require(opened != INVALID_HANDLE_VALUE);
    const Handle file(opened, CloseHandle);
    LARGE_INTEGER size;
    require(GetFileSizeEx(file.get(), &size) != 0);
    if (size.QuadPart == 0)
        return {};
    const Handle mapping(CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr), CloseHandle);
    const void* const memory = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, 0) : nullptr;
    require(memory != nullptr);
    return {{static_cast<const char*>(memory), std::size_t(size.QuadPart)}, {memory, UnmapViewOfFile}};
}
#else
SharedArray<char> mapFile(const std::filesystem::path& path)
{
    const auto require = [](bool holds) {
        if (!holds)
            throw std::system_error(errno, std::generic_category());
    };
    // A pipe of that name would keep a plain open() waiting.
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    require(file >= 0);
    const std::shared_ptr<void> closing(nullptr, [file](void*) { close(file); });
    struct stat status = {};
    require(fstat(file, &status) == 0);
    const auto size = std::size_t(status.st_size);
    if (size == 0)
        return {};
    void* const memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
    require(memory != MAP_FAILED); // NOLINT(performance-no-int-to-ptr)
    return {{static_cast<const char*>(memory), size}, {memory, [size](void* own) { munmap(own, size); }}};
}
#endif

void touchMappedPages([[maybe_unused]] std::span<const char> part)
{
#ifdef MADV_POPULATE_READ
    const std::size_t intoPage = reinterpret_cast<std::uintptr_t>(part.data()) % std::size_t(sysconf(_SC_PAGESIZE));
    madvise(const_cast<char*>(part.data()) - intoPage, part.size() + intoPage, MADV_POPULATE_READ);
#endif
}

#ifdef __linux__
void* mapScratchFile(std::size_t bytes)
{
    // On many systems /tmp is itself memory.
    const char* const folder = std::getenv("TMPDIR");
    const int file =
        open(folder != nullptr && *folder != '\0' ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file < 0)
        return nullptr;
    const std::shared_ptr<void> closing(nullptr, [file](void*) { close(file); });
    // Without its blocks, a full disk would end the program at some later write.
    if (posix_fallocate(file, 0, off_t(bytes)) != 0)
        return nullptr;
    void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return memory != MAP_FAILED ? memory : nullptr; // NOLINT(performance-no-int-to-ptr)
}

void unmapScratchFile(void* memory, std::size_t bytes)
{
    munmap(memory, bytes);
}

void dropScratchPages(void* memory, std::size_t bytes)
{
    madvise(memory, bytes, MADV_DONTNEED);
}

std::uint64_t residentBytes()
{
    std::uint64_t mappedPages = 0;
    std::uint64_t residentPages = 0;
    std::ifstream("/proc/self/statm") >> mappedPages >> residentPages;
    return residentPages * std::uint64_t(sysconf(_SC_PAGESIZE));
}

// getrusage() would count the program that started this one.
std::uint64_t peakResidentBytes()
{
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    std::uint64_t kibibytes = 0;
    status >> kibibytes;
    return kibibytes << 10;
}
#else
void* mapScratchFile(std::size_t)
{
    return nullptr;
}

void unmapScratchFile(void*, std::size_t) {}

void dropScratchPages(void*, std::size_t) {}

std::uint64_t residentBytes()
{
    return 0;
}

std::uint64_t peakResidentBytes()
{
    return 0;
}
#endif

} // namespace traceloom
