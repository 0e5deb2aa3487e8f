#include "widgets/support/latest_job.h"

#include "core/base/column_memory.h"
#include "core/base/system.h"

#include <QFutureWatcher>
#include <QPointer>
#include <QThreadPool>
#include <QtConcurrent/QtConcurrentRun>

namespace traceloom {
namespace {

int runningJobs = 0; // touched by the GUI thread only

QThreadPool& backgroundPool()
{
    // More threads than cores, so that a short request never queues behind a load. It is never destroyed,
    // because objects freed at exit still hand work to it.
    static QThreadPool* const pool = [] {
        auto* created = new QThreadPool;
        created->setMaxThreadCount(16);
        return created;
    }();
    return *pool;
}

} // namespace

LatestJob::~LatestJob()
{
    m_stop.request_stop();
    runningJobs -= m_isRunning ? 1 : 0;
}

void LatestJob::cancel()
{
    m_stop.request_stop();
    setRunning(false);
}

bool LatestJob::isAnyRunning()
{
    return runningJobs > 0;
}

void LatestJob::setRunning(bool isRunning)
{
    if (isRunning == m_isRunning)
        return;
    m_isRunning = isRunning;
    runningJobs += isRunning ? 1 : -1;
    emit runningChanged(isRunning);
}

void LatestJob::startErased(std::function<Delivery(const Execution&)> work)
{
    m_stop.request_stop();
    m_stop = std::stop_source();
    const std::stop_token stop = m_stop.get_token();
    m_coverage = std::make_shared<Coverage>(m_reach);
    setRunning(true);
    emit started();

    auto* watcher = new QFutureWatcher<Delivery>(this);
    connect(watcher, &QFutureWatcherBase::finished, this, [this, watcher, stop] {
        watcher->deleteLater();
        runInBackground(returnFreedMemoryNearLimit);
        if (stop.stop_requested())
            return;
        setRunning(false);
        emit delivering();
        const QPointer<LatestJob> self(this);
        watcher->result()();
        if (self && !stop.stop_requested())
            emit delivered();
    });
    watcher->setFuture(QtConcurrent::run(
        &backgroundPool(), [this, work = std::move(work), execution = Execution{stop, m_coverage}]() -> Delivery {
            try {
                lowerThreadPriority(); // with every core loading, the GUI thread would get only a share of one
                return work(execution);
            } catch (const std::bad_alloc&) {
                return [this] { emit failed(tr("There is not enough memory for this.")); };
            } catch (const std::exception& error) {
                return [this, cause = QString::fromUtf8(error.what())] { emit failed(cause); };
            }
        }));
}

void runInBackground(std::function<void()> work)
{
    backgroundPool().start(std::move(work));
}

void waitForBackgroundWork()
{
    backgroundPool().waitForDone();
}

} // namespace traceloom
