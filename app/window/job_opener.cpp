#include "app/window/job_opener.h"

#include "widgets/support/qt_text.h"

namespace traceloom {

JobOpener::JobOpener(QObject* parent) : QObject(parent)
{
    // The loader is asked and never calls back, so it needs to know nothing of this object's life.
    m_poll.setInterval(80);
    m_poll.callOnTimeout(this, &JobOpener::poll);
    connect(&m_job, &LatestJob::failed, this, [this](const QString& cause) {
        abandon();
        emit finished(std::make_shared<const Job>(Job{.diagnostics = {unreadableFile(cause.toStdString())}}));
    });
}

JobOpener::~JobOpener()
{
    if (m_loader)
        m_loader->cancel();
}

void JobOpener::open(const QStringList& paths, LoadOptions options)
{
    abandon();
    options.withLayouts = true;
    m_loader = std::make_shared<JobLoader>(toPaths(paths), std::move(options));
    m_job.start([loader = m_loader](const Execution&) { return freedInBackground(loader->run()); },
                [this](const JobPtr& job) {
                    abandon();
                    emit finished(job);
                });
    m_poll.start();
    emit loadingChanged(true);
    emit progressed({});
}

void JobOpener::cancel()
{
    if (m_loader)
        m_loader->cancel();
}

void JobOpener::abandon()
{
    if (!m_loader)
        return;
    m_loader->cancel();
    m_job.cancel();
    m_poll.stop();
    freedInBackground<JobLoader>(std::exchange(m_loader, nullptr)).reset();
    emit loadingChanged(false);
}

void JobOpener::poll()
{
    emit progressed(m_loader->progress());
    const JobPtr snapshot = m_loader->snapshot();
    if (snapshot && snapshot != m_lastSnapshot.lock()) {
        m_lastSnapshot = snapshot;
        emit ranksArrived(snapshot);
    }
}

} // namespace traceloom
