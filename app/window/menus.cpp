#include "app/window/menus.h"

#include "app/dialogs/questions.h"
#include "app/help/help_windows.h"
#include "app/window/main_window.h"
#include "app/window/welcome_page.h"
#include "app/workspace/selection_bar.h"
#include "app/workspace/view_history.h"
#include "app/workspace/workspace.h"
#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/icons.h"
#include "widgets/timeline/key_motion.h"
#include "widgets/timeline/timeline_panel.h"
#include "widgets/timeline/timeline_view.h"

#include "app/palette/command_palette.h"
#include "app/window/source_opener.h"
#include "widgets/flame/flame_view.h"
#include <QActionGroup>
#include <QApplication>
#include <QCoreApplication>
#include <QDockWidget>
#include <QMenu>
#include <QMenuBar>

namespace traceloom {
namespace {

// The one that the keys are on in a flame graph; otherwise empty, which stands for the selected slice's.
std::string focusedFrame()
{
    const auto* flame = qobject_cast<FlameView*>(QApplication::focusWidget());
    return flame != nullptr ? std::string(flame->graph()->nameOf(flame->pointedFrame())) : std::string();
}

class MenuBuilder {
    Q_DECLARE_TR_FUNCTIONS(MenuBuilder)

public:
    explicit MenuBuilder(MainWindow& window)
        : m_window(window), m_workspace(window.workspace()), m_timeline(m_workspace.timeline()),
          m_bar(m_workspace.selectionBar())
    {
    }

    void addFileMenu();
    void addSelectMenu();
    void addGoMenu();
    void addViewMenu();
    void addHelpMenu();

private:
    void startMenu(const QString& title) { m_menu = m_window.menuBar()->addMenu(title); }
    // `keys` is a list such as "/; Ctrl+F".
    QAction* addAlways(QAction* action, const char* keys);
    QAction* addAlways(const QString& text, const char* keys, const std::function<void()>& run);
    // The same for an action that is enabled only while a job is open.
    template <class... Arguments>
    QAction* add(const Arguments&... arguments)
    {
        QAction* action = addAlways(arguments...);
        QObject::connect(&m_window, &MainWindow::hasJobChanged, action, &QAction::setEnabled);
        return action;
    }
    QMenu* createRecentMenu();
    void addThemeMenu();

