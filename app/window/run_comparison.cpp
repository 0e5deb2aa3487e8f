#include "app/window/run_comparison.h"

#include "app/window/questions.h"
#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace traceloom {

RunComparison::RunComparison(Selection& selection) : m_selection(selection)
{
    connect(&m_opener, &JobOpener::finished, this, &RunComparison::finishLoading);
}

void RunComparison::open(const QStringList& paths, const LoadOptions& options, std::optional<StepPair> steps)
{
    m_inputs = paths;
    m_steps = steps;
    m_opener.open(paths, options);
}

void RunComparison::close()
{
    m_opener.abandon();
    m_inputs.clear();
    if (!m_selection.job()->comparison)
        return;
    auto alone = std::make_shared<Job>(*m_selection.job());
    alone->comparison.reset();
    m_selection.updateJob(std::move(alone));
}

void RunComparison::finishLoading(const JobPtr& run)
{
    if (run->ranks.empty()) {
        close();
        emit finished(run->isEmpty() ? whyNothingLoaded(*run) : tr("These files have no slices to compare."));
        return;
    }
    const Job& job = *m_selection.job();
    const auto has = [](const Job& own, std::int64_t step) {
        return std::ranges::count(own.steps, step, &Step::number) > 0;
    };
    if (!m_steps || !has(job, m_steps->first) || !has(*run, m_steps->second))
        m_steps = job.steps.empty() || run->steps.empty()
                      ? std::nullopt
                      : std::optional(StepPair(job.steps.front().number, run->steps.front().number));
    m_selection.updateJob(comparedWith(job, run, m_steps));
    emit finished({});
}

void RunComparison::showSteps(QComboBox& own, QComboBox& other) const
{
    const Job& job = *m_selection.job();
    const auto fill = [](QComboBox& box, const Job& run, std::int64_t chosen) {
        box.clear();
        for (const Step& step : run.steps)
            box.addItem(QString::number(step.number));
        box.setCurrentText(QString::number(chosen));
    };
    fill(own, job, job.comparison->steps->first);
    fill(other, *job.comparison->run, job.comparison->steps->second);
}

QWidget* RunComparison::createControls()
{
    QComboBox* own = choiceBox(tr("Step of the control"), {});
    QComboBox* other = choiceBox(tr("Step of the test"), {});
    QToolButton* end = iconButton("close", tr("End the comparison"));
    end->setObjectName("chip");
    end->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    const std::array<QWidget*, 4> aligners{plainLabel(tr("Align step")), own, plainLabel(tr("with")), other};
    auto* controls = new QWidget;
    auto* layout = new QHBoxLayout(controls);
    layout->setContentsMargins({});
    layout->addWidget(end);
    for (QWidget* control : aligners)
        layout->addWidget(control);

    const auto follow = [=, this] {
        const std::optional<Comparison>& comparison = m_selection.job()->comparison;
        end->setVisible(comparison.has_value());
        for (QWidget* control : aligners)
            control->setVisible(comparison && comparison->steps);
        if (comparison)
            end->setText(buttonText(end->fontMetrics().elidedText(tr("Test: ") + printableText(comparison->run->title),
                                                                  Qt::ElideMiddle, 150)));
        if (comparison && comparison->steps)
            showSteps(*own, *other);
    };
    follow();
    connect(&m_selection, &Selection::jobChanged, controls, follow);
    connect(end, &QToolButton::clicked, this, &RunComparison::close);
    for (QComboBox* box : {own, other}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        connect(box, &QComboBox::activated, this, [=, this] {
            const Job& job = *m_selection.job();
            m_selection.updateJob(
                comparedWith(job, job.comparison->run,
                             StepPair(own->currentText().toLongLong(), other->currentText().toLongLong())));
        });
    }
    return controls;
}

} // namespace traceloom
