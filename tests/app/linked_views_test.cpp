#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QHeaderView>
#include <QListWidget>
#include <QToolTip>

namespace traceloom::test {

class LinkedViewsTest : public QObject {
    Q_OBJECT

    static constexpr Nanos ms = 1'000'000;
    static constexpr std::size_t exposed = 2;

    // Off the slice's label.
    static bool isLitOnTimeline(Window& window, std::string_view name, Swatch swatch)
    {
        return colorAt(window.timeline(), window.pointOn(name) + QPoint(0, -7)) == currentTheme().rgb(swatch);
    }

    static Nanos litInFlame(Window& window)
    {
        window.showPanel("flame");
        return window.flame().graph()->frames.front().lit.capped();
    }

    static std::vector<double> litInOverlap(Window& window)
    {
        window.showPanel("overlap");
        return window.chart("Overlap by rank").data().bars.front().lit;
    }

    static QStringList litKernels(Window& window)
    {
        window.showPanel("kernels");
        QStringList names;
        for (int row = 0; row < window.kernelTable().model()->rowCount(); ++row) {
            if (window.kernelTable().model()->index(row, 0).data(Qt::ForegroundRole) == currentTheme().text)
                names << cellText(window.kernelTable(), row, 0);
        }
        return names;
    }

    static FrameId frameNamed(Window& window, std::string_view name)
    {
        FrameId frame = 0;
        while (window.flame().graph()->nameOf(frame) != name)
            ++frame;
        return frame;
    }

