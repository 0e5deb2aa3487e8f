#pragma once

#include "core/explorer/explorer.h"

#include <QStatusBar>
#include <QTimer>

class QLabel;
class QProgressBar;
class QToolButton;

namespace traceloom {

// The loading progress with its Cancel button, what is open, a connection that is down, and the badge of the
// diagnostics.
class StatusArea : public QStatusBar {
    Q_OBJECT

public:
    StatusArea();

    void setProgress(const Progress& progress);
    void setJob(const JobPtr& shown);

signals:
    void cancelRequested();
    void diagnosticsRequested();
    void reconnectionRequested();

private:
    void showConnection();

    QLabel* m_summary;
    QLabel* m_reading;
    QLabel* m_bytes;
    QProgressBar* m_progress;
    QToolButton* m_cancel;
    QToolButton* m_badge;
    QLabel* m_offline;
    QToolButton* m_reconnect;
    QTimer m_connectionPoll;
    JobPtr m_job;
    bool m_isLoading = false;
};

} // namespace traceloom
