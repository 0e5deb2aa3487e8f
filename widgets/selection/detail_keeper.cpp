#include "widgets/selection/detail_keeper.h"

#include "core/base/system.h"
#include "core/explorer/residency.h"
#include "core/model/rank_summary.h"
#include "widgets/support/qt_text.h"

namespace traceloom {

DetailKeeper::DetailKeeper(Selection& selection) : m_selection(selection)
{
    for (const auto signal : {&Selection::jobChanged, &Selection::scopeChanged, &Selection::detailWanted})
        connect(&selection, signal, this, &DetailKeeper::follow);
    connect(&m_job, &LatestJob::failed, this, [this](const QString& problem) {
        m_unreadable.insert(m_batch.begin(), m_batch.end());
        stop();
        emit failed(problem);
    });
    m_job.setReach(Coverage::Reach::Files);
}

void DetailKeeper::setPaused(bool isPaused)
{
    m_isPaused = isPaused;
    m_unreadable.clear();
    stop();
}

void DetailKeeper::stop()
{
    m_job.cancel();
    if (!std::exchange(m_batch, {}).empty())
        emit readingChanged({});
}

// The old job lives on while the new ranks are read, so they come a few at a time.
std::vector<int> DetailKeeper::nextBatch(const std::vector<int>& fitting) const
{
    constexpr std::size_t mostRanks = 8;
    const Job& job = *m_selection.job();
    std::vector<int> batch;
    std::uint64_t bytes = 0;
    for (const int number : fitting) {
        const JobRank& rank = *job.findRank(number);
        if (rank.hasDetail())
            continue;
        bytes += rank.summary->detailBytes;
        if (!batch.empty() && (batch.size() == mostRanks || bytes > job.budget->total() / 8))
            break;
        batch.push_back(number);
    }
    return batch;
}

void DetailKeeper::follow()
{
    const JobPtr job = m_selection.job();
    const std::vector<const JobRank*> ranks = drawnRanksIn({}, *job);
    if (m_isPaused || std::ranges::all_of(ranks, &JobRank::hasDetail)) {
        m_wanted.clear();
        stop();
        return;
    }
    // What was wanted earlier stays while there is room, but is not read for that reason.
    std::vector<int> wanted = m_selection.wantedRanks();
    std::erase_if(wanted, [&](int number) { return m_unreadable.contains(number); });
    std::ranges::copy_if(m_wanted, std::back_inserter(wanted), [&](int number) {
        const JobRank* rank = job->findRank(number);
        return rank != nullptr && rank->hasDetail();
    });
    std::ranges::transform(detailedAmong(ranks), std::back_inserter(wanted), &JobRank::number);
    m_wanted = ranksThatFit(*job, wanted);

    std::vector<int> batch = nextBatch(m_wanted);
    if (batch.empty())
        stop();
    if (batch.empty() || (batch == m_batch && m_batchJob.lock() == job))
        return;
    m_batch = std::move(batch);
    m_batchJob = job;
    emit readingChanged(tr("Reading %1…").arg(toQt(ranksText(m_batch))));
    m_job.start(
        [job, kept = m_wanted, read = m_batch](const Execution& execution) {
            returnFreedMemory();
            return withDetailOf(*withDetailOnlyOf(*job, kept), read, execution);
        },
        [this](const JobPtr& changed) {
            std::ranges::copy_if(m_batch, std::inserter(m_unreadable, m_unreadable.end()),
                                 [&](int number) { return !changed->findRank(number)->hasDetail(); });
            if (!m_job.coverage()->isWhole())
                emit failed(printableText(m_job.coverage()->description()));
            stop();
            m_selection.updateDetail(changed);
        });
}

} // namespace traceloom
