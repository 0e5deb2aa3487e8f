#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QClipboard>
#include <QDockWidget>
#include <QListView>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QProgressBar>
#include <QPushButton>
#include <QSpinBox>

namespace traceloom::test {

class MainWindowTest : public QObject {
    Q_OBJECT

    static constexpr Nanos ms = 1'000'000;

    static QImage pictureOf(Window& window)
    {
        hover(window.timeline(), {1, 1});
        return window.timeline().viewport()->grab().toImage();
    }

    Folder m_job;

private slots:
    void initTestCase();
    void init();
    void theWelcomePageOpensAFolderAndRemembersIt();
    void takesADroppedFolder();
    void saysWhyNothingOpened();
    void theBadgeLeadsToTheDiagnostics();
    void aLoadCanBeCancelledReplacedOrClosed();
    void theSelectionOutlastsTheArrivalOfRanks();
    void reloadPicksUpNewFilesAndKeepsTheView();
    void aSavedViewShowsTheSamePictureFromAnotherFolder();
    void exportsTheViewThatWasLastUsed();
    void theExportDialogOutlivesAFailure();
    void aFullDiskIsNamed();
    void copiesAViewAsAnImage();
    void docksAreRememberedAndCanBeReset();
    void readsTheSettingsOfVersionOne();
    void theSheetListsTheKeysAndNoneIsTakenTwice();
    void panelsWithoutDataSayWhatToRecord();
    void aDiagnosticLeadsToItsPlace();
    void offersTheChoiceOfRuns();
    void aKernelCanBeReclassifiedWithoutReloading();
    void countAsAndAComparisonBothTakeEffect();
};

TRACELOOM_TEST(MainWindowTest)

void MainWindowTest::initTestCase()
{
    writeSmallJob(m_job);
}

void MainWindowTest::init()
{
    QSettings(QSettings::IniFormat, QSettings::UserScope, "traceloom", "traceloom").clear();
}

void MainWindowTest::theWelcomePageOpensAFolderAndRemembersIt()
{
    Window window;
    window.answerFileDialog(m_job.path());
    window.clickButton("Open folder…");
    QCOMPARE(window.selection().job()->ranks.size(), 2U);
    window.closeJob();
    settle();
    QVERIFY(!window.timeline().isVisible());
    QTest::mouseClick(window.findChild<QPushButton*>("link"), Qt::LeftButton);
    settle();
    QCOMPARE(window.selection().job()->ranks.size(), 2U);
}

void MainWindowTest::takesADroppedFolder()
{
    Window window;
    QMimeData dragged;
    dragged.setUrls({QUrl::fromLocalFile(m_job.path())});
    QDragEnterEvent enter({200, 200}, Qt::CopyAction | Qt::MoveAction, &dragged, Qt::LeftButton, Qt::ShiftModifier);
    QDropEvent drop({200, 200}, Qt::CopyAction | Qt::MoveAction, &dragged, Qt::LeftButton, Qt::ShiftModifier);
    QCoreApplication::sendEvent(&window, &enter);
    QCoreApplication::sendEvent(&window, &drop);
    settle();
    QCOMPARE(drop.dropAction(), Qt::CopyAction);
    QCOMPARE(window.selection().job()->ranks.size(), 2U);
}

void MainWindowTest::saysWhyNothingOpened()
{
    const Folder folder;
    Window window(folder.write("<b>cut.json", R"({"traceEvents": [{"ph")"));
    const auto& problem = window.named<QLabel>("Problem");
    QVERIFY(problem.isVisible());
    QVERIFY(problem.text().contains("<b>cut.json: Could not be read: the file ends early"));
    QCOMPARE(problem.textFormat(), Qt::PlainText);
}

void MainWindowTest::theBadgeLeadsToTheDiagnostics()
{
    const Folder folder;
    writeSmallJob(folder);
    folder.write("empty.json", "");
    Window window(folder.path());
    window.clickButton("1 error, 1 note");
    QVERIFY(cellText(window.named<TableView>("Diagnostics table"), 0, 2).contains("empty.json"));
}

void MainWindowTest::aLoadCanBeCancelledReplacedOrClosed()
{
    const Folder large;
    for (int rank = 0; rank < 16; ++rank)
        large.write(QString("%1.json").arg(rank), randomTrace(1, rank, 1000).json());
    const auto startLoading = [&](Window& window) {
        QEventLoop loop;
        connect(&window.driver(), &ExplorerDriver::progressed, &loop, &QEventLoop::quit);
        window.open({large.path()});
        loop.exec();
    };
    Window window;
    startLoading(window);
    QVERIFY(window.named<QProgressBar>("Loading").isVisible());
    window.clickButton("Cancel");
    QVERIFY(!window.driver().isLoading());
    QVERIFY(!window.named<QProgressBar>("Loading").isVisible());

    startLoading(window);
    window.open({m_job.path()});
    settle();
    QCOMPARE(window.selection().job()->ranks.size(), 2U);

    auto doomed = std::make_unique<Window>();
    startLoading(*doomed);
    doomed.reset();
    waitForBackgroundWork();
    QVERIFY(!LatestJob::isAnyRunning());
}

void MainWindowTest::theSelectionOutlastsTheArrivalOfRanks()
{
    Window window(m_job.path());
    const JobPtr whole = window.selection().job();
    Job first = *whole;
    first.ranks.pop_back();
    window.selection().updateJob(std::make_shared<const Job>(first));
    settle();
    click(window.timeline(), window.pointOn("gemm"));
    window.clickRow(window.kernelTable(), 0);
    window.selection().updateJob(whole);
    settle();
    QCOMPARE(window.currentName(), "gemm");
    QCOMPARE(window.selection().highlight()->count, 4);
}

void MainWindowTest::reloadPicksUpNewFilesAndKeepsTheView()
{
    const Folder folder;
    writeSmallJob(folder);
    Window window(folder.path());
    click(window.timeline(), window.pointOn("gemm", 1));
    window.press(Qt::Key_F);
    const Viewport before = window.model().viewport();
    folder.write("late.json", Trace(2).kernel("gemm", 11 * ms, ms).json());
    window.press(Qt::Key_F5);
    QCOMPARE(window.selection().job()->ranks.size(), 3U);
    QCOMPARE(window.model().viewport(), before);
    QCOMPARE(window.currentName(), "gemm");
}

void MainWindowTest::aSavedViewShowsTheSamePictureFromAnotherFolder()
{
    const Folder place;
    for (const char* name : {"rank0.json", "rank1.json"}) {
        QDir().mkpath(place.path("here/traces"));
        QVERIFY(QFile::copy(m_job.path(name), place.path("here/traces/") + name));
    }
    Window window(place.path("here/traces"));
    window.clickButton("Expand all");
    drag(window.timeline(), window.pointAt(11 * ms, "Rank 0"), window.pointAt(19 * ms, "Rank 0"), Qt::ControlModifier);
    drag(window.timeline(), window.pointAt(12 * ms, "GPU 0 · stream 7"), window.pointAt(17 * ms, "GPU 0 · stream 20"));
    QTest::keyClicks(&window.named<QLineEdit>("Filter rows"), "gemm");
    window.clickRow(window.kernelTable(), 0);
    click(window.timeline(), window.pointOn("gemm"));
    window.press(Qt::Key_M);
    window.press(Qt::Key_P);
    const QImage before = pictureOf(window);
    window.answerFileDialog(place.path("here/view"));
    window.press(Qt::Key_S, Qt::ControlModifier);
    QVERIFY(QDir(place.path()).rename("here", "there"));

    Window colleague(place.path("there/view.traceloom"));
    QCOMPARE(pictureOf(colleague), before);

    QVERIFY(QDir(place.path()).rename("there/traces", "elsewhere"));
    Window lost(place.path("there/view.traceloom"));
    QVERIFY(lost.findChild<QMessageBox*>()->text().contains("there/traces"));
    lost.answerFileDialog(place.path("elsewhere"));
    lost.clickButton("Choose Their Folder…");
    QCOMPARE(pictureOf(lost), before);
}

void MainWindowTest::exportsTheViewThatWasLastUsed()
{
    const Folder out;
    Window window(m_job.path());
    window.clickRow(window.kernelTable(), 1);
    window.kernelTable().setFocus();
    window.press(Qt::Key_E, Qt::ControlModifier);
    QTRY_VERIFY(!window.named<QLabel>("Preview").pixmap().isNull());
    window.answerFileDialog(out.path("kernels"));
    window.clickButton("Save…");
    QFile svg(out.path("kernels.svg"));
    QVERIFY(svg.open(QIODevice::ReadOnly));
    const QByteArray content = svg.readAll();
    QVERIFY(content.contains(">Kernel breakdown</text>") && content.contains("highlighted: ncclKernel_AllReduce"));

    window.askToExport();
    window.named<QComboBox>("View").setCurrentText("Flame graph");
    window.named<QComboBox>("Theme").setCurrentText("Dark");
    window.named<QSpinBox>("Width").setValue(700);
    settle();
    window.findChild<ExportDialog*>()->save(out.path("flame.png"));
    settle();
    QCOMPARE(QImage(out.path("flame.png")).width(), 700);
    QCOMPARE(QImage(out.path("flame.png")).pixel(2, 2), Theme::dark().surface.rgb());
}

void MainWindowTest::theExportDialogOutlivesAFailure()
{
    Window window(m_job.path());
    const auto fail = [](QObject* context, const DeliverFigure& deliver) {
        computeFigure(
            context, [](const Execution&) -> Figure { throw std::bad_alloc(); }, deliver);
    };
    ExportDialog dialog({{"Huge", "huge", fail}, window.workspace().exportableViews().front()}, 0, 900, &window);
    dialog.open();
    settle();
    const QList<QPushButton*> buttons = dialog.findChildren<QPushButton*>();
    const QPushButton* save = *std::ranges::find(buttons, "&Save…", &QPushButton::text);
    QCOMPARE(window.named<QLabel>("Preview").text(), "There is not enough memory for this.");
    QVERIFY(!save->isEnabled());
    QTest::keyClick(&window.named<QComboBox>("View"), Qt::Key_Down);
    QTRY_VERIFY(!window.named<QLabel>("Preview").pixmap().isNull());
    QVERIFY(save->isEnabled());
}

void MainWindowTest::aFullDiskIsNamed()
{
    if (!QFileInfo::exists("/dev/full"))
        QSKIP("It needs /dev/full.");
    Window window(m_job.path());
    window.saveView("/dev/full");
    window.kernelTable().saveCsv("/dev/full");
    window.askToExport();
    settle();
    window.findChild<ExportDialog*>()->save("/dev/full");
    settle();
    const QList<QMessageBox*> boxes = window.findChildren<QMessageBox*>();
    QCOMPARE(boxes.size(), 3);
    for (const QMessageBox* box : boxes)
        QCOMPARE(box->text(), "/dev/full: Could not be written: No space left on device.");
}

void MainWindowTest::copiesAViewAsAnImage()
{
    Window window(m_job.path());
    window.press(Qt::Key_C, Qt::ControlModifier | Qt::ShiftModifier);
    QVERIFY(QApplication::clipboard()->image().width() >= window.timeline().width());
}

void MainWindowTest::docksAreRememberedAndCanBeReset()
{
    {
        Window window(m_job.path());
        window.press(Qt::Key_Q);
        QVERIFY(!window.kernelTable().isVisible());
        window.press(Qt::Key_Q);
        QVERIFY(window.kernelTable().isVisible());
        window.workspace().addDockWidget(Qt::LeftDockWidgetArea, window.findChild<QDockWidget*>("overlap"));
        window.clickButton("Close Details");
        window.close();
    }
    Window window(m_job.path());
    QCOMPARE(window.workspace().dockWidgetArea(window.findChild<QDockWidget*>("overlap")), Qt::LeftDockWidgetArea);
    QVERIFY(window.findChild<QDockWidget*>("details")->isHidden());
    window.workspace().resetLayout();
    QCOMPARE(window.workspace().dockWidgetArea(window.findChild<QDockWidget*>("overlap")), Qt::BottomDockWidgetArea);
    QVERIFY(window.findChild<QDockWidget*>("details")->isVisible());
}

void MainWindowTest::readsTheSettingsOfVersionOne()
{
    const QString file = QSettings(QSettings::IniFormat, QSettings::UserScope, "traceloom", "traceloom").fileName();
    QFile::remove(file);
    QVERIFY(QFile::copy(dataPath("settings-v1.ini"), file));
    Window window(m_job.path());
    QCOMPARE(colorAt(window.timeline(), {3, 3}), Theme::dark().surface.rgb());
    QCOMPARE(window.settings().recentJobs().mid(1),
             (QList<QStringList>{{"/data/run 7"}, {"/data/a.json", "/data/b.json"}}));
}

void MainWindowTest::theSheetListsTheKeysAndNoneIsTakenTwice()
{
    Window window(m_job.path());
    QSet<QKeySequence> taken;
    for (const QAction* action : window.findChildren<QAction*>()) {
        for (const QKeySequence& key : action->shortcuts()) {
            QVERIFY2(!taken.contains(key), qPrintable(key.toString()));
            taken << key;
        }
    }
    window.press(Qt::Key_Question);
    QStringList listed;
    for (const QLabel* label : window.findChild<QDialog*>()->findChildren<QLabel*>())
        listed << label->text();
    for (const char* key : {"W", "F", "0", "Esc", ",", "]", "M", "R", "Q", "Shift+Enter", "Ctrl+wheel, pinch"})
        QVERIFY2(listed.contains(key), key);
}

void MainWindowTest::panelsWithoutDataSayWhatToRecord()
{
    const Folder folder;
    Window window(folder.write("cpu.json", Trace().op("<img src=x>&amp;", 1, 1000).json()));
    QVERIFY(window.flame().isVisible());
    window.showPanel("kernels");
    QVERIFY(std::ranges::any_of(window.findChildren<QLabel*>(), [](const QLabel* label) {
        return label->isVisible() && label->text().contains("ProfilerActivity.CUDA");
    }));
    window.showPanel("flame");
    QCOMPARE(window.flame().graph()->frames.front().total, 1000);
    click(window.timeline(), window.pointOn("<img src=x>&amp;"));
    QVERIFY(window.details().contains("<img src=x>&amp;"));
}

void MainWindowTest::aDiagnosticLeadsToItsPlace()
{
    const Folder folder;
    Window window(folder.write("t.json", Trace().op("fine", 1000, 9 * ms).op("a\"b", 5 * ms, 700).json()));
    window.clickButton("1 warning");
    window.clickRow(window.named<TableView>("Diagnostics table"), 0);
    QCOMPARE(window.currentName(), "a\"b");
    QVERIFY(window.model().viewport().span < ms);
    QVERIFY(window.named<QLabel>("Explanation")
                .text()
                .contains("t.json: Read unescaped quotes as text in 1 place, at byte"));
}

void MainWindowTest::offersTheChoiceOfRuns()
{
    const Folder folder;
    folder.write("base/t.json", Trace().kernel("old", 1, 1).json());
    folder.write("tuned/t.json", Trace().kernel("new", 1, 1).json());
    Window window(folder.path());
    QTest::keyClick(&window.named<QListView>("Runs"), Qt::Key_Down);
    window.clickButton("Open This Run");
    QCOMPARE(window.selection().job()->title, "tuned");
    QCOMPARE(window.rank().size(), 1U);
}

void MainWindowTest::aKernelCanBeReclassifiedWithoutReloading()
{
    const Folder folder;
    writeSmallJob(folder);
    Window window(folder.path());
    QVERIFY(QDir(folder.path()).removeRecursively());
    window.chooseFromMenu(window.timeline(), window.pointOn("gemm"), "Count As > Communication");
    QVERIFY(window.details().contains("communication: it has this name (your rules)"));
    QCOMPARE(colorAt(window.timeline(), window.pointOn("gemm") + QPoint(0, -5)),
             currentTheme().rgb(Swatch::Communication));
    window.showPanel("overlap");
    QCOMPARE(window.chart("Overlap by rank").data().bars.front().note, std::string("0.0 %"));

    Window later(m_job.path());
    QCOMPARE(later.rank().typeOf(sliceNamed(later.rank(), "gemm")).workClass, WorkClass::Communication);
    later.chooseFromMenu(later.kernelTable(), {30, 8}, "Count As > Forget My Choice");
    QCOMPARE(later.rank().typeOf(sliceNamed(later.rank(), "gemm")).workClass, WorkClass::Computation);
}

void MainWindowTest::countAsAndAComparisonBothTakeEffect()
{
    Window window(m_job.path());
    const auto classIn = [&](int rank) {
        return window.rank(rank).typeOf(sliceNamed(window.rank(rank), "gemm")).workClass;
    };
    window.compareWith({m_job.path()}); // and no event is handled before the choice
    window.chooseFromMenu(window.timeline(), window.pointOn("gemm"), "Count As > Memcpy");
    QVERIFY(window.selection().job()->comparison);
    QCOMPARE(classIn(0), WorkClass::Memory);
    QCOMPARE(classIn(comparedRankBase), WorkClass::Memory);
    window.chooseFromMenu(window.timeline(), window.pointOn("gemm"), "Count As > Forget My Choice");
    QCOMPARE(classIn(comparedRankBase), WorkClass::Computation);
}

} // namespace traceloom::test

#include "main_window_test.moc"
