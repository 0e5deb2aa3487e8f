#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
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

class Coverage;

// How a piece of long work is called off, and whom it tells of what it left out.
struct Execution {
    std::stop_token stop;
    // Hears of ranks that had to be left out. Without one, the first such throws DetailMissing.
    std::shared_ptr<Coverage> coverage;
};

// All parallel work runs on one scheduler, oneTBB, and through this header. Calls may nest: a thread with nothing to do
// helps wherever there is work. The caller's thread takes part, and a task's exception is rethrown once all have ended.

// For the whole process. 0, which is the default, means one for each usable core.
void limitThreads(unsigned count);
unsigned threadLimit();

// Calls `task` for 0 .. count - 1, handed out in order. Throws Cancelled.
void parallelFor(std::size_t count, const Execution& execution, const std::function<void(std::size_t)>& task);

// The same for tasks that differ.
void inParallel(const Execution& execution, std::initializer_list<std::function<void()>> tasks);

// Each is given the slot of an item, below `slotCount`, which is the item's alone until it has been consumed.
struct Stages {
    std::size_t slotCount = 1;
    std::function<bool(std::size_t)> produce;   // one at a time; false if there are no more
    std::function<void(std::size_t)> transform; // many at once
    std::function<void(std::size_t)> consume;   // one at a time, in the order of production
};
void runInStages(const Stages& stages);

} // namespace traceloom
