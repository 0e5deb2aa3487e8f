#include "app/workspace/step_source_button.h"

#include "widgets/controls/controls.h"
#include "widgets/selection/selection.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"

#include <QInputDialog>
#include <QMenu>
#include <QToolButton>

namespace traceloom {
namespace {

// The name within the phrase, if there is one.
QString briefly(const QString& source)
{
    const qsizetype from = source.indexOf("“");
    return from < 0 ? source.section(',', 0, 0) : source.mid(from + 1, source.lastIndexOf("”") - from - 1);
}

void askForMarker(QWidget* window, Selection& selection)
{
    auto* dialog = new QInputDialog(window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Steps From a Name"));
    dialog->setLabelText(QObject::tr("A step begins at each outermost slice with this text in its name:"));
    dialog->setTextValue(toQt(selection.inputs().parameters.text(stepMarker)));
    QObject::connect(dialog, &QInputDialog::textValueSelected, &selection,
                     [&selection](const QString& text) { selection.setStepMarker(text.toStdString()); });
    dialog->open();
}

} // namespace

QToolButton* createStepSourceButton(Selection& selection)
{
    QToolButton* button = textButton({}, {});
    button->setAccessibleName(QObject::tr("Source of the steps"));
    button->setPopupMode(QToolButton::InstantPopup);
    auto* menu = new QMenu(button);
    button->setMenu(menu);
    QAction* automatic = menu->addAction(QObject::tr("Find Steps &Automatically"), &selection,
                                         [&selection] { selection.setStepMarker(""); });
    QAction* named = menu->addAction(QObject::tr("Steps From a &Name…"), button,
                                     [button, &selection] { askForMarker(button->window(), selection); });
    QAction* none =
        menu->addAction(QObject::tr("N&o Steps"), &selection, [&selection] { selection.setStepMarker("none"); });
    QObject::connect(menu, &QMenu::aboutToShow, button, [=, &selection] {
        const std::string_view marker = selection.inputs().parameters.text(stepMarker);
        for (QAction* action : {automatic, named, none}) {
            action->setCheckable(true);
            action->setChecked(action == (marker.empty() ? automatic : marker == "none" ? none : named));
        }
    });

    const auto show = [button, &selection] {
        constexpr int widestName = 150;
        const QString source = printableText(selection.job()->stepSource());
        const QString name = button->fontMetrics().elidedText(briefly(source), Qt::ElideRight, widestName);
        button->setEnabled(selection.job()->hasTimeAxis());
        button->setText(source.isEmpty() ? QObject::tr("Choose steps") : QObject::tr("from %1").arg(buttonText(name)));
        button->setToolTip(tooltipHtml(source.isEmpty() ? QObject::tr("There are no steps")
                                                        : QObject::tr("The steps are taken from %1").arg(source),
                                       {}, QObject::tr("For others, choose Use as Step in a slice's context menu.")));
    };
    QObject::connect(&selection, &Selection::jobChanged, button, show);
    show();
    return button;
}

} // namespace traceloom
