#include "core/base/system.h"

#include "core/base/control_group.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <system_error>
#include <thread>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <windows.h>
#else
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#endif
#ifdef __APPLE__
#include <mach-o/dyld.h>
#include <xlocale.h>
#endif
#ifdef __linux__
#include <sys/auxv.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace traceloom {
std::filesystem::path programPath()
{
#ifdef _WIN32
    std::wstring path(32768, L'\0');
    path.resize(GetModuleFileNameW(nullptr, path.data(), DWORD(path.size())));
#elif defined(__APPLE__)
    std::array<char, 4096> buffer{};
    auto size = std::uint32_t(buffer.size());
    const char* const path = _NSGetExecutablePath(buffer.data(), &size) == 0 ? buffer.data() : "";
#else
    const char* const path = "/proc/self/exe";
#endif
    std::error_code error;
    std::filesystem::path found = std::filesystem::canonical(path, error);
#ifdef __linux__
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* const called = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
    if (error) // a bare chroot has no /proc
        found = std::filesystem::canonical(called, error);
#endif
    return found;
}

bool hasDesktopFont()
{
#if defined(_WIN32) || defined(__APPLE__)
    return true;
#else
    return false;
#endif
}

bool lacksDisplay()
{
#if defined(_WIN32) || defined(__APPLE__)
    return false;
#else
    return std::ranges::none_of(std::array{"DISPLAY", "WAYLAND_DISPLAY"}, [](const char* name) {
        const char* const value = std::getenv(name);
        return value != nullptr && *value != '\0';
    });
#endif
}

bool isTerminal(std::FILE* stream)
{
#ifdef _WIN32
    return _isatty(_fileno(stream)) != 0;
#else
    return isatty(fileno(stream)) != 0;
#endif
}

std::optional<std::size_t> terminalWidth()
{
#ifdef _WIN32
    if (CONSOLE_SCREEN_BUFFER_INFO screen; GetConsoleScreenBufferInfo(GetStdHandle(STD_OUTPUT_HANDLE), &screen) != 0)
        return std::size_t(screen.srWindow.Right - screen.srWindow.Left + 1);
#else
    if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        return size.ws_col;
#endif
    return std::nullopt;
}

void prepareConsole()
{
#ifdef _WIN32
    SetConsoleOutputCP(CP_UTF8);
    if (DWORD mode = 0; GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode) != 0)
        SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    if (_fileno(stdout) >= 0)
        _setmode(_fileno(stdout), _O_BINARY);
#endif
}

void lowerThreadPriority()
{
#ifdef _WIN32
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_BELOW_NORMAL);
#elif defined(__linux__)
    [[maybe_unused]] thread_local const int result = setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 10);
#endif
}

std::shared_ptr<void> useUtf8Locale()
{
#ifndef _WIN32 // where the program's manifest sees to it
    if (locale_t own = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)) {
        return {own, [previous = uselocale(own)](locale_t used) {
                    uselocale(previous);
                    freelocale(used);
                }};
    }
#endif
    return nullptr;
}

unsigned usableCores()
{
#ifdef __linux__
    if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return std::min(unsigned(CPU_COUNT(&allowed)), controlGroupLimits().cores.value_or(~0U));
#endif
    return std::max(std::thread::hardware_concurrency(), 1U);
}

std::uint64_t usableMemory()
{
#ifdef _WIN32
    MEMORYSTATUSEX status{.dwLength = sizeof(MEMORYSTATUSEX)};
    return GlobalMemoryStatusEx(&status) != 0 ? status.ullTotalPhys : std::uint64_t(8) << 30;
#else
    return std::min(std::uint64_t(sysconf(_SC_PHYS_PAGES)) * std::uint64_t(sysconf(_SC_PAGESIZE)),
                    controlGroupLimits().memory.value_or(~std::uint64_t(0)));
#endif
}

void touchPages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes)
{
#ifdef MADV_POPULATE_WRITE
    constexpr std::size_t pageBytes = 4096;
    if (bytes >= 64 * pageBytes && std::align(pageBytes, pageBytes, memory, bytes) != nullptr)
        madvise(memory, bytes / pageBytes * pageBytes, MADV_POPULATE_WRITE);
#endif
}

void limitHoardedMemory([[maybe_unused]] std::uint64_t bytesPerThread)
{
#ifdef __GLIBC__
    // By itself glibc raises these to 64 and 32 MB, and malloc_trim() leaves that much to each thread.
    mallopt(M_TRIM_THRESHOLD, int(bytesPerThread));
    mallopt(M_MMAP_THRESHOLD, int(bytesPerThread / 2));
#endif
}

void returnFreedMemory()
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void writeDurably(const std::filesystem::path& path, const std::function<void(const ByteSink&)>& write, bool appends)
{
    using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
#ifdef _WIN32
    File file(_wfopen(path.c_str(), appends ? L"ab" : L"wb"), std::fclose);
    const auto reachesDisk = [&] { return _commit(_fileno(file.get())) == 0; };
#else
    File file(std::fopen(path.c_str(), appends ? "ab" : "wb"), std::fclose);
    // Some file systems cannot.
    const auto reachesDisk = [&] { return fsync(fileno(file.get())) == 0 || errno == EINVAL; };
#endif
    const auto require = [](bool holds) {
        if (!holds)
            throw std::system_error(errno, std::generic_category());
    };
    require(file != nullptr);
    write([&](std::string_view bytes) {
        require(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size());
    });
    require(std::fflush(file.get()) == 0 && reachesDisk() && std::fclose(file.release()) == 0);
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
