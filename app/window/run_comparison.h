#pragma once

#include "app/window/job_opener.h"
#include "widgets/selection/selection.h"

class QComboBox;
class QWidget;

namespace traceloom {

// Loads a second run and keeps it laid over the open job.
class RunComparison : public QObject {
    Q_OBJECT

public:
    explicit RunComparison(Selection& selection);

    // Without steps, the first of each run begin together.
    void open(const QStringList& paths, const LoadOptions& options, std::optional<StepPair> steps = {});
    void close();
    const QStringList& inputs() const { return m_inputs; }
    JobOpener& opener() { return m_opener; }

    // The two steps to align, and a button that ends the comparison.
    QWidget* createControls();

signals:
    // The problem is empty if the run is now compared with.
    void finished(const QString& problem);

private:
    void finishLoading(const JobPtr& run);
    void showSteps(QComboBox& own, QComboBox& other) const;

    Selection& m_selection;
    JobOpener m_opener;
    QStringList m_inputs;
    std::optional<StepPair> m_steps;
};

} // namespace traceloom
