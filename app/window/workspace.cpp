#include "app/window/workspace.h"

#include "app/window/selection_bar.h"
#include "widgets/details/details_panel.h"
#include "widgets/diagnostics/diagnostics_panel.h"
#include "widgets/flame/flame_panel.h"
#include "widgets/kernels/kernel_panel.h"
#include "widgets/overlap/overlap_panel.h"
#include "widgets/selection/query_recipe.h"
#include "widgets/support/controls.h"
#include "widgets/timeline/timeline_panel.h"
#include "widgets/timeline/timeline_view.h"

#include <QApplication>
#include <QDockWidget>
#include <QTabBar>

namespace traceloom {
namespace {

template <class PanelType>
ExportableView exportablePanel(PanelType* panel, const QString& fileName)
{
    return {panel->windowTitle(), fileName, [panel](QObject* context, const std::function<void(Figure)>& deliver) {
                panel->whenUpToDate(context, [panel, deliver] { deliver(panel->figure()); });
            }};
}

std::set<RowKey> keysOfTracks(const Job& job, const TrackChoice& choice)
{
    std::set<RowKey> keys;
    for (const auto& [number, tracks] : choice) {
        for (const TrackIndex track : tracks)
            keys.insert(keyOfTrack(number, job.findRank(number)->data->tracks[track]));
    }
    return keys;
}

TrackChoice tracksOfKeys(const Job& job, const std::set<RowKey>& keys)
{
    TrackChoice choice;
    for (const JobRank& rank : job.ranks) {
        for (TrackIndex track = 0; track < rank.data->tracks.size(); ++track) {
            if (keys.contains(keyOfTrack(rank.number, rank.data->tracks[track])))
                choice[rank.number].insert(track);
        }
    }
    return choice;
}

} // namespace

Workspace::Workspace(Selection& selection)
    : m_selection(selection), m_bar(new SelectionBar(selection)), m_timeline(new TimelinePanel(selection)),
      m_kernels(new KernelPanel(selection)), m_overlap(new OverlapPanel(selection)), m_flame(new FlamePanel(selection)),
      m_activeView(m_timeline)
{
    setWindowFlags(Qt::Widget);
    setDockOptions(AllowNestedDocks | AllowTabbedDocks);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    setDocumentMode(true);
    addToolBar(m_bar);
    setCentralWidget(m_timeline);
    addPanel("kernels", m_kernels);
    addPanel("overlap", m_overlap);
    addPanel("flame", m_flame);
    addPanel("details", new DetailsPanel(selection));
    addPanel("diagnostics", new DiagnosticsPanel(selection));
    resetLayout();

    connect(m_bar, &SelectionBar::searchLeft, m_timeline, qOverload<>(&QWidget::setFocus));
    connect(this, &QMainWindow::tabifiedDockWidgetActivated, this,
            [this](QDockWidget* dock) { m_activeView = dock->widget(); });
    connect(qApp, &QApplication::focusChanged, this, [this](QWidget*, QWidget* focused) {
        for (QWidget* view : views()) {
            // A panel's bar lies in its dock, not in the panel.
            if (const QWidget* whole = view == m_timeline ? view : view->parentWidget(); whole->isAncestorOf(focused))
                m_activeView = view;
        }
    });
}

Workspace::~Workspace()
{
    // These would otherwise fire into a half-destroyed object as the docks go.
    qApp->disconnect(this);
    for (QDockWidget* dock : m_docks)
        dock->disconnect(this);
}

void Workspace::addPanel(const QString& name, Panel* panel)
{
    auto* dock = new QDockWidget(panel->windowTitle(), this);
    dock->setObjectName(name);
    dock->setWidget(panel);
    panel->layout()->removeWidget(panel->bar());
    dock->setTitleBarWidget(panel->bar());
    QToolButton* close = iconButton("close", tr("Close %1").arg(panel->windowTitle()));
    panel->addTrailingControl(close);
    connect(close, &QToolButton::clicked, dock, &QWidget::close);
    connect(dock, &QDockWidget::visibilityChanged, this, [this, panel, name](bool isVisible) {
        panel->setExposed(isVisible);
        if (isVisible && name != "details")
            m_frontPanel = name;
        QMetaObject::invokeMethod(this, &Workspace::showTitlesWithoutTabs, Qt::QueuedConnection);
    });
    connect(dock, &QDockWidget::dockLocationChanged, this, &Workspace::showTitlesWithoutTabs, Qt::QueuedConnection);
    m_docks.push_back(dock);
}

QDockWidget* Workspace::dockNamed(const QString& name) const
{
    const auto found = std::ranges::find(m_docks, name, &QObject::objectName);
    return found != m_docks.end() ? *found : nullptr;
}

void Workspace::showTitlesWithoutTabs()
{
    for (QDockWidget* dock : m_docks) {
        const QList<QDockWidget*> neighbours = tabifiedDockWidgets(dock);
        static_cast<Panel*>(dock->widget())
            ->setTitleVisible(dock->isFloating() || std::ranges::all_of(neighbours, &QWidget::isHidden));
    }
    for (QTabBar* tabs : findChildren<QTabBar*>(Qt::FindDirectChildrenOnly)) {
        tabs->setExpanding(false);
        tabs->setAccessibleName(tr("Panels"));
    }
}

void Workspace::showPanel(const QString& name)
{
    if (!m_layoutBeforeHiding.isEmpty())
        togglePanels();
    if (QDockWidget* dock = dockNamed(name)) {
        dock->show();
        dock->raise();
        if (std::ranges::count(views(), dock->widget()) > 0)
            m_activeView = dock->widget();
    }
}

void Workspace::raisePanel(const QString& name)
{
    if (QDockWidget* dock = dockNamed(name); dock != nullptr && !dock->isHidden())
        dock->raise();
}

void Workspace::togglePanels()
{
    if (!m_layoutBeforeHiding.isEmpty()) {
        restoreState(std::exchange(m_layoutBeforeHiding, {}));
        return;
    }
    m_layoutBeforeHiding = saveState();
    for (QDockWidget* dock : m_docks)
        dock->hide();
}

void Workspace::resetLayout()
{
    m_layoutBeforeHiding.clear();
    for (QDockWidget* dock : m_docks) {
        dock->setFloating(false);
        removeDockWidget(dock);
    }
    for (QDockWidget* dock : m_docks) {
        const bool isDetails = dock->objectName() == "details";
        addDockWidget(isDetails ? Qt::RightDockWidgetArea : Qt::BottomDockWidgetArea, dock);
        if (!isDetails && dock != m_docks.front())
            tabifyDockWidget(m_docks.front(), dock);
        dock->setVisible(dock->objectName() != "diagnostics");
    }
    m_docks.front()->raise();
    m_needsDefaultSizes = !isVisible();
    giveDocksTheirShare();
}

void Workspace::giveDocksTheirShare()
{
    resizeDocks({m_docks.front()}, {height() * 2 / 5}, Qt::Vertical);
    resizeDocks({dockNamed("details")}, {std::clamp(width() / 4, 300, 420)}, Qt::Horizontal);
}

void Workspace::showEvent(QShowEvent* event)
{
    QMainWindow::showEvent(event);
    if (std::exchange(m_needsDefaultSizes, false))
        giveDocksTheirShare();
}

QByteArray Workspace::saveLayout() const
{
    return m_needsDefaultSizes ? QByteArray() : m_layoutBeforeHiding.isEmpty() ? saveState() : m_layoutBeforeHiding;
}

void Workspace::restoreLayout(const QByteArray& layout)
{
    if (restoreState(layout))
        m_needsDefaultSizes = false;
}

std::array<QWidget*, 4> Workspace::views() const
{
    return {m_timeline, m_kernels, m_overlap, m_flame};
}

std::vector<ExportableView> Workspace::exportableViews()
{
    return {{m_timeline->windowTitle(), "timeline",
             [this](QObject*, const std::function<void(Figure)>& deliver) { deliver(m_timeline->figure()); }},
            exportablePanel(m_kernels, "kernels"),
            exportablePanel(m_overlap, "overlap"),
            exportablePanel(m_flame, "flame")};
}

int Workspace::activeView() const
{
    const auto all = views();
    const auto position = std::size_t(std::ranges::find(all, m_activeView) - all.begin());
    return position < all.size() && m_activeView->isVisible() ? int(position) : 0;
}

int Workspace::activeViewWidth() const
{
    return std::max(views()[std::size_t(activeView())]->width() / 10 * 10 + 30, 900);
}

SavedView Workspace::captureView() const
{
    const auto current = m_selection.current();
    return {.scope = m_selection.scope(),
            .timeline = m_timeline->model().state(),
            .current = current ? std::optional(addressOf(*m_selection.job(), *current)) : std::nullopt,
            .highlight = m_selection.query() ? m_selection.query()->recipe : QueryRecipe(),
            .kernels = m_kernels->options(),
            .flame = m_flame->options(),
            .flameZoom = m_flame->zoomPath(),
            .frontPanel = m_frontPanel,
            .rangeTracks = keysOfTracks(*m_selection.job(), m_selection.rangeTracks()),
            .kernelFilter = m_kernels->filter()};
}

void Workspace::applyView(const SavedView& view)
{
    m_selection.setScope(view.scope);
    if (!view.rangeTracks.empty())
        m_selection.setRange(view.scope.range, tracksOfKeys(*m_selection.job(), view.rangeTracks));
    m_kernels->setFilter(view.kernelFilter);
    m_selection.setHighlight(queryFromRecipe(view.highlight));
    m_selection.setCurrent(view.current ? findSlice(*m_selection.job(), *view.current) : std::nullopt);
    m_timeline->model().restore(view.timeline);
    m_kernels->setOptions(view.kernels);
    m_flame->restore(view.flame, view.flameZoom);
    raisePanel(view.frontPanel);
}

} // namespace traceloom
