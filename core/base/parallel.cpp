#include "core/base/parallel.h"

#include "core/base/system.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <utility>
#include <vector>

#ifdef TRACELOOM_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace traceloom {
namespace {

// ThreadSanitizer cannot see into oneTBB. This file is built without it, and tells it of each handover instead.
struct Handover {
#ifdef TRACELOOM_THREAD_SANITIZER
    void give()
    {
        __tsan_release(this);
    }
    void take()
    {
        __tsan_acquire(this);
    }
#else
    void give() {}
    void take() {}
#endif
};

class Limit {
public:
    Limit() { set(0); }

    void set(unsigned count)
    {
        const std::lock_guard lock(m_mutex);
        m_count = count != 0 ? count : usableCores();
        m_control = std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism, m_count);
    }
    unsigned count() const { return m_count; }

private:
    std::mutex m_mutex;
    std::atomic<unsigned> m_count;
    std::unique_ptr<tbb::global_control> m_control;
};

// Never destroyed, since background work may outlive main().
Limit& limit()
{
    static auto* const only = new Limit;
    return *only;
}

thread_local bool isInTask = false;

// One call of this header. Its tasks never throw into oneTBB, which would cancel the calls nested in their siblings.
class Region {
public:
    bool hasFailed() const { return m_hasFailed; }

    template <class Task>
    void runTask(const Task& task)
    {
        m_start.take();
        const bool wasInTask = std::exchange(isInTask, true);
        try {
            if (!m_hasFailed)
                task();
        } catch (...) {
            if (!m_hasFailed.exchange(true))
                m_failure = std::current_exception();
        }
        isInTask = wasInTask;
        m_end.give();
    }

    template <class Schedule>
    void run(const Schedule& schedule)
    {
        m_start.give();
        // A task that waits here must not take up a sibling, which could wait for memory that this one has reserved.
        if (isInTask)
            tbb::this_task_arena::isolate(schedule);
        else
            schedule();
        m_end.take();
        if (m_failure)
            std::rethrow_exception(m_failure);
    }

private:
    Handover m_start;
    Handover m_end;
    std::atomic<bool> m_hasFailed = false;
    std::exception_ptr m_failure;
};

} // namespace

void limitThreads(unsigned count)
{
    limit().set(count);
}

unsigned threadLimit()
{
    return limit().count();
}

void parallelFor(std::size_t count, const Execution& execution, const std::function<void(std::size_t)>& task)
{
    Region region;
    std::atomic<std::size_t> next = 0;
    const auto takeTasks = [&] {
        region.runTask([&] {
            for (std::size_t i = next++; i < count && !region.hasFailed(); i = next++) {
                throwIfStopped(execution.stop);
                task(i);
            }
        });
    };
    region.run([&] {
        tbb::task_group group;
        for (std::size_t i = 1; i < std::min<std::size_t>(threadLimit(), count); ++i)
            group.run(takeTasks);
        group.run_and_wait(takeTasks);
    });
}

void inParallel(const Execution& execution, std::initializer_list<std::function<void()>> tasks)
{
    parallelFor(tasks.size(), execution, [&](std::size_t i) { tasks.begin()[i](); });
}

void runInStages(const Stages& stages)
{
    Region region;
    std::vector<Handover> ofSlot(stages.slotCount);
    Handover ofProducer;
    Handover ofConsumer;
    const auto runStage = [&](std::size_t slot, Handover& ofStage, const auto& stage) {
        region.runTask([&] {
            ofSlot[slot].take();
            ofStage.take();
            stage(slot);
            ofStage.give();
            ofSlot[slot].give();
        });
        return slot;
    };
    std::size_t produced = 0;
    const auto produce = [&](tbb::flow_control& flow) {
        bool hasItem = false;
        const std::size_t slot = runStage(produced++ % stages.slotCount, ofProducer,
                                          [&](std::size_t own) { hasItem = stages.produce(own); });
        if (!hasItem)
            flow.stop();
        return slot;
    };
    const auto transform = [&](std::size_t slot) { return runStage(slot, ofSlot[slot], stages.transform); };
    const auto consume = [&](std::size_t slot) { runStage(slot, ofConsumer, stages.consume); };
    region.run([&] {
        using enum tbb::filter_mode;
        tbb::parallel_pipeline(std::min<std::size_t>(stages.slotCount, 4 * threadLimit()),
                               tbb::make_filter<void, std::size_t>(serial_in_order, produce) &
                                   tbb::make_filter<std::size_t, std::size_t>(parallel, transform) &
                                   tbb::make_filter<std::size_t, void>(serial_in_order, consume));
    });
}

} // namespace traceloom