    MainWindow& m_window;
    Workspace& m_workspace;
    TimelinePanel& m_timeline;
    SelectionBar& m_bar;
    QMenu* m_menu = nullptr;
};

QAction* MenuBuilder::addAlways(QAction* action, const char* keys)
{
    if (*keys != '\0')
        action->setShortcuts(QKeySequence::listFromString(keys));
    m_menu->addAction(action);
    return action;
}

QAction* MenuBuilder::addAlways(const QString& text, const char* keys, const std::function<void()>& run)
{
    auto* action = new QAction(text, &m_window);
    QObject::connect(action, &QAction::triggered, &m_window, run);
    return addAlways(action, keys);
}

QMenu* MenuBuilder::createRecentMenu()
{
    auto* menu = new QMenu(tr("Open &Recent"), &m_window);
    QObject::connect(menu, &QMenu::aboutToShow, menu, [menu, &window = m_window] {
        menu->clear();
        const QList<QStringList> jobs = window.settings().recentJobs();
        for (const QStringList& paths : jobs)
            menu->addAction(buttonText(recentJobText(paths)), &window, [&window, paths] { window.open(paths); });
        menu->addSeparator();
        menu->addAction(tr("&Clear This List"), &window,
                        [&window] {
                            window.settings().clearRecentJobs();
                            if (!window.hasJob())
                                window.closeJob();
                        })
            ->setEnabled(!jobs.isEmpty());
    });
    return menu;
}

void MenuBuilder::addFileMenu()
{
    MainWindow& window = m_window;
    startMenu(tr("&File"));
    addAlways(tr("&Open Folder…"), "Ctrl+O", [&window] { window.askForFolder(); });
    addAlways(tr("Open &Files or View…"), "Ctrl+Shift+O", [&window] { window.askForFiles(); });
    addAlways(tr("Open Remo&te…"), "Ctrl+Alt+O", [&window] { window.askForRemote(false); });
    m_menu->addMenu(createRecentMenu());
    addAlways(tr("Open the Si&mulated Job"), "", [&window] { window.openSample(); });
    QToolButton* open = iconButton("folder", tr("Open"));
    open->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    open->setPopupMode(QToolButton::InstantPopup);
    open->setMenu(new QMenu(open));
    open->menu()->addActions(m_menu->actions());
    m_bar.addLeading(open);

    QAction* runs = add(tr("Choose a R&un…"), "", [&window] { window.askForRun(); });
    runs->setVisible(false);
    QObject::connect(&window.selection(), &Selection::jobChanged, runs,
                     [runs, &window] { runs->setVisible(!window.selection().job()->runs.empty()); });
    for (QAction* compare : {add(tr("Compare &With…"), "Ctrl+D", [&window] { window.askToCompare(true); }),
                             add(tr("Compare With Fi&les…"), "", [&window] { window.askToCompare(false); }),
                             add(tr("Compare With a Remote &Job…"), "", [&window] { window.askForRemote(true); })}) {
        QObject::connect(&window.driver(), &ExplorerDriver::loadingChanged, compare, &QAction::setDisabled);
        QObject::connect(&window, &MainWindow::hasJobChanged, compare, [compare] { compare->setEnabled(false); });
    }
    add(tr("Reloa&d"), "F5; Ctrl+R", [&window] { window.reload(); });
    QAction* cancel =
        addAlways(tr("Ca&ncel Loading"), "Ctrl+.", [&window] { window.driver().ask(&Explorer::cancelLoading); });
    cancel->setEnabled(false);
    QObject::connect(&window.driver(), &ExplorerDriver::loadingChanged, cancel, &QAction::setEnabled);
    m_menu->addSeparator();
    add(tr("&Save View…"), "Ctrl+S", [&window] { window.askToSaveView(); });
    addAlways(tr("Save Classification R&ules…"), "", [&window] { window.askToSaveRules(); });
    QAction* exportView = add(tr("&Export…"), "Ctrl+E", [&window] { window.askToExport(); });
    exportView->setIcon(themedIcon("export"));
    exportView->setIconText(tr("Export"));
    exportView->setIconVisibleInMenu(false);
    exportView->setToolTip(tr("Export a view as SVG, PNG or PDF (Ctrl+E)"));
    QToolButton* exportButton = actionButton(exportView);
    exportButton->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    m_bar.addWidget(exportButton);
    add(tr("Export Repor&t…"), "Ctrl+Shift+E", [&window] { window.askToWriteReport(); });
    add(tr("E&xport Trace…"), "Ctrl+Shift+T", [&window] { window.askToWriteExtract(); });
    add(tr("Copy View as &Image"), "Ctrl+Shift+C", [&window] { window.copyActiveView(); });
    m_menu->addSeparator();
    addAlways(tr("Memory &and Cache…"), "", [&window] {
        askForLimits(&window, window.settings());
    })->setMenuRole(QAction::PreferencesRole);
    addAlways(tr("Source Code…"), "", [&window] {
        window.sources().askForSettings();
    })->setToolTip(tr("Choose the source folders and the editor"));
    add(tr("&Close Job"), "Ctrl+W", [&window] { window.closeJob(); });
    addAlways(tr("&Quit"), "Ctrl+Q", [&window] { window.close(); })->setMenuRole(QAction::QuitRole);
}

void MenuBuilder::addSelectMenu()
{
    Selection& selection = m_window.selection();
    TimelineModel& model = m_timeline.model();
    TimelineView& view = m_timeline.view();
    startMenu(tr("&Select"));
    add(tr("&Search"), "/; Ctrl+F", [&bar = m_bar] { bar.focusSearch(); });
    add(tr("&Next Match") + "\tEnter", "Return; Enter; F3", [&selection] { selection.visitMatch(true); });
    add(tr("&Previous Match") + "\tShift+Enter", "Shift+Return; Shift+Enter; Shift+F3",
        [&selection] { selection.visitMatch(false); });
    m_menu->addSeparator();
    add(tr("Previous Slice on the Track"), ",", [&model] { model.selectNeighbour(false); });
    add(tr("Next Slice on the Track"), ".", [&model] { model.selectNeighbour(true); });
    add(tr("Follow the Flow &Back"), "[", [&model] { model.followFlow(false); });
    add(tr("Follow the Flow &Forward"), "]", [&model] { model.followFlow(true); });
    add(tr("Go to the &Late Rank"), "L", [&selection, &workspace = m_workspace] {
        workspace.showPanel("details");
        selection.goToLateRank();
    });
    add(tr("Compare This Rank &with Peers"), "Ctrl+Shift+D", [&selection, &view] {
        if (const TimelineRow* row = view.activeRow())
            emit selection.peerComparisonRequested(row->key.rank % comparedRankBase);
    });
    add(tr("Longest &Idle Gap"), "I", [&model, &workspace = m_workspace] {
        workspace.showPanel("details");
        model.selectLongestGap();
    });
    add(tr("Show Source"), "Shift+O",
        [&selection] { emit selection.sourceRequested(focusedFrame(), SourceViewer::Details); });
    add(tr("&Open in Editor"), "O",
        [&selection] { emit selection.sourceRequested(focusedFrame(), SourceViewer::Editor); });
    m_menu->addSeparator();
    add(tr("&Ranks…"), "Ctrl+K", [&bar = m_bar] { bar.chooseRanks(); });
    add(tr("S&teps…"), "Ctrl+T", [&bar = m_bar] { bar.chooseSteps(); });
    add(tr("Select the Slice's Time Ran&ge"), "R", [&model] { model.turnSliceIntoRange(); });
    add(tr("Select the &Visible Time Range"), "V", [&model, &selection] {
        selection.setCurrent(std::nullopt);
        selection.setRange(model.viewport().range().clipped(selection.job()->extent));
    });
    add(tr("&Clear All"), "Esc", [&selection, &view] {
        selection.clear();
        view.setFocus();
    });
    m_menu->addSeparator();
    add(tr("&Mark or Unmark"), "M", [&model, &view] { model.toggleMark(model.viewport().timeAt(view.anchorShare())); });
    add(tr("&Edit the Last Mark's Note…"), "N", [&model, &view] {
        if (!model.state().marks.empty())
            view.editMarkNote(model.state().marks.size() - 1);
    });
}

void MenuBuilder::addGoMenu()
{
    ViewHistory& history = m_window.history();
    TimelineModel& model = m_timeline.model();
    startMenu(tr("&Go"));
    QAction* back = addAlways(tr("&Back"), "Alt+Left", [&history] { history.goBack(); });
    QAction* forward = addAlways(tr("&Forward"), "Alt+Right", [&history] { history.goForward(); });
    for (QAction* action : {back, forward}) {
        action->setIcon(themedIcon(action == back ? "left" : "right"));
        action->setIconVisibleInMenu(false);
        action->setEnabled(false);
        m_bar.addLeading(actionButton(action));
    }
    QObject::connect(&history, &ViewHistory::changed, back, [&history, back, forward] {
        back->setEnabled(history.canGoBack());
        forward->setEnabled(history.canGoForward());
    });
    m_menu->addSeparator();
    const std::pair<QString, KeyMotion::Motion> motions[] = {{tr("Zoom &In") + "\tW", KeyMotion::ZoomIn},
                                                             {tr("Zoom &Out") + "\tS", KeyMotion::ZoomOut},
                                                             {tr("Pan &Left") + "\tA", KeyMotion::PanLeft},
                                                             {tr("Pan &Right") + "\tD", KeyMotion::PanRight}};
    for (const auto& entry : motions)
        add(entry.first, "", [&keys = m_timeline.keyMotion(), motion = entry.second] { keys.nudge(motion); });
    add(tr("Go to the &Selection, Then Zoom to It"), "F", [&model] { model.goToSelection(); });
    add(tr("Show &Everything"), "0", [&model] { model.setViewport(std::nullopt); });

    QMenu* marks = m_menu->addMenu(tr("To a &Mark"));
    marks->setEnabled(false);
    QObject::connect(&model, &TimelineModel::marksChanged, marks, [marks, &model] {
        marks->clear();
        for (const Mark& mark : model.state().marks)
            marks->addAction(buttonText(printableText(mark.note).left(80)), &model,
                             [&model, range = mark.range] { model.goTo(range); });
        marks->setEnabled(!marks->isEmpty());
    });
}

void MenuBuilder::addViewMenu()
{
    Workspace& workspace = m_workspace;
    const TimelinePanel::Actions& rows = m_timeline.rowActions();
    const auto onActiveRow = [&timeline = m_timeline](void (TimelineModel::*command)(const RowKey&)) {
        return [&timeline, command] {
            if (const TimelineRow* row = timeline.view().activeRow())
                (timeline.model().*command)(RowKey(row->key));
        };
    };
    startMenu(tr("&View"));
    add(rows.expandAll, "Shift+E");
    add(rows.collapseAll, "Shift+C");
    add(tr("Expand or Collapse This &Rank"), "E", [&timeline = m_timeline] {
        if (const TimelineRow* row = timeline.view().activeRow())
            timeline.model().toggleOpen({row->key.rank});
    });
    add(tr("Fold or Unfold This Trac&k"), "C", onActiveRow(&TimelineModel::toggleOpen));
    add(tr("&Pin or Unpin This Track"), "P", onActiveRow(&TimelineModel::togglePinned));
    add(rows.filterTracks, "Ctrl+Shift+F");
    add(rows.gpuOnly, "G");
    add(rows.dense, "Shift+R");
    add(rows.colorByName, "B");
    add(rows.colorByFamily, "Shift+B");
    addAlways(rows.hostSpans, "Shift+G");
    addAlways(rows.unpackReplays, "U");
    m_menu->addSeparator();
    Selection& selection = m_window.selection();
    const auto addSwitch = [&](const QString& title, const Parameter& parameter, const char* on, const char* off) {
        const auto isOn = [&selection, &parameter, on] { return selection.inputs().parameters.text(parameter) == on; };
        QAction* action =
            add(title, "", [=, &selection, &parameter] { selection.setParameter(parameter, isOn() ? off : on); });
        action->setCheckable(true);
        action->setChecked(isOn());
        QObject::connect(&selection, &Selection::parametersChanged, action,
                         [action, isOn] { action->setChecked(isOn()); });
        return action;
    };
    addSwitch(tr("&Align Clocks"), alignClocks, "true", "false");
    addSwitch(tr("One Rank per Process"), ranksBy, "process", "auto");
    addSwitch(tr("One Rank per File"), ranksBy, "file", "auto");
    addSwitch(tr("All Traces Are One Run"), oneRun, "true", "false");
    for (QAction* order :
         {addSwitch(tr("Folded Stacks List the Outermost Frame First"), stackOrder, "root_first", "auto"),
          addSwitch(tr("Folded Stacks List the Innermost Frame First"), stackOrder, "leaf_first", "auto")})
        QObject::connect(&selection, &Selection::jobChanged, order,
                         [order, &selection] { order->setVisible(!selection.job()->hasTimeAxis()); });
    m_menu->addSeparator();
    const QMap<QString, QString> keys{{"summary", "0"}, {"kernels", "1"},     {"overlap", "2"},     {"flame", "3"},
                                      {"details", "4"}, {"diagnostics", "5"}, {"collectives", "6"}, {"analyses", "7"},
                                      {"compare", "8"}, {"operators", "9"},   {"model", "M"},       {"what_if", "I"},
                                      {"slices", "L"},  {"query", "J"},       {"memory", "Y"}};
    for (QDockWidget* dock : workspace.docks()) {
        QAction* action = add(dock->windowTitle(), qPrintable("Ctrl+" + keys[dock->objectName()]), [&workspace, dock] {
            workspace.showPanel(dock->objectName());
            dock->widget()->setFocus(Qt::ShortcutFocusReason);
        });
        QObject::connect(&workspace, &Workspace::offerChanged, action, [&workspace, action, dock] {
            action->setText(dock->windowTitle());
            action->setVisible(workspace.isOffered(*dock));
        });
    }
    add(tr("Hide or Show the Pane&ls"), "Q", [&workspace] { workspace.togglePanels(); });
    add(tr("Reset the La&yout"), "", [&workspace] { workspace.resetLayout(); });
    addThemeMenu();
}

void MenuBuilder::addThemeMenu()
{
    QMenu* menu = m_menu->addMenu(tr("&Theme"));
    auto* group = new QActionGroup(menu);
    const std::pair<QString, ThemeChoice> themes[] = {{tr("Follow the &System"), ThemeChoice::System},
                                                      {tr("&Light"), ThemeChoice::Light},
                                                      {tr("&Dark"), ThemeChoice::Dark}};
    for (const auto& entry : themes) {
        QAction* action = menu->addAction(entry.first, &m_window, [&window = m_window, choice = entry.second] {
            window.settings().setTheme(choice);
            applyTheme(choice);
        });
        action->setCheckable(true);
        action->setChecked(entry.second == m_window.settings().theme());
        group->addAction(action);
    }
}

void MenuBuilder::addHelpMenu()
{
    MainWindow& window = m_window;
    startMenu(tr("&Help"));
    addAlways(tr("&Command Palette…"), "Ctrl+Shift+P",
              [&window] { (new CommandPalette(window, window.workspace()))->show(); });
    addAlways(tr("&Manual"), "F1", [&window] { showManual(&window); });
    addAlways(tr("&Keys and Mouse"), "?", [&window] { showKeys(&window, *window.menuBar()); });
    addAlways(tr("&About Traceloom"), "", [&window] { showAbout(&window); })->setMenuRole(QAction::AboutRole);
}

} // namespace

void createMenus(MainWindow& window)
{
    MenuBuilder builder(window);
    builder.addFileMenu();
    builder.addSelectMenu();
    builder.addGoMenu();
    builder.addViewMenu();
    builder.addHelpMenu();
}

} // namespace traceloom