    Folder m_job;

private slots:
    void initTestCase();
    void aDraggedRangeRecomputesTheOtherThree();
    void aKernelRowLightsUpAllFour();
    void nextAndPreviousWalkTheTimeline();
    void aTypeSegmentLightsItsSlices();
    void anOverlapBarScopesToItsRankOrStep();
    void aFlameFrameZoomsAndLightsWhatItLaunched();
    void theFlameGraphSearchesTurnsAndFocuses();
    void theCurrentSliceIsMarkedEverywhere();
    void pickersSetTheScope();
    void kernelsGroupSplitSortAndFilter();
    void chartsAndFlameWorkFromTheKeyboard();
    void enterAndEscapeInAFilterStayThere();
};

TRACELOOM_TEST(LinkedViewsTest)

void LinkedViewsTest::initTestCase()
{
    writeSmallJob(m_job);
}

void LinkedViewsTest::aDraggedRangeRecomputesTheOtherThree()
{
    Window window(m_job.path());
    QCOMPARE(cellText(window.kernelTable(), 0, 1), "4");
    // Both ends snap to the edges of rank 0's first gemm.
    drag(window.timeline(), window.pointAt(11 * ms, "Rank 0") + QPoint(-3, 0),
         window.pointAt(13 * ms, "Rank 0") + QPoint(3, 0));
    QCOMPARE(window.selection().scope().range, (TimeRange{11 * ms, 13 * ms + 1}));
    QCOMPARE(cellText(window.kernelTable(), 0, 1), "2");
    QCOMPARE(cellText(window.kernelTable(), 0, 2), "4.000 ms");
    auto& contents = window.named<TableView>("Contents of the range");
    QCOMPARE(contents.model()->rowCount(), 2);
    QCOMPARE(cellText(contents, 0, 2), "2.000 ms");
    window.showPanel("overlap");
    QCOMPARE(window.chart("Overlap by rank").data().bars.front().note, std::string("100.0 %"));
    window.showPanel("flame");
    QCOMPARE(window.flame().graph()->frames.front().total, 5 * ms + 2);

    window.clickButton("2.000 ms selected");
    QVERIFY(window.selection().scope().isEverything());
    QCOMPARE(window.flame().graph()->frames.front().total, 22 * ms + 6);
}

void LinkedViewsTest::aKernelRowLightsUpAllFour()
{
    Window window(m_job.path());
    QVERIFY(isLitOnTimeline(window, "ncclKernel_AllReduce", Swatch::Communication));
    window.clickRow(window.kernelTable(), 0);
    QVERIFY(isLitOnTimeline(window, "gemm", Swatch::Computation));
    QVERIFY(!isLitOnTimeline(window, "ncclKernel_AllReduce", Swatch::Communication));
    QCOMPARE(litKernels(window), QStringList{"gemm"});
    QVERIFY(window.kernelTable().selectionModel()->isRowSelected(0));
    QCOMPARE(litInFlame(window), 12 * ms + 6);
    QCOMPARE(litInOverlap(window), (std::vector<double>{2 * ms + 3, 2 * ms, 0, 0, 0}));

    window.press(Qt::Key_Escape);
    QVERIFY(isLitOnTimeline(window, "ncclKernel_AllReduce", Swatch::Communication));
    QCOMPARE(litKernels(window).size(), 3);
}

void LinkedViewsTest::nextAndPreviousWalkTheTimeline()
{
    Window window(m_job.path());
    window.clickBar("Top kernels", {2, 0});
    window.model().zoomTo({10 * ms, 12 * ms});
    std::vector<std::pair<int, Nanos>> visited;
    for (int i = 0; i < 5; ++i) {
        window.press(Qt::Key_Return);
        const SliceRef current = *window.selection().current();
        visited.emplace_back(current.rank, window.rank(current.rank).start[current.slice] / ms);
        QVERIFY(window.model().viewport().range().contains(visited.back().second * ms));
    }
    QCOMPARE(visited, (std::vector<std::pair<int, Nanos>>{{0, 18}, {1, 18}, {0, 28}, {1, 28}, {0, 18}}));
    window.press(Qt::Key_Return, Qt::ShiftModifier);
    QCOMPARE(window.named<QLabel>("Matches").text(), "4 of 4");
}

void LinkedViewsTest::aTypeSegmentLightsItsSlices()
{
    Window window(m_job.path());
    window.clickBar("Time by kernel type", {0, 1});
    QCOMPARE(litKernels(window), (QStringList{"gemm", "ncclKernel_AllReduce"}));
    QVERIFY(!isLitOnTimeline(window, "void relu<float>(float*)", Swatch::Computation));
    QCOMPARE(litInFlame(window), 18 * ms + 6);
}

void LinkedViewsTest::anOverlapBarScopesToItsRankOrStep()
{
    Window window(m_job.path());
    window.showPanel("overlap");
    window.clickBar("Overlap by rank", {1, exposed});
    QCOMPARE(window.selection().scope().ranks, NumberSet{1});
    QCOMPARE(window.rowTitles().filter("Rank"), QStringList{"Rank 1"});
    QCOMPARE(window.selection().highlight()->count, 2);
    window.clickBar("Overlap by step", {1});
    QCOMPARE(window.selection().scope().steps, NumberSet{2});
    QVERIFY(!window.model().viewport().range().contains(15 * ms));
    QCOMPARE(litKernels(window), QStringList{"ncclKernel_AllReduce"});
    QCOMPARE(cellText(window.kernelTable(), 0, 2), "4.000 ms");
    QCOMPARE(litInFlame(window), 3 * ms / 2);
}

void LinkedViewsTest::aFlameFrameZoomsAndLightsWhatItLaunched()
{
    Window window(m_job.path());
    window.showPanel("flame");
    const QRectF before = window.flame().rectOf(frameNamed(window, "aten::relu"));
    hover(window.flame(), before.center().toPoint());
    QVERIFY(QToolTip::text().contains("4.000 ms"));
    click(window.flame(), before.center().toPoint());
    QCOMPARE(window.flame().rectOf(frameNamed(window, "aten::relu")).width(), window.flame().rectOf(0).width());
    QVERIFY(isLitOnTimeline(window, "void relu<float>(float*)", Swatch::Computation));
    QVERIFY(!isLitOnTimeline(window, "gemm", Swatch::Computation));
    QCOMPARE(litKernels(window), QStringList{"relu"});
    QCOMPARE(litInOverlap(window).front(), 2.0 * ms);
    window.press(Qt::Key_Return);
    QCOMPARE(window.currentName(), "aten::relu");
    QVERIFY(window.rowTitles().contains("thread 100"));

    window.showPanel("flame");
    window.clickButton("Zoom back (Backspace)");
    QCOMPARE(window.flame().rectOf(frameNamed(window, "aten::relu")).width(), before.width());
    QVERIFY(!window.selection().highlight());
}

void LinkedViewsTest::theFlameGraphSearchesTurnsAndFocuses()
{
    Window window(m_job.path());
    window.showPanel("flame");
    QTest::keyClicks(&window.named<QLineEdit>("Search frames"), "RELU<");
    settle();
    QCOMPARE(litInFlame(window), 4 * ms);
    window.clickButton("Hide Python");
    QVERIFY(!window.flame().graph()->names.find("net.py(7): forward"));
    window.chooseFromMenu(window.flame(),
                          window.flame().rectOf(frameNamed(window, "cudaLaunchKernel")).center().toPoint(),
                          "Show Its Callers");
    QCOMPARE(window.flame().graph()->nameOf(1), "cudaLaunchKernel");
    QCOMPARE(window.flame().graph()->frames[1].children.size(), 3U);
    QTest::keyClick(&window.named<QComboBox>("Time to sum"), Qt::Key_Up);
    settle();
    QCOMPARE(window.flame().graph()->frames.front().total, 12 * ms / 5);
}

void LinkedViewsTest::theCurrentSliceIsMarkedEverywhere()
{
    Window window(m_job.path());
    click(window.timeline(), window.pointOn("ncclKernel_AllReduce", 1));
    QVERIFY(window.kernelTable().model()->index(1, 0).data(Qt::FontRole).isValid());
    QCOMPARE(window.chart("Top kernels").markedRow(), 1U);
    window.showPanel("overlap");
    QCOMPARE(window.chart("Overlap by rank").markedRow(), 1U);
    QCOMPARE(window.chart("Overlap by step").markedRow(), 0U);
    window.showPanel("flame");
    QCOMPARE(window.flame().markedFrame(), frameNamed(window, "ncclKernel_AllReduce"));
}

void LinkedViewsTest::pickersSetTheScope()
{
    Window window(m_job.path());
    // The pickers' menus run their own event loop.
    QTimer::singleShot(0, [&] { QTest::keyClicks(&window.named<QLineEdit>("Steps as text"), "2\r"); });
    window.press(Qt::Key_T, Qt::ControlModifier);
    QTimer::singleShot(0, [&] {
        auto& list = window.named<QListWidget>("Ranks as a list");
        QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualItemRect(list.item(1)).center());
        list.window()->close();
    });
    window.clickButton("Ranks: all 2");
    QCOMPARE(window.selection().scope(), (Scope{NumberSet{0}, NumberSet{2}}));
    QCOMPARE(cellText(window.kernelTable(), 0, 1), "1");
}

