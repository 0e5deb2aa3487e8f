#pragma once

#include "core/model/rank_source.h"

#include <QTimer>
#include <QWidget>

class QLabel;
class QToolButton;

namespace traceloom {

// Says which ranks a panel leaves out, and how far it is in reading them.
class CoverageNote : public QWidget {
    Q_OBJECT

public:
    CoverageNote();

    // Hides itself if there is nothing to say.
    void showResult(const Coverage& coverage, bool predatesHighlight);
    void showProgress(std::shared_ptr<const Coverage> coverage);

signals:
    void readingWanted(bool isWanted);

private:
    QLabel* m_text;
    QToolButton* m_button;
    QTimer m_poll;
    std::shared_ptr<const Coverage> m_running;
    bool m_isPartial = false;
};

} // namespace traceloom
