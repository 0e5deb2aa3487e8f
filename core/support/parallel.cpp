#include "core/support/parallel.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace traceloom {

void parallelFor(std::size_t count, const Execution& execution, const std::function<void(std::size_t)>& task)
{
    std::atomic<std::size_t> next = 0;
    std::mutex failureMutex;
    std::exception_ptr failure;
    const auto work = [&] {
        try {
            for (std::size_t i = next++; i < count; i = next++) {
                throwIfStopped(execution.stop);
                task(i);
            }
        } catch (...) {
            next = count;
            const std::lock_guard lock(failureMutex);
            if (!failure)
                failure = std::current_exception();
        }
    };

    const std::size_t allowed = execution.threads != 0 ? execution.threads : std::thread::hardware_concurrency();
    {
        std::vector<std::jthread> helpers;
        try {
            for (std::size_t i = 1; i < std::min(allowed, count); ++i)
                helpers.emplace_back(work);
        } catch (const std::system_error&) {
            // The system allows no more threads; those that started share the work.
        }
        work();
    }
    if (failure)
        std::rethrow_exception(failure);
}

} // namespace traceloom
