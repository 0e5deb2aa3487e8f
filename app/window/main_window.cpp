#include "app/window/main_window.h"

#include "app/dialogs/questions.h"
#include "app/dialogs/remote_dialog.h"
#include "app/settings/data_folder.h"
#include "app/window/menus.h"
#include "app/window/status_area.h"
#include "app/window/welcome_page.h"
#include "app/workspace/comparison_controls.h"
#include "app/workspace/view_history.h"
#include "app/workspace/workspace.h"
#include "core/base/remote_path.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/explorer/remote/job_hosts.h"
#include "core/explorer/residency.h"
#include "core/storage/files/whole_file.h"
#include "widgets/controls/output_file.h"
#include "widgets/query/query_panel.h"
#include "widgets/selection/query_recipe.h"
#include "widgets/support/qt_text.h"
#include "widgets/timeline/painting/timeline_figure.h"
#include "widgets/timeline/timeline_panel.h"

#include "app/window/source_opener.h"
#include <QApplication>
#include <QDragEnterEvent>
#include <QMimeData>
#include <QPointer>
#include <QScreen>
#include <QStackedWidget>

namespace traceloom {
namespace {

constexpr QSize usualWindowSize(1600, 1000);

QStringList localPathsIn(const QMimeData& data)
{
    QStringList paths;
    for (const QUrl& url : data.urls()) {
        if (url.isLocalFile())
            paths << url.toLocalFile();
    }
    return paths;
}

Paths absolutePaths(const QStringList& texts)
{
    Paths paths = toPaths(texts);
    for (std::filesystem::path& path : paths)
        path = RemotePath::parse(path) ? path : absolutePath(path);
    return paths;
}

} // namespace

MainWindow::MainWindow()
{
    applyTheme(m_settings.theme());
    m_pages = new QStackedWidget;
    m_welcome = new WelcomePage;
    m_workspace = new Workspace(m_selection, createComparisonControls(m_selection, m_driver));
    m_status = new StatusArea;
    m_history = new ViewHistory(m_workspace->timeline().model(), m_workspace);
    m_sources = new SourceOpener(m_selection, *m_workspace);
    m_pages->addWidget(m_welcome);
    m_pages->addWidget(m_workspace);
    setCentralWidget(m_pages);
    setStatusBar(m_status);
    setAcceptDrops(true);
    setRemoteOptions({});
    createMenus(*this);
    connectParts();

    if (!restoreGeometry(m_settings.windowGeometry()))
        resize(usualWindowSize.boundedTo(screen()->availableSize() - QSize(16, 48)));
    m_workspace->restoreLayout(m_settings.dockLayout());
    showWelcome({});
    if (!m_rules.problem().empty())
        QTimer::singleShot(0, this, [this] { showProblem(this, printableText(m_rules.problem())); });
    m_workspace->grab({0, 0, 1, 1}); // styles and lays out the views now, and not in a job's first frame
}

void MainWindow::showOnScreen()
{
    const bool isFirstTime = m_settings.windowGeometry().isEmpty();
    isFirstTime&& height() < usualWindowSize.height() ? showMaximized() : show();
}

MainWindow::~MainWindow()
{
    m_hosts->closeAllBut({});
    // The views refer to the selection, and so must go before it.
    delete m_pages;
}

void MainWindow::setRemoteOptions(SshOptions options, QStringList allowedHosts)
{
    if (options.askpass.isEmpty())
        options.askpass = toQt(pathText(programPath()));
    // On ssh's thread, which may outlive the window.
    options.onNotice = [status = QPointer(m_status)](const std::string& text) {
        QMetaObject::invokeMethod(qApp, [status, text] {
            if (status)
                status->showMessage(text.empty() ? QString() : tr("ssh says: %1").arg(printableText(text)), 60'000);
        });
    };
    m_hosts = hostsOverSsh(options);
    m_allowedHosts = std::move(allowedHosts);
}

void MainWindow::connectParts()
{
    connect(m_welcome, &WelcomePage::remoteRequested, this, [this] { askForRemote(false); });
    connect(m_status, &StatusArea::reconnectionRequested, this, &MainWindow::reload);
    connect(m_welcome, &WelcomePage::folderRequested, this, &MainWindow::askForFolder);
    connect(m_welcome, &WelcomePage::filesRequested, this, &MainWindow::askForFiles);
    connect(m_welcome, &WelcomePage::sampleRequested, this, &MainWindow::openSample);
    connect(m_welcome, &WelcomePage::recentJobChosen, this, &MainWindow::open);
    connect(m_status, &StatusArea::diagnosticsRequested, this, [this] { m_workspace->showPanel("diagnostics"); });
    connect(m_status, &StatusArea::cancelRequested, this, [this] { m_driver.ask(&Explorer::cancelLoading); });
    connect(&m_driver, &ExplorerDriver::progressed, m_status, &StatusArea::setProgress);
    connect(&m_driver, &ExplorerDriver::applied, this, &MainWindow::showOutcome);
    connect(&m_driver, &ExplorerDriver::reloading, this, [this] {
        if (!m_viewToApply)
            m_viewToApply = m_workspace->captureView();
    });
    connect(&m_selection, &Selection::detailAbsent, this,
            [this](const QString& advice) { m_status->showMessage(advice, 15'000); });
    connect(&m_selection, &Selection::jobChanged, this, [this] {
        const Job& job = *m_selection.job();
        m_status->setJob(m_selection.job());
        setWindowTitle(job.isEmpty() ? "Traceloom"
                                     : printableText(job.title).replace("[*]", "[*][*]") + " – Traceloom");
    });
    connect(&m_selection, &Selection::classRequested, this, &MainWindow::chooseClass);
    connect(&m_workspace->timeline().model(), &TimelineModel::queryFailed, this,
            [this](const QString& problem) { m_status->showMessage(problem, 15'000); });
    m_workspace->query().setHistory(Settings::queryHistory());
    connect(&m_workspace->query(), &QueryPanel::historyChanged, this,
            [](const QStringList& queries) { runInBackground([queries] { Settings::setQueryHistory(queries); }); });
    connect(&m_pathCheck, &LatestJob::failed, this, [this](const QString& problem) {
        const QString text = printableText(problem.toStdString());
        hasJob() ? showProblem(this, text) : showWelcome(text);
    });
}

void MainWindow::open(const QStringList& paths)
{
    openPaths(absolutePaths(paths));
}

void MainWindow::openPaths(const Paths& paths)
{
    // Even a look at a path can hang on a network file system.
    m_pathCheck.start(
        [paths, options = loadOptions()](const Execution& execution) {
            std::pair<std::optional<FoundView>, Paths> found;
            found.first = savedViewAmong(paths, options, execution.stop);
            for (const std::filesystem::path& input : found.first ? found.first->view.inputs : Paths()) {
                if (!RemotePath::parse(input) && !isPresent(input))
                    found.second.push_back(input);
            }
            return found;
        },
        [this, paths](std::pair<std::optional<FoundView>, Paths> found) {
            if (!found.first) {
                startLoading(paths, paths, std::nullopt);
                return;
            }
            m_heldConnections.push_back(std::move(found.first->connection));
            std::vector<std::string>& hosts = found.first->otherHosts;
            std::erase_if(hosts, [this](const std::string& host) { return m_allowedHosts.contains(toQt(host)); });
            const auto goOn = [this, paths, found] { openView(paths, found.first->view, found.second); };
            hosts.empty() ? goOn() : askWhetherToConnect(this, hosts, goOn);
        });
}

void MainWindow::openView(const Paths& paths, const SavedView& view, const Paths& missing)
{
    const auto start = [this, paths, view](const Paths& inputs) { startLoading(inputs, paths, view); };
    if (missing.empty())
        start(view.inputs);
    else
        askWhereTheTracesAre(this, paths.front(), view.inputs, missing.front(), start);
}

void MainWindow::openSample()
{
    m_pathCheck.cancel();
    startLoading(toPaths({dataFilePath("simulated-sample")}), {}, std::nullopt);
}

void MainWindow::startLoading(const Paths& inputs, const Paths& recentEntry, std::optional<SavedView> view)
{
    JobRequest request = view ? JobRequest::of(*view) : JobRequest();
    m_rules.setFromView(request.rules);
    request.inputs = inputs;
    request.rules = m_rules.all();
    request.fallsBackOnFirstSteps = true;
    request.options = loadOptions();
    std::ranges::copy(connectionsOf(*m_selection.job()), std::back_inserter(m_heldConnections));
    m_driver.open(std::move(request));

    m_recentEntry.clear();
    for (const std::filesystem::path& path : recentEntry)
        m_recentEntry << toQt(pathText(path));
    m_viewToApply = std::move(view);
    m_pages->setCurrentWidget(m_workspace);
    m_workspace->offerAllPanels();
    m_workspace->raisePanel("summary");
    m_workspace->timeline().model().restore({});
    m_workspace->query().restore({});
    m_history->restart();
    m_workspace->timeline().setFocus();
    emit hasJobChanged(true);
}

LoadOptions MainWindow::loadOptions() const
{
    LoadOptions options = m_settings.loadOptions();
    options.memory = m_memory != 0 ? m_memory : options.memory;
    options.hosts = m_hosts;
    return options;
}

void MainWindow::reload()
{
    m_driver.ask(&Explorer::reload, loadOptions());
}

void MainWindow::compareWith(const QStringList& paths)
{
    m_driver.ask(&Explorer::compareWith, absolutePaths(paths));
}

void MainWindow::chooseClass(const std::string& name, std::optional<WorkClass> workClass)
{
    m_rules.choose(name, workClass);
    doInBackground(this, m_rules.saving());
    m_driver.ask(&Explorer::setRules, m_rules.all());
}

void MainWindow::showOutcome(const Outcome& outcome)
{
    if (outcome.change == Change::Load || outcome.change == Change::Comparison)
        letGoOfConnections();
    if (!outcome.problem.empty() && m_driver.explorer()->job()->isEmpty()) {
        showWelcome(toQt(outcome.problem));
        return;
    }
    if (!outcome.problem.empty())
        showProblem(this, toQt(outcome.problem));
    if (outcome.job && outcome.change == Change::Load)
        showLoadedJob(*outcome.job);
    if (outcome.job && outcome.change == Change::Comparison && outcome.job->comparison) {
        m_workspace->showPanel("compare");
        // A lone rank opens expanded, and would push its counterpart out of sight.
        if (outcome.job->ranks.size() == 1)
            m_workspace->timeline().model().setAllExpanded(false);
    }
    if (const std::string notice = outcome.job ? damagedSlicesNotice(*outcome.job) : ""; !notice.empty())
        m_status->showMessage(printableText(notice), 15'000);
    if (m_viewToApply && !m_driver.isLoading()) {
        m_workspace->applyView(*std::exchange(m_viewToApply, std::nullopt));
        m_history->restart();
    }
}

void MainWindow::showLoadedJob(const Job& job)
{
    if (!m_viewToApply)
        askForRun();
    m_workspace->offerPanelsFor(job);
    if (const std::string notice = overBudgetNotice(job); !notice.empty())
        m_status->showMessage(toQt(notice), 15'000);
    if (TimelineModel& timeline = m_workspace->timeline().model();
        !m_viewToApply && timeline.arrangement() == Arrangement())
        timeline.rearrange([&](Arrangement& arrangement) { arrangement = defaultArrangement(job, {}); });
    if (const Scope own = ownScopeOf(job); !m_viewToApply && !own.isEverything())
        m_selection.setScope(own);
    if (const std::string notice = lostScopeNotice(job); !notice.empty())
        m_status->showMessage(toQt(notice), 15'000);
    if (!m_recentEntry.isEmpty())
        m_settings.addRecentJob(m_recentEntry);
}

void MainWindow::letGoOfConnections()
{
    const auto* browser = findChild<RemoteDialog*>();
    if (m_driver.isLoading() || m_pathCheck.isRunning() || (browser != nullptr && browser->isVisible()))
        return;
    m_hosts->closeAllBut(connectionsOf(*m_selection.job()));
    for (std::shared_ptr<const Connection>& connection : std::exchange(m_heldConnections, {}))
        freedInBackground(std::move(connection)).reset(); // the last one waits for its ssh
}

void MainWindow::closeJob()
{
    m_pathCheck.cancel();
    showWelcome({});
}

void MainWindow::showWelcome(const QString& problem)
{
    m_driver.close();
    letGoOfConnections();
    m_welcome->setProblem(problem);
    m_welcome->setRecentJobs(m_settings.recentJobs());
    m_pages->setCurrentWidget(m_welcome);
    m_welcome->setFocus();
    emit hasJobChanged(false);
}

void MainWindow::saveView(const QString& path)
{
    if (!hasJob()) // its load failed while the dialog was open
        return;
    const JobRequest request = m_driver.explorer()->request();
    SavedView view = m_viewToApply ? *m_viewToApply : m_workspace->captureView();
    view.inputs = request.inputs;
    view.comparedInputs = request.comparedInputs;
    view.rules = request.rules;
    doInBackground(this, [view, file = toPaths({path}).front()] { writeWholeFile(file, encodeSavedView(view, file)); });
}

void MainWindow::copyActiveView()
{
    const qreal scale = devicePixelRatioF();
    const FigureFormat format{{qRound(m_workspace->activeViewWidth() * scale), 0}, scale, &currentTheme()};
    m_workspace->exportableViews()[std::size_t(m_workspace->activeView())].requestFigure(
        this, [this, format](const std::optional<Figure>& figure, const QString& problem) {
            if (!figure) {
                showProblem(this, problem);
                return;
            }
            copyFigure(*figure, format);
            m_status->showMessage(tr("Copied as an image: %1").arg(figure->title), 3000);
        });
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (localPathsIn(*event->mimeData()).isEmpty())
        return;
    event->setDropAction(Qt::CopyAction); // after a move, the source would delete the files
    event->accept();
}

void MainWindow::dropEvent(QDropEvent* event)
{
    event->setDropAction(Qt::CopyAction);
    event->accept();
    open(localPathsIn(*event->mimeData()));
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    m_workspace->offerAllPanels();
    m_settings.setWindowState(saveGeometry(), m_workspace->saveLayout());
    m_driver.close();
    m_hosts->closeAllBut({});
    QMainWindow::closeEvent(event);
}

void MainWindow::mousePressEvent(QMouseEvent* event)
{
    if (event->button() == Qt::BackButton)
        m_history->goBack();
    else if (event->button() == Qt::ForwardButton)
        m_history->goForward();
}

} // namespace traceloom
