#include "app/workspace/comparison_controls.h"

#include "widgets/controls/controls.h"
#include "widgets/selection/explorer_driver.h"
#include "widgets/support/qt_text.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace traceloom {
namespace {

void showSteps(QComboBox& box, const Job& run, std::int64_t chosen)
{
    box.clear();
    for (const Step& step : run.steps)
        box.addItem(QString::number(step.number));
    box.setCurrentText(QString::number(chosen));
}

} // namespace

QWidget* createComparisonControls(Selection& selection, ExplorerDriver& driver)
{
    QComboBox* own = choiceBox(QObject::tr("Step of the control"), {});
    QComboBox* other = choiceBox(QObject::tr("Step of the test"), {});
    QToolButton* end = chipButton(QObject::tr("End the comparison"));
    const std::array<QWidget*, 4> aligners{plainLabel(QObject::tr("Align step")), own, plainLabel(QObject::tr("with")),
                                           other};
    auto* controls = new QWidget;
    auto* layout = new QHBoxLayout(controls);
    layout->setContentsMargins({});
    layout->addWidget(end);
    for (QWidget* control : aligners)
        layout->addWidget(control);

    const auto follow = [=, &selection] {
        const std::optional<Comparison>& comparison = selection.job()->comparison;
        end->setVisible(comparison.has_value());
        for (QWidget* control : aligners)
            control->setVisible(comparison && comparison->steps);
        if (comparison)
            end->setText(buttonText(end->fontMetrics().elidedText(
                QObject::tr("Test: ") + printableText(comparison->run->title), Qt::ElideMiddle, 150)));
        if (comparison && comparison->steps) {
            showSteps(*own, *selection.job(), comparison->steps->first);
            showSteps(*other, *comparison->run, comparison->steps->second);
        }
    };
    follow();
    QObject::connect(&selection, &Selection::jobChanged, controls, follow);
    QObject::connect(end, &QToolButton::clicked, &driver, [&driver] { driver.ask(&Explorer::compareWith, Paths()); });
    for (QComboBox* box : {own, other}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        QObject::connect(box, &QComboBox::activated, &driver, [=, &driver] {
            driver.ask(&Explorer::alignSteps,
                       StepPair(own->currentText().toLongLong(), other->currentText().toLongLong()));
        });
    }
    return controls;
}

} // namespace traceloom
