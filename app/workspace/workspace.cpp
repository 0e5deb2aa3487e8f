#include "app/workspace/workspace.h"

#include "app/workspace/selection_bar.h"
#include "core/analysis/compare/trace_diff.h"
#include "widgets/analysis/analysis_panel.h"
#include "widgets/analysis/summary_panel.h"
#include "widgets/analysis/what_if_panel.h"
#include "widgets/controls/controls.h"
#include "widgets/details/details_panel.h"
#include "widgets/diagnostics/diagnostics_panel.h"
#include "widgets/flame/flame_panel.h"
#include "widgets/kernels/kernel_panel.h"
#include "widgets/memory/memory_panel.h"
#include "widgets/operators/operator_panel.h"
#include "widgets/overlap/overlap_panel.h"
#include "widgets/query/query_panel.h"
#include "widgets/reports/view_figure.h"
#include "widgets/selection/query_recipe.h"
#include "widgets/slices/slices_panel.h"
#include "widgets/support/qt_text.h"
#include "widgets/timeline/timeline_panel.h"

#include "core/analysis/engine/job_words.h"
#include "core/analysis/relevance.h"
#include <QApplication>
#include <QDataStream>
#include <QDockWidget>
#include <QLayout>
#include <QTabBar>

namespace traceloom {
namespace {

constexpr std::array analysesTopics{Topic::Time,   Topic::Idle,     Topic::Fusion,  Topic::Path,
                                    Topic::Memory, Topic::Hardware, Topic::Programs};

template <class PanelType>
ExportableView exportablePanel(PanelType* panel, const QString& fileName)
{
    return {panel->windowTitle(), fileName, [panel](QObject* context, const DeliverFigure& deliver) {
                panel->whenUpToDate(context, [panel, deliver] {
                    if (panel->problem().isEmpty())
                        deliver(withCoverage(panel->figure(), panel->coverage()), {});
                    else
                        deliver({}, panel->problem());
                });
            }};
}

ExportableView exportableView(const Analysis& view, const Selection& selection)
{
    return {toQt(wordedFor(*selection.job(), view.title)), toQt(view.name),
            [&view, &selection](QObject* context, const DeliverFigure& deliver) {
                const auto compute = [&view, inputs = selection.inputs()](const Execution& execution) {
                    return figureOf(view, inputs, execution);
                };
                computeFigure(context, compute, deliver);
            }};
}

bool appliesToJob(const QString& panel, const Job& job)
{
    static const QMap<QString, std::vector<Topic>> topics{{"what_if", {Topic::WhatIf}},
                                                          {"model", {Topic::Model}},
                                                          {"collectives", {Topic::Ranks}},
                                                          {"memory", {Topic::Allocations}},
                                                          {"analyses", {analysesTopics.begin(), analysesTopics.end()}}};
    const Relevance relevance(job);
    if (topics.contains(panel))
        return std::ranges::any_of(topics[panel], [&](Topic topic) { return relevance.applies(topic); });
    if (const Analysis* view = findView(panel.toStdString()))
        return relevance.applies(*view);
    if (panel == "operators")
        return !job.executionFiles.empty();
    return panel != "slices" || job.ranks.empty() || (job.hasTimeAxis() && !job.isOfSnapshots());
}

std::set<RowKey> keysOfTracks(const Job& job, const TrackChoice& choice)
{
    std::set<RowKey> keys;
    for (const auto& [number, tracks] : choice) {
        for (const TrackId track : tracks)
            keys.insert(keyOfTrack(number, job.findRank(number)->data->tracks[track]));
    }
    return keys;
}

TrackChoice tracksOfKeys(const Job& job, const std::set<RowKey>& keys)
{
    TrackChoice choice;
    for (const JobRank* drawn : drawnRanksIn({}, job)) {
        const JobRank& rank = *drawn;
        for (TrackId track = 0; track < rank.data->tracks.size(); ++track) {
            if (keys.contains(keyOfTrack(rank.number, rank.data->tracks[track])))
                choice[rank.number].insert(track);
        }
    }
    return choice;
}

} // namespace

Workspace::Workspace(Selection& selection, QWidget* comparisonControls)
    : m_selection(selection), m_bar(new SelectionBar(selection)), m_timeline(new TimelinePanel(selection)),
      m_kernels(new KernelPanel(selection)), m_overlap(new OverlapPanel(selection)), m_flame(new FlamePanel(selection)),
      m_query(new QueryPanel(selection)), m_memory(new MemoryPanel(selection)), m_details(new DetailsPanel(selection)),
      m_activeView(m_timeline)
{
    setWindowFlags(Qt::Widget);
    setDockOptions(AllowNestedDocks | AllowTabbedDocks);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    setDocumentMode(true);
    addToolBar(m_bar);
    setCentralWidget(m_timeline);
    auto* collectives = new AnalysisPanel(selection, tr("Collectives"), {Topic::Ranks});
    auto* questions = new AnalysisPanel(selection, tr("Analyses"), {analysesTopics.begin(), analysesTopics.end()});
    auto* comparison = new AnalysisPanel(selection, tr("Compare"), {Topic::Comparison});
    comparison->addControl(comparisonControls);
    auto* model = new AnalysisPanel(selection, tr("Model"), {Topic::Model});
    m_analysisPanels = {collectives, questions, comparison, model};
    for (const AnalysisPanel* panel : m_analysisPanels) {
        for (const auto& [name, flame] : panel->flames())
            m_differentialFlames.emplace_back(toQt(name), flame);
    }
    addPanel("summary", new SummaryPanel(selection));
    addPanel("what_if", new WhatIfPanel(selection));
    addPanel("model", model);
    addPanel("kernels", m_kernels);
    addPanel("overlap", m_overlap);
    addPanel("flame", m_flame);
    addPanel("collectives", collectives);
    addPanel("memory", m_memory);
    addPanel("analyses", questions);
    auto* slices = new SlicesPanel(selection);
    addPanel("slices", slices);
    addPanel("query", m_query);
    addPanel("compare", comparison);
    addPanel("operators", new OperatorPanel(selection));
    addPanel("details", m_details);
    addPanel("diagnostics", new DiagnosticsPanel(selection));
    resetLayout();

    connect(m_bar, &SelectionBar::searchLeft, m_timeline, qOverload<>(&QWidget::setFocus));
    connect(this, &QMainWindow::tabifiedDockWidgetActivated, this,
            [this](QDockWidget* dock) { m_activeView = dock->widget(); });
    connect(qApp, &QApplication::focusChanged, this, [this](QWidget*, QWidget* focused) {
        if (m_timeline->isAncestorOf(focused))
            m_activeView = m_timeline;
        // A panel's bar lies in its dock, not in the panel.
        for (const QDockWidget* dock : m_docks) {
            if (dock->isAncestorOf(focused) && dock->objectName() != "details")
                m_activeView = dock->widget();
        }
    });
    connect(slices, &SlicesPanel::queryWanted, this, [this](const QString& sql) {
        showPanel("query");
        m_query->ask(sql);
    });
    connect(&m_timeline->model(), &TimelineModel::marksChanged, this, [this] { m_activeView = m_timeline; });
    connect(m_query, &QueryPanel::pinWanted, &m_timeline->model(), &TimelineModel::pinQuery);
    connect(&selection, &Selection::memoryRequested, this, [this] { showPanel("memory"); });
    connect(&selection, &Selection::whatIfRequested, this, [this] { showPanel("what_if"); });
    connect(&selection, &Selection::peerComparisonRequested, this, [this, collectives](int rank) {
        m_selection.setParameter(comparedRank, std::to_string(rank));
        collectives->showPage("peer_diff");
        showPanel("collectives");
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
        if (name != "details")
            m_activeView = dock->widget();
    }
}

void Workspace::raisePanel(const QString& name)
{
    if (QDockWidget* dock = dockNamed(name); dock != nullptr && !dock->isHidden())
        dock->raise();
}

bool Workspace::isOffered(const QDockWidget& dock) const
{
    return !m_withheld.contains(dock.objectName());
}

void Workspace::showSource(const std::string& frame)
{
    showPanel("details");
    m_details->showSource(frame);
}

void Workspace::offerPanelsFor(const Job& job)
{
    const bool werePanelsHidden = !m_layoutBeforeHiding.isEmpty();
    offerAllPanels();
    const QString front = m_frontPanel;
    const bool hasNoTimeline = !job.hasTimeAxis() || job.isOfSnapshots();
    if (hasNoTimeline)
        m_layoutWithTimeline = saveState();
    dockNamed("compare")->hide();
    dockNamed("operators")->setVisible(!job.executionFiles.empty());
    for (QDockWidget* dock : m_docks) {
        dock->setWindowTitle(toQt(wordedFor(job, dock->widget()->windowTitle().toStdString())));
        if (!appliesToJob(dock->objectName(), job)) {
            m_withheld.insert(dock->objectName(), !dock->isHidden());
            dock->hide();
        }
    }
    // Folded stacks have nothing for the timeline or for Details. Snapshots have little, so the panels get most room.
    const bool isOfStacks = !job.ranks.empty() && !job.hasTimeAxis();
    m_timeline->setVisible(!isOfStacks);
    if (isOfStacks) {
        dockNamed("details")->hide();
        setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea); // for when it shows code
    }
    raisePanel(job.ranks.empty() && job.memoryFiles.empty() ? "operators"
               : job.isOfSnapshots()                        ? "memory"
               : isOfStacks                                 ? "flame"
                                                            : front);
    if (hasNoTimeline)
        giveDocksTheirShare();
    if (isOfStacks)
        m_flame->setFocus();
    if (werePanelsHidden && !hasNoTimeline)
        togglePanels();
    emit offerChanged();
}

void Workspace::offerAllPanels()
{
    if (!m_layoutBeforeHiding.isEmpty())
        togglePanels();
    const QString front = m_frontPanel;
    for (const auto& [name, wasOpen] : std::exchange(m_withheld, {}).toStdMap()) {
        if (wasOpen)
            dockNamed(name)->show();
    }
    m_timeline->show();
    if (!m_layoutWithTimeline.isEmpty())
        restoreState(std::exchange(m_layoutWithTimeline, {}));
    raisePanel(front);
    emit offerChanged();
}

void Workspace::togglePanels()
{
    if (!m_layoutBeforeHiding.isEmpty()) {
        restoreState(std::exchange(m_layoutBeforeHiding, {}));
        return;
    }
    if (m_timeline->isHidden())
        return;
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
    for (QDockWidget* dock : m_docks)
        placeDock(dock);
    m_docks.front()->raise();
    m_needsDefaultSizes = !isVisible();
    m_layoutToRestore.clear();
    giveDocksTheirShare();
}

void Workspace::placeDock(QDockWidget* dock)
{
    const QString name = dock->objectName();
    const auto isBelow = [&](QDockWidget* other) {
        return other != dock && dockWidgetArea(other) == Qt::BottomDockWidgetArea;
    };
    const auto neighbour = std::ranges::find_if(m_docks, isBelow);
    addDockWidget(name == "details" ? Qt::RightDockWidgetArea : Qt::BottomDockWidgetArea, dock);
    if (name != "details" && neighbour != m_docks.end())
        tabifyDockWidget(*neighbour, dock);
    const bool isOpen = name != "diagnostics" && (name != "compare" || m_selection.job()->comparison) &&
                        (name != "operators" || !m_selection.job()->executionFiles.empty());
    dock->setVisible(isOpen && isOffered(*dock));
    if (!isOffered(*dock))
        m_withheld[name] = isOpen;
}

bool Workspace::isCramped() const
{
    return height() < 760;
}

void Workspace::giveDocksTheirShare()
{
    const int percent = !m_layoutWithTimeline.isEmpty() ? 72 : isCramped() ? 41 : 44;
    resizeDocks({m_docks.front()}, {height() * percent / 100}, Qt::Vertical);
    resizeDocks({dockNamed("details")}, {std::clamp(width() * 22 / 100, 280, 420)}, Qt::Horizontal);
}

void Workspace::showEvent(QShowEvent* event)
{
    QMainWindow::showEvent(event);
    if (std::exchange(m_needsDefaultSizes, false))
        giveDocksTheirShare();
    // While it was hidden it had a small size, into which Qt squeezed the docks.
    if (!m_layoutToRestore.isEmpty())
        applyLayout(std::exchange(m_layoutToRestore, {}));
}

void Workspace::resizeEvent(QResizeEvent* event)
{
    QMainWindow::resizeEvent(event);
    m_timeline->setCramped(isCramped());
    for (const QDockWidget* dock : m_docks)
        static_cast<Panel*>(dock->widget())->setCramped(isCramped());
}

QByteArray Workspace::saveLayout() const
{
    if (!m_layoutToRestore.isEmpty())
        return m_layoutToRestore;
    return m_needsDefaultSizes ? QByteArray() : m_layoutBeforeHiding.isEmpty() ? saveState() : m_layoutBeforeHiding;
}

void Workspace::restoreLayout(const QByteArray& layout)
{
    if (isVisible())
        applyLayout(layout);
    else
        m_layoutToRestore = layout;
}

void Workspace::applyLayout(const QByteArray& layout)
{
    if (!restoreState(layout))
        return;
    // A layout from before a panel existed has no place for it. Qt writes the names as QDataStream does.
    std::vector<QDockWidget*> newer;
    for (QDockWidget* dock : m_docks) {
        QByteArray name;
        QDataStream stream(&name, QIODevice::WriteOnly);
        stream << dock->objectName();
        if (!layout.contains(name))
            removeDockWidget(newer.emplace_back(dock));
    }
    for (QDockWidget* dock : newer)
        placeDock(dock);
}

std::vector<ExportableView> Workspace::exportableViews()
{
    const Relevance relevance(*m_selection.job());
    std::vector<ExportableView> offered;
    if (!m_timeline->isHidden())
        offered.push_back({m_timeline->windowTitle(), "timeline",
                           [this](QObject*, const DeliverFigure& deliver) { deliver(m_timeline->figure(), {}); }});
    // A panel with a state of its own gives what it shows. The other views are computed for the export.
    for (const ExportableView& own : {exportablePanel(m_kernels, "kernels"), exportablePanel(m_overlap, "overlap"),
                                      exportablePanel(m_flame, "flame")}) {
        if (appliesToJob(own.fileName, *m_selection.job()))
            offered.push_back(own);
    }
    for (const Analysis* view : views()) {
        if (view->topic != Topic::Headline && (!view->flame || view->topic == Topic::Allocations) &&
            relevance.applies(*view))
            offered.push_back(exportableView(*view, m_selection));
    }
    for (const auto& [name, panel] : m_differentialFlames)
        offered.push_back(exportablePanel(panel, name));
    offered.push_back({m_query->windowTitle(), "query", [this](QObject* context, const DeliverFigure& deliver) {
                           m_query->requestFigure(context, deliver);
                       }});
    return offered;
}

QString Workspace::activeViewName() const
{
    if (m_activeView == m_timeline || !m_activeView->isVisible())
        return "timeline";
    for (const auto& [name, panel] : m_differentialFlames) {
        if (m_activeView->isAncestorOf(panel) && panel->isVisible())
            return name;
    }
    if (m_activeView == m_memory && m_memory->pageName() != "memory_by_code")
        return m_memory->pageName();
    const auto* panel = qobject_cast<const AnalysisPanel*>(m_activeView);
    return panel != nullptr ? panel->pageName().section('+', 0, 0) : m_activeView->parentWidget()->objectName();
}

int Workspace::activeView()
{
    const std::vector<ExportableView> offered = exportableViews();
    const auto found = std::ranges::find(offered, activeViewName(), &ExportableView::fileName);
    return found != offered.end() ? int(found - offered.begin()) : 0;
}

int Workspace::activeViewWidth() const
{
    return std::max((activeViewName() == "timeline" ? m_timeline : m_activeView)->width() / 10 * 10 + 30, 900);
}

SavedView Workspace::captureView() const
{
    const auto current = m_selection.current();
    const std::optional<Comparison>& comparison = m_selection.job()->comparison;
    std::vector<std::string> pages;
    for (const AnalysisPanel* panel : m_analysisPanels)
        pages.push_back(panel->pageName().toStdString());
    if (m_memory->pageName() != "memory_diff")
        pages.push_back(m_memory->pageName().toStdString());
    return {.scope = m_selection.scope(),
            .timeline = m_timeline->model().state(),
            .current = current ? std::optional(addressOf(*m_selection.job(), *current)) : std::nullopt,
            .highlight = m_selection.query() ? m_selection.query()->recipe : QueryRecipe(),
            .kernels = m_kernels->options(),
            .flame = m_flame->options(),
            .flameZoom = m_flame->zoomPath(),
            .frontPanel = m_frontPanel.toStdString(),
            .rangeTracks = keysOfTracks(*m_selection.job(), m_selection.rangeTracks()),
            .kernelFilter = m_kernels->filter().toStdString(),
            .parameters = m_selection.inputs().parameters,
            .comparedSteps = comparison ? comparison->steps : std::nullopt,
            .frontPages = pages,
            .query = m_query->state()};
}

void Workspace::applyView(const SavedView& view)
{
    m_selection.setScope(view.scope);
    if (!view.rangeTracks.empty())
        m_selection.setRange(view.scope.range, tracksOfKeys(*m_selection.job(), view.rangeTracks));
    m_kernels->setFilter(toQt(view.kernelFilter));
    m_selection.setHighlight(queryFromRecipe(view.highlight, view.parameters));
    m_query->restore(view.query);
    m_selection.setCurrent(std::nullopt);
    if (const std::optional<SliceAddress> address = view.current)
        m_selection.whenDetailed({address->rank},
                                 [this, address] { m_selection.setCurrent(findSlice(*m_selection.job(), *address)); });
    m_timeline->model().restore(view.timeline);
    m_kernels->setOptions(view.kernels);
    m_flame->restore(view.flame, view.flameZoom);
    for (const QString& page : toQtList(view.frontPages)) {
        for (AnalysisPanel* panel : m_analysisPanels)
            panel->showPage(page);
        m_memory->showPage(page);
    }
    raisePanel(toQt(view.frontPanel));
}

} // namespace traceloom
