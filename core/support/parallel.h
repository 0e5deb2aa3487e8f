#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <stop_token>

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

// What a piece of long work may use, and how it is called off.
struct Execution {
    unsigned threads = 0; // 0 means one per core
    std::stop_token stop;
};

// Calls `task` for 0 .. count - 1, handed out in order. The caller's thread takes part.
// Rethrows a task's exception, or throws Cancelled, once all threads have ended.
void parallelFor(std::size_t count, const Execution& execution, const std::function<void(std::size_t)>& task);

} // namespace traceloom
