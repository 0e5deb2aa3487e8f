#include "core/support/parallel.h"

#include "core/support/system.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace traceloom {

unsigned Execution::threadCount() const
{
    return threads != 0 ? threads : usableCores();
}

std::vector<std::jthread> startHelpers(std::size_t count, const std::function<void()>& work)
{
    std::vector<std::jthread> helpers;
    helpers.reserve(count);
    try {
        while (helpers.size() < count)
            helpers.emplace_back(work);
    } catch (const std::system_error&) {
        // Those that started share the work.
    }
    return helpers;
}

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

    {
        const auto helpers =
            startHelpers(count > 1 ? std::min<std::size_t>(execution.threadCount(), count) - 1 : 0, work);
        work();
    }
    if (failure)
        std::rethrow_exception(failure);
}

void inParallel(const Execution& execution, std::initializer_list<std::function<void()>> tasks)
{
    parallelFor(tasks.size(), execution, [&](std::size_t i) { tasks.begin()[i](); });
}

} // namespace traceloom
