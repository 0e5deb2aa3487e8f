#include "widgets/selection/what_if_menu.h"

#include "core/analysis/what_if/what_if.h"
#include "widgets/support/qt_text.h"

#include <QMenu>

namespace traceloom {

void addWhatIfMenu(QMenu& menu, Selection& selection, const std::vector<ReplayChanges>& questions)
{
    constexpr int widestEntry = 460;
    if (questions.empty() || !selection.job()->collectives || !selection.job()->hasTimeAxis())
        return;
    QMenu* entries = menu.addMenu(QObject::tr("What &If"));
    for (const ReplayChanges& changes : questions) {
        const QString words =
            entries->fontMetrics().elidedText(toQt(changesInWords(changes)), Qt::ElideMiddle, widestEntry);
        entries->addAction("… " + QString(words).replace('&', "&&"), &selection,
                           [&selection, text = changesText(changes)] {
                               selection.setParameter(whatIfChange, text);
                               emit selection.whatIfRequested();
                           });
    }
}

} // namespace traceloom
