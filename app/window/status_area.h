#pragma once

#include "core/explorer/explorer.h"

#include <QStatusBar>

class QLabel;
class QProgressBar;
class QToolButton;

namespace traceloom {

// The loading progress with its Cancel button, what is open, and the badge of the diagnostics.
class StatusArea : public QStatusBar {
    Q_OBJECT

public:
    StatusArea();

    void setProgress(const Progress& progress);
    void setJob(const Job& job);

signals:
    void cancelRequested();
    void diagnosticsRequested();

private:
    QLabel* m_summary;
    QLabel* m_reading;
    QLabel* m_bytes;
    QProgressBar* m_progress;
    QToolButton* m_cancel;
    QToolButton* m_badge;
};

} // namespace traceloom
