#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <stop_token>
#include <thread>
#include <vector>

namespace traceloom {

// Unwinds work whose result nobody wants any more.
struct Cancelled : std::exception {
    const char* what() const noexcept override { return "cancelled"; }
};

inline void throwIfStopped(const std::stop_token& stop)
{
    if (stop.stop_requested())
        throw Cancelled();
}

class Coverage;

// What a piece of long work may use, and how it is called off.
struct Execution {
    unsigned threads = 0; // 0 means one per core
    std::stop_token stop;
    // Hears of ranks that had to be left out. Without one, the first such throws DetailMissing.
    std::shared_ptr<Coverage> coverage;

    unsigned threadCount() const;
};

// Fewer than asked for if the system allows no more.
std::vector<std::jthread> startHelpers(std::size_t count, const std::function<void()>& work);

// Calls `task` for 0 .. count - 1, handed out in order. The caller's thread takes part.
// Rethrows a task's exception, or throws Cancelled, once all threads have ended.
void parallelFor(std::size_t count, const Execution& execution, const std::function<void(std::size_t)>& task);

// The same for tasks that differ.
void inParallel(const Execution& execution, std::initializer_list<std::function<void()>> tasks);

} // namespace traceloom
