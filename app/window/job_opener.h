#pragma once

#include "core/explorer/loading/job_loader.h"
#include "widgets/support/latest_job.h"

#include <QTimer>

namespace traceloom {

// Loads one job at a time in the background. Opening another, or destroying this, abandons the load without waiting.
class JobOpener : public QObject {
    Q_OBJECT

public:
    explicit JobOpener(QObject* parent = nullptr);
    ~JobOpener() override;

    void open(const QStringList& paths, LoadOptions options);
    // Ends the load with the ranks that are complete.
    void cancel();
    void abandon();
    bool isLoading() const { return m_loader != nullptr; }

signals:
    void loadingChanged(bool isLoading);
    void progressed(traceloom::LoadProgress progress);
    void ranksArrived(const traceloom::JobPtr& job);
    void finished(const traceloom::JobPtr& job);

private:
    void poll();

    std::shared_ptr<JobLoader> m_loader;
    std::weak_ptr<const Job> m_lastSnapshot;
    LatestJob m_job;
    QTimer m_poll;
};

} // namespace traceloom
