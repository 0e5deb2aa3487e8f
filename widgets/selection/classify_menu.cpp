#include "widgets/selection/classify_menu.h"

#include "widgets/theme/theme.h"

#include <QMenu>

namespace traceloom {

void addClassifyMenu(QMenu& menu, Selection& selection, const std::string& name, WorkClass present)
{
    if (name.empty())
        return;
    QMenu* classes = menu.addMenu(QObject::tr("Count &As"));
    const auto addEntry = [&](const QString& text, std::optional<WorkClass> workClass) {
        return classes->addAction(text, &selection,
                                  [&selection, name, workClass] { emit selection.classRequested(name, workClass); });
    };
    for (const WorkClass workClass : {WorkClass::Computation, WorkClass::Communication, WorkClass::Memory}) {
        QAction* action = addEntry(swatchName(swatchOf(Role::Work, workClass)), workClass);
        action->setCheckable(true);
        action->setChecked(workClass == present);
    }
    classes->addSeparator();
    addEntry(QObject::tr("Forget My Choice"), std::nullopt);
}

} // namespace traceloom
