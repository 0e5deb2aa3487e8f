#include "app/palette/commands.h"

#include "app/workspace/selection_bar.h"
#include "app/workspace/workspace.h"
#include "widgets/analysis/analysis_panel.h"
#include "widgets/timeline/timeline_panel.h"
#include "widgets/timeline/timeline_view.h"

#include <QComboBox>
#include <QDockWidget>
#include <QMenuBar>
#include <QPointer>
#include <QRegularExpression>
#include <QTabBar>
#include <QToolButton>

namespace traceloom {
namespace {

QString withoutMnemonics(QString text)
{
    return text.replace(QRegularExpression("&(.)"), "\\1");
}

void addMenu(std::vector<Command>& commands, QMenu& menu, const QString& place)
{
    emit menu.aboutToShow(); // some are filled only then
    for (QAction* action : menu.actions()) {
        if (action->isSeparator() || !action->isEnabled() || !action->isVisible() || action->text().isEmpty())
            continue;
        const QString title = place + ": " + withoutMnemonics(action->text().section('\t', 0, 0));
        if (action->menu() != nullptr) {
            addMenu(commands, *action->menu(), title);
            continue;
        }
        // Keys that are not shortcuts follow a tab in the text.
        const QString named = action->text().section('\t', 1);
        commands.push_back({title + (action->isChecked() ? " ✓" : ""),
                            named.isEmpty() ? action->shortcut().toString(QKeySequence::NativeText) : named,
                            [own = QPointer(action)] {
                                if (own)
                                    own->trigger();
                            },
                            action->toolTip()});
    }
}

bool isOffered(const QWidget& control, const QWidget& place)
{
    return control.isEnabled() && control.isVisibleTo(&place) && !control.accessibleName().isEmpty();
}

// `show` brings the place to the front.
void addControls(std::vector<Command>& commands, QWidget& place, const QString& name, const std::function<void()>& show)
{
    const auto add = [&](const QString& title, QWidget* control, const std::function<void()>& run) {
        commands.push_back({name + ": " + title, {}, [show, run, own = QPointer(control)] {
                                show();
                                if (own)
                                    run();
                            }});
    };
    for (QAbstractButton* button : place.findChildren<QAbstractButton*>()) {
        const auto* tool = qobject_cast<QToolButton*>(button);
        const bool isInMenus = tool != nullptr && tool->defaultAction() != nullptr;
        if (isOffered(*button, place) && !isInMenus && qobject_cast<QTabBar*>(button->parent()) == nullptr)
            add(button->accessibleName() + (button->isChecked() ? " ✓" : ""), button, [button] { button->click(); });
    }
    for (QComboBox* box : place.findChildren<QComboBox*>()) {
        for (int choice = 0; isOffered(*box, place) && choice < box->count(); ++choice)
            add(box->accessibleName() + ": " + box->itemText(choice), box, [box, choice] {
                box->setCurrentIndex(choice);
                emit box->activated(choice);
            });
    }
    // The tabs of analyses are those of one question only.
    if (auto* panel = place.findChild<AnalysisPanel*>()) {
        for (const auto& page : panel->offeredPages())
            add(page.first, panel, [panel, own = page.second] { panel->showPage(own); });
        return;
    }
    for (QTabBar* tabs : place.findChildren<QTabBar*>()) {
        for (int tab = 0; tab < tabs->count(); ++tab) {
            if (tabs->isTabVisible(tab))
                add(tabs->tabText(tab), tabs, [tabs, tab] { tabs->setCurrentIndex(tab); });
        }
    }
}

} // namespace

std::vector<Command> commandsOf(const QMenuBar& menus, Workspace& workspace, QMenu& scratch)
{
    std::vector<Command> commands;
    for (const QAction* top : menus.actions())
        addMenu(commands, *top->menu(), withoutMnemonics(top->text()));
    if (!workspace.isVisible())
        return commands;
    if (!workspace.timeline().isHidden()) {
        workspace.timeline().view().fillMenu(scratch, std::nullopt);
        addMenu(commands, scratch,
                workspace.timeline().model().selection().current() ? QObject::tr("This slice")
                                                                   : QObject::tr("This row"));
        addControls(commands, workspace.timeline(), workspace.timeline().windowTitle(), [] {});
    }
    addControls(commands, workspace.selectionBar(), QObject::tr("Select"), [] {});
    for (QDockWidget* dock : workspace.docks()) {
        if (workspace.isOffered(*dock) &&
            (dock->objectName() != "compare" || workspace.timeline().model().selection().job()->comparison))
            addControls(commands, *dock, dock->windowTitle(),
                        [&workspace, dock] { workspace.showPanel(dock->objectName()); });
    }
    return commands;
}

std::vector<std::size_t> matchingCommands(const std::vector<Command>& commands, const QString& typed)
{
    const QStringList words = typed.split(' ', Qt::SkipEmptyParts);
    // How many of the words begin none of the title's, and then its length.
    std::vector<std::tuple<qsizetype, qsizetype, std::size_t>> ranked;
    for (std::size_t position = 0; position < commands.size(); ++position) {
        const QString title = ' ' + commands[position].title;
        const auto countMissing = [&](const QString& text, const QString& before) {
            return std::ranges::count_if(
                words, [&](const QString& word) { return !text.contains(before + word, Qt::CaseInsensitive); });
        };
        if (countMissing(title + ' ' + commands[position].explanation, "") == 0)
            ranked.emplace_back(countMissing(title, " "), words.isEmpty() ? 0 : title.size(), position);
    }
    std::ranges::sort(ranked);
    std::vector<std::size_t> positions(ranked.size());
    std::ranges::transform(ranked, positions.begin(), [](const auto& own) { return std::get<2>(own); });
    return positions;
}

} // namespace traceloom
