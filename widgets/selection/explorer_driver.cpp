#include "widgets/selection/explorer_driver.h"

#include "core/base/text.h"

namespace traceloom {

ExplorerDriver::ExplorerDriver(Selection& selection) : m_selection(selection)
{
    for (const auto signal : {&Selection::jobChanged, &Selection::scopeChanged, &Selection::detailWanted})
        connect(&selection, signal, this, [this] { ask(&Explorer::wantInMemory, m_selection.wantedRanks()); });
    connect(&selection, &Selection::parametersChanged, this,
            [this] { ask(&Explorer::setParameters, m_selection.inputs().parameters); });
    connect(&m_job, &LatestJob::failed, this,
            [this](const QString& cause) { deliver({.problem = printable(cause.toStdString())}); });
    // The explorer is asked and never calls back, so it needs to know nothing of this object's life.
    m_poll.setInterval(80);
    m_poll.callOnTimeout(this, [this] {
        showProgress();
        const JobPtr ranks = m_explorer ? m_explorer->progress().ranksSoFar : nullptr;
        if (ranks && ranks != m_selection.job())
            m_selection.updateJob(ranks);
    });
}

ExplorerDriver::~ExplorerDriver()
{
    abandon();
}

void ExplorerDriver::open(JobRequest request)
{
    close();
    m_selection.setParameters(request.parameters);
    m_explorer = std::make_shared<Explorer>(std::move(request));
    goOn();
}

void ExplorerDriver::close()
{
    abandon();
    m_hasJob = false;
    m_selection.reset();
    goOn();
}

void ExplorerDriver::abandon()
{
    if (m_explorer)
        m_explorer->abandon();
    m_job.cancel();
    freedInBackground(std::exchange(m_explorer, nullptr)).reset();
}

void ExplorerDriver::goOn()
{
    if (m_isDelivering) // the views first say all that they want of the new job
        return;
    if (m_explorer && !m_job.isRunning() && m_explorer->hasChanges()) {
        m_job.start(
            [explorer = freedInBackground(m_explorer)](const Execution&) {
                return freedInBackground(std::make_shared<const Outcome>(explorer->applyNext()));
            },
            [this](const std::shared_ptr<const Outcome>& outcome) { deliver(*outcome); });
    }
    if (m_job.isRunning() != m_poll.isActive())
        m_job.isRunning() ? m_poll.start() : m_poll.stop();
    showProgress();
}

void ExplorerDriver::deliver(const Outcome& outcome)
{
    m_isDelivering = true;
    if (outcome.job) {
        if (outcome.change == Change::Load && std::exchange(m_hasJob, true))
            emit reloading();
        if (outcome.change == Change::RanksInMemory)
            m_selection.updateDetail(outcome.job);
        else if (outcome.run) // ranks may have come and gone
            m_selection.updateJob(outcome.job);
        else
            m_selection.reviseJob(outcome.job);
    }
    showProgress();
    emit applied(outcome);
    m_isDelivering = false;
    goOn();
}

void ExplorerDriver::showProgress()
{
    const Progress progress = m_explorer ? m_explorer->progress() : Progress();
    if (std::exchange(m_isLoading, progress.isLoading) != progress.isLoading)
        emit loadingChanged(m_isLoading);
    emit progressed(progress);
}

} // namespace traceloom
