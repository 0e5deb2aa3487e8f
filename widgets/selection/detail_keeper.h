#pragma once

#include "widgets/selection/selection.h"

#include <set>

namespace traceloom {

// Reads the slices of the ranks that the selection wants, and makes room by evicting those that it wanted longest ago.
class DetailKeeper : public QObject {
    Q_OBJECT

public:
    explicit DetailKeeper(Selection& selection);

    // While a job loads, its loader decides.
    void setPaused(bool isPaused);

signals:
    // Empty once it is done.
    void readingChanged(const QString& what);
    void failed(const QString& problem);

private:
    void follow();
    void stop();
    std::vector<int> nextBatch(const std::vector<int>& fitting) const;

    Selection& m_selection;
    LatestJob m_job;
    std::vector<int> m_wanted; // the most recently wanted first
    std::set<int> m_unreadable;
    std::vector<int> m_batch;
    std::weak_ptr<const Job> m_batchJob;
    bool m_isPaused = false;
};

} // namespace traceloom