void LinkedViewsTest::kernelsGroupSplitSortAndFilter()
{
    Window window(m_job.path());
    TableView& table = window.kernelTable();
    QTest::keyClick(&window.named<QComboBox>("Group kernels"), Qt::Key_Down);
    window.clickButton("Per rank");
    QCOMPARE(table.model()->rowCount(), 6);
    QCOMPARE(cellText(table, 0, 0) + cellText(table, 0, 1), "aten::mm1");
    const QPoint total(table.horizontalHeader()->sectionViewportPosition(3) + 20, 8);
    for (int i = 0; i < 2; ++i)
        click(*table.horizontalHeader(), total);
    QCOMPARE(cellText(table, 0, 0), "aten::relu");
    QTest::keyClicks(&window.named<QLineEdit>("Filter rows"), "NCCL");
    settle();
    QCOMPARE(table.model()->rowCount(), 2);
    window.clickRow(table, 1);
    QCOMPARE(window.selection().highlight()->label, "nccl:all_reduce on rank 1");
    QCOMPARE(window.selection().highlight()->count, 2);
}

void LinkedViewsTest::chartsAndFlameWorkFromTheKeyboard()
{
    Window window(m_job.path());
    window.press(Qt::Key_2, Qt::ControlModifier);
    for (const Qt::Key key : {Qt::Key_Down, Qt::Key_Down, Qt::Key_Space})
        window.press(key);
    QCOMPARE(window.selection().scope().ranks, NumberSet{1});
    window.press(Qt::Key_3, Qt::ControlModifier);
    for (const Qt::Key key : {Qt::Key_Down, Qt::Key_Down, Qt::Key_Down, Qt::Key_Right, Qt::Key_Space})
        window.press(key);
    QCOMPARE(window.flame().graph()->nameOf(window.flame().zoom()), "nccl:all_reduce");
    window.press(Qt::Key_Backspace);
    QCOMPARE(window.flame().zoom(), 0U);
}

void LinkedViewsTest::enterAndEscapeInAFilterStayThere()
{
    Window window(m_job.path());
    window.selection().setSteps(NumberSet{1});
    window.press(Qt::Key_F, Qt::ControlModifier | Qt::ShiftModifier);
    window.type("stream");
    window.press(Qt::Key_Escape);
    QCOMPARE(window.model().arrangement().filter, "");
    QCOMPARE(window.selection().scope().steps, NumberSet{1});
    window.press(Qt::Key_Return);
    QVERIFY(window.timeline().hasFocus());
}

} // namespace traceloom::test

#include "linked_views_test.moc"
