#include "app/window/main_window.h"

#include "app/storage/data_folder.h"
#include "app/window/menus.h"
#include "app/window/questions.h"
#include "app/window/status_area.h"
#include "app/window/view_history.h"
#include "app/window/welcome_page.h"
#include "app/window/workspace.h"
#include "core/explorer/job_changes.h"
#include "core/explorer/residency.h"
#include "core/storage/rules/rules_file.h"
#include "core/structure/rank_relations.h"
#include "widgets/controls/output_file.h"
#include "widgets/flame/flame_scene.h"
#include "widgets/support/qt_text.h"
#include "widgets/timeline/timeline_figure.h"
#include "widgets/timeline/timeline_panel.h"

#include <QApplication>
#include <QDir>
#include <QDragEnterEvent>
#include <QFileInfo>
#include <QMimeData>
#include <QScreen>
#include <QStackedWidget>

namespace traceloom {
namespace {

QStringList localPathsIn(const QMimeData& data)
{
    QStringList paths;
    for (const QUrl& url : data.urls()) {
        if (url.isLocalFile())
            paths << url.toLocalFile();
    }
    return paths;
}

} // namespace

MainWindow::MainWindow()
{
    applyTheme(m_settings.theme());
    m_pages = new QStackedWidget;
    m_welcome = new WelcomePage;
    m_workspace = new Workspace(m_selection, m_comparison.createControls());
    m_status = new StatusArea;
    m_history = new ViewHistory(m_workspace->timeline().model(), m_workspace);
    m_pages->addWidget(m_welcome);
    m_pages->addWidget(m_workspace);
    setCentralWidget(m_pages);
    setStatusBar(m_status);
    setAcceptDrops(true);
    createMenus(*this);
    connectParts();

    if (!restoreGeometry(m_settings.windowGeometry()))
        resize(QSize(1600, 1000).boundedTo(screen()->availableSize() - QSize(16, 48)));
    m_workspace->restoreLayout(m_settings.dockLayout());
    showWelcome({});
    if (!m_rules.problem().isEmpty())
        QTimer::singleShot(0, this, [this] { showProblem(this, m_rules.problem()); });
    m_workspace->grab({0, 0, 1, 1}); // styles and lays out the views now, and not in a job's first frame
}

MainWindow::~MainWindow()
{
    // The views refer to the selection, and so must go before it.
    delete m_pages;
}

void MainWindow::connectParts()
{
    connect(m_welcome, &WelcomePage::folderRequested, this, &MainWindow::askForFolder);
    connect(m_welcome, &WelcomePage::filesRequested, this, &MainWindow::askForFiles);
    connect(m_welcome, &WelcomePage::sampleRequested, this, &MainWindow::openSample);
    connect(m_welcome, &WelcomePage::recentJobChosen, this, &MainWindow::open);
    connect(m_status, &StatusArea::diagnosticsRequested, this, [this] { m_workspace->showPanel("diagnostics"); });
    for (JobOpener* opener : {&m_opener, &m_comparison.opener()}) {
        connect(m_status, &StatusArea::cancelRequested, opener, &JobOpener::cancel);
        connect(opener, &JobOpener::loadingChanged, m_status, &StatusArea::setLoading);
        connect(opener, &JobOpener::progressed, m_status, &StatusArea::setProgress);
    }
    connect(&m_opener, &JobOpener::loadingChanged, &m_detail, &DetailKeeper::setPaused);
    connect(&m_detail, &DetailKeeper::readingChanged, m_status, &StatusArea::setReading);
    connect(&m_detail, &DetailKeeper::failed, this, [this](const QString& problem) { showProblem(this, problem); });
    connect(&m_selection, &Selection::detailAbsent, this,
            [this](const QString& advice) { m_status->showMessage(advice, 15'000); });
    connect(&m_comparison, &RunComparison::finished, this, &MainWindow::finishComparing);
    connect(&m_selection, &Selection::parametersChanged, this, [this] {
        const Job& job = *m_selection.job();
        const ImportOptions wanted = loadOptions().import;
        if (!job.isEmpty() && (wanted.hasRankPerProcess != m_loadedWith.hasRankPerProcess ||
                               wanted.isLeafFirst != m_loadedWith.isLeafFirst))
            reload();
        else if (!areClocksAsAsked())
            applyRules();
    });
    connect(&m_opener, &JobOpener::finished, this, &MainWindow::finishLoading);
    connect(&m_opener, &JobOpener::ranksArrived, this, [this](const JobPtr& job) {
        if (!m_isReloading)
            m_selection.updateJob(job);
    });
    connect(&m_selection, &Selection::jobChanged, this, [this] {
        const Job& job = *m_selection.job();
        m_status->setJob(job);
        setWindowTitle(job.isEmpty() ? "Traceloom"
                                     : printableText(job.title).replace("[*]", "[*][*]") + " – Traceloom");
    });
    connect(&m_selection, &Selection::classRequested, this, &MainWindow::chooseClass);
    connect(&m_reclassifier, &LatestJob::failed, this, [this](const QString& problem) { showProblem(this, problem); });
    connect(&m_pathCheck, &LatestJob::failed, this, [this](const QString& problem) {
        const QString text = printableText(problem.toStdString());
        hasJob() ? showProblem(this, text) : showWelcome(text);
    });
}

void MainWindow::open(const QStringList& paths)
{
    QStringList absolute;
    for (const QString& path : paths)
        absolute << QDir::cleanPath(QDir::current().absoluteFilePath(path));
    // Even a look at a path can hang on a network file system.
    m_pathCheck.start(
        [absolute](const Execution&) {
            std::pair<std::optional<SavedView>, QStringList> found;
            if (absolute.size() == 1 && isSavedView(absolute.front())) {
                found = {readSavedView(absolute.front()), {}};
                std::ranges::copy_if(found.first->inputs, std::back_inserter(found.second),
                                     [](const QString& path) { return !isPresent(toPaths({path}).front()); });
            }
            return found;
        },
        [this, absolute](auto found) {
            if (found.first)
                openView(std::move(*found.first), found.second, absolute.front());
            else
                startLoading(absolute, absolute, std::nullopt);
        });
}

void MainWindow::openView(SavedView view, const QStringList& missingInputs, const QString& viewPath)
{
    if (missingInputs.isEmpty()) {
        const QStringList inputs = view.inputs;
        startLoading(inputs, {viewPath}, std::move(view));
        return;
    }
    askWhereTheTracesAre(this, viewPath, view.inputs, missingInputs.front(),
                         [this, view, viewPath](const QStringList& inputs) { startLoading(inputs, {viewPath}, view); });
}

void MainWindow::openSample()
{
    m_pathCheck.cancel();
    startLoading({dataFilePath("simulated-sample")}, {}, std::nullopt);
}

void MainWindow::startLoading(const QStringList& inputs, const QStringList& recentEntry, std::optional<SavedView> view)
{
    m_inputs = inputs;
    m_recentEntry = recentEntry;
    m_rules.setFromView(view ? view->rules : WorkRules());
    m_reclassifier.cancel();
    m_viewToApply = std::move(view);
    m_comparison.close();
    m_isReloading = false;
    m_selection.reset();
    m_selection.setParameters(m_viewToApply ? m_viewToApply->parameters : Parameters());
    m_workspace->raisePanel("summary");
    m_workspace->timeline().model().restore({});
    m_history->restart();
    m_pages->setCurrentWidget(m_workspace);
    m_workspace->timeline().setFocus();
    m_loadedWith = loadOptions().import;
    m_opener.open(inputs, loadOptions());
    emit hasJobChanged(true);
}

void MainWindow::reload()
{
    m_isReloading = m_isReloading || !m_opener.isLoading();
    m_reclassifier.cancel();
    m_loadedWith = loadOptions().import;
    LoadOptions options = loadOptions();
    // What is on screen stays until the new job is there, so the two share the budget.
    options.memoryHeld = bytesHeldBy(*m_selection.job());
    m_opener.open(m_inputs, std::move(options));
}

LoadOptions MainWindow::loadOptions() const
{
    LoadOptions options = loadOptionsFor(m_selection.inputs().parameters, m_rules.all());
    options.memory = m_memory != 0 ? m_memory : m_settings.memory();
    options.cacheBytes = m_settings.cacheBytes();
    options.cache = options.cacheBytes > 0 ? Settings::cacheFolder() : "";
    return options;
}

LoadOptions MainWindow::comparedLoadOptions() const
{
    LoadOptions options = loadOptions();
    options.memoryHeld = bytesHeldBy(*m_selection.job());
    return options;
}

bool MainWindow::areClocksAsAsked() const
{
    const Job& job = *m_selection.job();
    return !job.collectives || job.collectives->areClocksAligned == m_selection.inputs().parameters.flag(alignClocks);
}

void MainWindow::compareWith(const QStringList& paths)
{
    QStringList absolute;
    for (const QString& path : paths)
        absolute << QFileInfo(path).absoluteFilePath();
    m_comparison.open(absolute, comparedLoadOptions());
}

void MainWindow::finishComparing(const QString& problem)
{
    if (!problem.isEmpty())
        showProblem(this, problem);
    else
        m_workspace->showPanel("compare");
    applyPendingView();
}

void MainWindow::applyPendingView()
{
    if (const auto view = std::exchange(m_viewToApply, std::nullopt)) {
        m_workspace->applyView(*view);
        m_history->restart();
    }
}

void MainWindow::finishLoading(const JobPtr& job)
{
    const bool wasCancelled = std::ranges::count(job->diagnostics, "load-cancelled", &Diagnostic::code) > 0;
    const bool wasReloading = std::exchange(m_isReloading, false);
    if (wasReloading && (wasCancelled || job->isEmpty())) {
        if (!wasCancelled)
            showProblem(this, whyNothingLoaded(*job));
        applyRules();
        return; // what is on screen is better than that
    }
    if (job->isEmpty()) {
        showWelcome(whyNothingLoaded(*job));
        return;
    }
    if (wasReloading) {
        m_viewToApply = m_workspace->captureView();
        m_viewToApply->comparedInputs = m_comparison.inputs();
    }
    m_selection.updateJob(job);
    if (!job->runs.empty() && !m_viewToApply)
        askWhichRun(this, job->runs, [this](const QStringList& paths) { open(paths); });
    if (m_rules.all() != m_loadedWith.userRules || !areClocksAsAsked())
        applyRules();
    TimelineModel& timeline = m_workspace->timeline().model();
    m_workspace->offerPanelsFor(*job);
    if (const std::string notice = overBudgetNotice(*job); !notice.empty())
        m_status->showMessage(toQt(notice), 15'000);
    if (m_viewToApply && !m_viewToApply->comparedInputs.isEmpty()) {
        m_comparison.open(m_viewToApply->comparedInputs, comparedLoadOptions(), m_viewToApply->comparedSteps);
    } else if (m_viewToApply) {
        applyPendingView();
    } else if (timeline.arrangement() == Arrangement()) {
        timeline.rearrange([&](Arrangement& arrangement) { arrangement = defaultArrangement(*job, {}); });
    }
    if (!m_recentEntry.isEmpty())
        m_settings.addRecentJob(m_recentEntry);
}

void MainWindow::chooseClass(const std::string& name, std::optional<WorkClass> workClass)
{
    m_rules.choose(name, workClass);
    m_rules.save([this](const QString& problem) { showProblem(this, problem); });
    if (!m_opener.isLoading())
        applyRules();
}

void MainWindow::applyRules()
{
    const auto needsItsFile = [](const JobRank* rank) {
        return rank->data->info.isClassedOnImport || !rank->hasDetail();
    };
    if (m_rules.all() != m_loadedWith.userRules &&
        std::ranges::any_of(drawnRanksIn({}, *m_selection.job()), needsItsFile)) {
        reload();
        return;
    }
    m_reclassifier.start(
        [job = m_selection.job(), options = loadOptions()](const Execution& execution) {
            return freedInBackground(
                withClocksAligned(*reclassified(*job, options.import.userRules, execution), options.alignsClocks));
        },
        [this](const JobPtr& job) {
            const auto current = m_selection.current(); // slices and tracks keep their indexes
            const TrackChoice tracks = m_selection.rangeTracks();
            m_selection.updateJob(job);
            if (!tracks.empty())
                m_selection.setRange(m_selection.scope().range, tracks);
            m_selection.setCurrent(current);
        });
}

void MainWindow::closeJob()
{
    m_pathCheck.cancel();
    showWelcome({});
}

void MainWindow::showWelcome(const QString& problem)
{
    m_opener.abandon();
    m_reclassifier.cancel();
    m_inputs.clear();
    m_comparison.close();
    m_selection.reset();
    m_welcome->setProblem(problem);
    m_welcome->setRecentJobs(m_settings.recentJobs());
    m_pages->setCurrentWidget(m_welcome);
    emit hasJobChanged(false);
}

void MainWindow::saveView(const QString& path)
{
    SavedView view = m_viewToApply ? *m_viewToApply : m_workspace->captureView();
    view.inputs = m_inputs;
    view.comparedInputs = m_comparison.inputs();
    view.rules = m_rules.all();
    writeInBackground(this, path, [view, path] { return encodeSavedView(view, path); });
}

void MainWindow::copyActiveView()
{
    const qreal scale = devicePixelRatioF();
    const FigureFormat format{{qRound(m_workspace->activeViewWidth() * scale), 0}, scale, &currentTheme()};
    m_workspace->exportableViews()[std::size_t(m_workspace->activeView())].requestFigure(
        this, [this, format](const Figure& figure) {
            copyFigure(figure, format);
            m_status->showMessage(tr("Copied as an image: %1").arg(figure.title), 3000);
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
    m_opener.abandon();
    m_comparison.opener().abandon();
    m_settings.setWindowState(saveGeometry(), m_workspace->saveLayout());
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
