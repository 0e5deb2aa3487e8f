#pragma once

#include "core/explorer/explorer.h"
#include "widgets/selection/selection.h"

#include <QTimer>

namespace traceloom {

// Runs an Explorer off the GUI thread. It gives the selection each new job, and the explorer the selection's settings
// and the ranks that it wants. Opening another job, closing or destroying this never waits.
class ExplorerDriver : public QObject {
    Q_OBJECT

public:
    explicit ExplorerDriver(Selection& selection);
    ~ExplorerDriver() override;

    void open(JobRequest request);
    void close();
    // Null while none is open.
    const Explorer* explorer() const { return m_explorer.get(); }
    bool isLoading() const { return m_isLoading; }

    // As in ask(&Explorer::setRules, rules). Does nothing while none is open.
    template <class Method, class... Values>
    void ask(Method method, Values&&... values)
    {
        if (m_explorer)
            (*m_explorer.*method)(std::forward<Values>(values)...);
        goOn();
    }

signals:
    void loadingChanged(bool isLoading);
    void progressed(const traceloom::Progress& progress);
    // The selection still has the old job.
    void reloading();
    // The selection has the new job, if there is one. A change that threw has only a problem.
    void applied(const traceloom::Outcome& outcome);

private:
    void abandon();
    void goOn();
    void deliver(const Outcome& outcome);
    void showProgress();

    Selection& m_selection;
    std::shared_ptr<Explorer> m_explorer;
    LatestJob m_job;
    QTimer m_poll;
    bool m_hasJob = false;
    bool m_isLoading = false;
    bool m_isDelivering = false;
};

} // namespace traceloom
