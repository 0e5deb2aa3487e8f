#include "app/workspace/view_history.h"
#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"
#include "widgets/timeline/overview_strip.h"

#include <QInputDialog>
#include <QPointingDevice>
#include <QScrollBar>
#include <QToolTip>

namespace traceloom::test {

class TimelineInputTest : public QObject {
    Q_OBJECT

    static constexpr Nanos ms = 1'000'000;

    static bool isAboutAt(Window& window, Nanos time, int x)
    {
        return std::abs(window.timeline().currentGeometry().xOf(time) - x) <= 1.5;
    }

    Folder m_job;

private slots:
    void initTestCase();
    void keysZoomAboutThePointerWithoutAClickFirst();
    void lettersInATextFieldStayThere();
    void theWheelZoomsDownToNanosecondsPansAndScrolls();
    void aPinchZooms();
    void dragsZoomAndPan();
    void theOverviewZoomsPansAndMarksMatches();
    void hoverAndClickExplainASlice();
    void aClickOnAGapSaysWhatWasAwaited();
    void keysFollowTracksAndFlows();
    void goingToASliceShowsItAndThenFitsIt();
    void marksCarryNotes();
    void rowsExpandPinAndFilter();
    void aRanksHeaderStaysWhileItsTracksScroll();
    void coloursGoByClassOrByName();
    void searchesNamesAndArgsByTextOrExpression();
    void backAndForwardRetraceScopeAndViewport();
    void showsInstantsCountersAndPackedReplays();
};

TRACELOOM_TEST(TimelineInputTest)

void TimelineInputTest::initTestCase()
{
    writeSmallJob(m_job);
}

void TimelineInputTest::keysZoomAboutThePointerWithoutAClickFirst()
{
    Window window(m_job.path());
    const double whole = window.model().viewport().span;
    const QPoint pointer = window.pointAt(14 * ms, "Rank 0");
    const Nanos under = window.timeline().currentGeometry().timeAt(pointer.x());
    hover(window.timeline(), pointer);
    window.kernelTable().setFocus();
    QTest::keyPress(&window.kernelTable(), Qt::Key_W);
    QTRY_VERIFY_WITH_TIMEOUT(window.model().viewport().span < whole / 8, 60'000);
    QTest::keyRelease(&window.kernelTable(), Qt::Key_W);
    settle();
    QVERIFY(isAboutAt(window, under, pointer.x()));

    const Viewport zoomed = window.model().viewport();
    window.press(Qt::Key_D);
    const Nanos panned = window.model().viewport().start;
    QVERIFY(panned > zoomed.start);
    window.press(Qt::Key_A);
    QVERIFY(window.model().viewport().start < panned);
    window.press(Qt::Key_S);
    QVERIFY(window.model().viewport().span > zoomed.span);
    window.press(Qt::Key_0);
    QCOMPARE(window.model().viewport().span, whole);
}

void TimelineInputTest::lettersInATextFieldStayThere()
{
    Window window(m_job.path());
    window.press(Qt::Key_Slash);
    window.type("wm0q");
    QCOMPARE(window.named<QLineEdit>("Search").text(), "wm0q");
    QCOMPARE(window.model().state(), TimelineState());
}

void TimelineInputTest::theWheelZoomsDownToNanosecondsPansAndScrolls()
{
    Window window(m_job.path());
    const QPoint pointer = window.pointAt(14 * ms, "Rank 0");
    const Nanos under = window.timeline().currentGeometry().timeAt(pointer.x());
    for (int i = 0; i < 70; ++i)
        turnWheel(window.timeline(), pointer, 1, Qt::ControlModifier);
    QCOMPARE(window.model().viewport().span, Viewport::narrowestSpan);
    QCOMPARE(window.timeline().currentGeometry().timeAt(pointer.x()), under);
    turnWheel(window.timeline(), pointer, -5, Qt::ShiftModifier);
    QVERIFY(window.timeline().currentGeometry().timeAt(pointer.x()) > under);
    window.clickButton("Expand all");
    turnWheel(window.timeline(), pointer, -1);
    QVERIFY(window.model().state().scroll > 0);
}

void TimelineInputTest::aPinchZooms()
{
    Window window(m_job.path());
    const double whole = window.model().viewport().span;
    const QPointF at = window.pointAt(14 * ms, "Rank 0");
    QNativeGestureEvent pinch(Qt::ZoomNativeGesture, QPointingDevice::primaryPointingDevice(), 2, at, at, at, 1.0, {});
    QCoreApplication::sendEvent(window.timeline().viewport(), &pinch);
    QCOMPARE(window.model().viewport().span, whole / 2);
}

void TimelineInputTest::dragsZoomAndPan()
{
    Window window(m_job.path());
    drag(window.timeline(), window.pointAt(11 * ms, "Rank 0"), window.pointAt(18 * ms, "Rank 0"), Qt::ControlModifier);
    QCOMPARE(window.model().viewport(), Viewport::showing({11 * ms, 18 * ms}));
    const QPoint from = window.pointAt(15 * ms, "Rank 0");
    drag(window.timeline(), from, from - QPoint(200, 0), Qt::ShiftModifier);
    QVERIFY(isAboutAt(window, 15 * ms, from.x() - 200));
    QVERIFY(window.selection().scope().isEverything());
}

void TimelineInputTest::theOverviewZoomsPansAndMarksMatches()
{
    Window window(m_job.path());
    auto& strip = window.named<OverviewStrip>("Overview");
    const auto at = [&](Nanos time) { return QPoint(qRound(strip.xOf(time)), 18); };
    const auto shownMilliseconds = [&] {
        const TimeRange shown = window.model().viewport().range();
        return TimeRange{(shown.start + ms / 2) / ms, (shown.end + ms / 2) / ms};
    };
    drag(strip, at(12 * ms), at(16 * ms));
    QCOMPARE(shownMilliseconds(), (TimeRange{12, 16}));
    drag(strip, at(14 * ms), at(20 * ms));
    QCOMPARE(shownMilliseconds(), (TimeRange{18, 22}));
    drag(strip, at(22 * ms), at(24 * ms));
    QCOMPARE(shownMilliseconds(), (TimeRange{18, 24}));
    click(strip, at(14 * ms));
    QCOMPARE(shownMilliseconds(), (TimeRange{11, 17}));

    window.clickRow(window.kernelTable(), 2);
    window.press(Qt::Key_0);
    QCOMPARE(colorAt(strip, {at(37 * ms / 2).x(), 2}), currentTheme().text.rgb());
    QCOMPARE(colorAt(strip, {at(15 * ms).x(), 2}), currentTheme().surface.rgb());
}

void TimelineInputTest::hoverAndClickExplainASlice()
{
    Window window(m_job.path());
    hover(window.timeline(), window.pointOn("void relu<float>(float*)"));
    QVERIFY(QToolTip::text().contains("void relu&lt;float&gt;(float*)"));
    click(window.timeline(), window.pointOn("gemm"));
    for (const char* fact :
         {"2.000001 ms", "correlation", "[[64, 128]]", "net.py(7): forward", "Among 4 calls", "3 are slower"})
        QVERIFY2(window.details().contains(fact), fact);
    window.clickLink("slowest");
    QCOMPARE(window.rank(1).duration[window.selection().current()->slice], 4 * ms + 2);
    window.clickLink("aten::mm");
    QCOMPARE(window.currentName(), "aten::mm");
    QVERIFY(window.model().arrangement().expandedRanks.contains(1));

    window.selection().setCurrent(SliceRef{0, sliceNamed(window.rank(), "ProfilerStep#1")});
    settle();
    window.clickLink("Select");
    QCOMPARE(window.selection().scope().range, (TimeRange{11 * ms, 19 * ms}));
    window.press(Qt::Key_B);
    QCOMPARE(window.model().arrangement().coloring, Coloring::Name);
}

void TimelineInputTest::aClickOnAGapSaysWhatWasAwaited()
{
    Window window(m_job.path());
    click(window.timeline(), window.pointAt(16 * ms, "Rank 0"));
    QCOMPARE(window.selection().gap(), (TimeRange{27 * ms / 2 + 1, 18 * ms}));
    QVERIFY(window.details().contains("waiting for the CPU"));
    QVERIFY(window.details().contains("load_batch"));
    window.press(Qt::Key_Escape);
    window.press(Qt::Key_I);
    QCOMPARE(window.selection().gap(), (TimeRange{27 * ms / 2 + 1, 18 * ms}));
}

void TimelineInputTest::keysFollowTracksAndFlows()
{
    Window window(m_job.path());
    click(window.timeline(), window.pointOn("gemm"));
    window.press(Qt::Key_Period);
    QCOMPARE(window.currentName(), "void relu<float>(float*)");
    window.press(Qt::Key_BracketLeft);
    QCOMPARE(window.rank().start[window.selection().current()->slice], 17 * ms);
    window.press(Qt::Key_Up);
    QCOMPARE(window.currentName(), "aten::relu");
    window.press(Qt::Key_BracketRight);
    QCOMPARE(window.currentName(), "void relu<float>(float*)");
    window.press(Qt::Key_Comma);
    QCOMPARE(window.currentName(), "gemm");
}

void TimelineInputTest::goingToASliceShowsItAndThenFitsIt()
{
    Window window(m_job.path());
    const QPoint gemm = window.pointOn("gemm");
    QTest::mouseDClick(window.timeline().viewport(), Qt::LeftButton, {}, gemm);
    const Viewport fitted = window.model().viewport();
    QVERIFY(fitted.span > 2 * ms && fitted.span < 3 * ms && fitted.range().contains(11 * ms));
    click(window.timeline(), window.pointOn("gemm"));
    window.model().zoomTo({24 * ms, 29 * ms});
    window.press(Qt::Key_F);
    QVERIFY(window.model().viewport().span > 5 * ms && window.model().viewport().range().contains(11 * ms));
    window.press(Qt::Key_F);
    QCOMPARE(window.model().viewport(), fitted);
    window.press(Qt::Key_R);
    QCOMPARE(window.selection().scope().range, (TimeRange{11 * ms, 13 * ms + 1}));
}

void TimelineInputTest::marksCarryNotes()
{
    Window window(m_job.path());
    click(window.timeline(), window.pointOn("gemm"));
    window.press(Qt::Key_M);
    window.press(Qt::Key_Escape);
    const QPoint flag =
        flagsOf(window.model().state().marks, window.timeline().currentGeometry()).at(0).center().toPoint();
    QTest::mouseDClick(window.timeline().viewport(), Qt::LeftButton, {}, flag);
    QTest::keyClicks(window.findChild<QInputDialog*>()->findChild<QLineEdit*>(), "too slow\r");
    settle();
    QCOMPARE(window.model().state().marks, (std::vector<Mark>{{{11 * ms, 13 * ms + 1}, "too slow"}}));
    click(window.timeline(), flag);
    QCOMPARE(window.selection().scope().range, (TimeRange{11 * ms, 13 * ms + 1}));
    window.chooseFromMenu(window.timeline(), flag, "Remove Mark");
    QVERIFY(window.model().state().marks.empty());
}

void TimelineInputTest::rowsExpandPinAndFilter()
{
    Window window(m_job.path());
    click(window.timeline(), {40, window.pointAt(0, "Rank 0").y()});
    QCOMPARE(window.rowTitles(),
             (QStringList{"Rank 0", "GPU 0 · stream 7", "GPU 0 · stream 20", "2 counters", "thread 100", "Rank 1"}));
    const int height = window.model().rows()->scrollingHeight;
    click(window.timeline(), {40, window.pointAt(0, "thread 100").y()});
    QVERIFY(window.model().rows()->scrollingHeight < height);
    click(window.timeline(),
          {window.timeline().currentGeometry().plot().left() - 20, window.pointAt(0, "GPU 0 · stream 20").y()});
    QCOMPARE(window.rowTitles().front(), "Rank 0 · GPU 0 · stream 20");
    window.clickButton("GPU only");
    QVERIFY(!window.rowTitles().contains("thread 100"));
    window.clickButton("Collapse all");
    QTest::keyClicks(&window.named<QLineEdit>("Filter ranks and tracks"), "stream 7");
    QCOMPARE(window.rowTitles().mid(1), (QStringList{"Rank 0", "GPU 0 · stream 7", "Rank 1", "GPU 0 · stream 7"}));
}

void TimelineInputTest::aRanksHeaderStaysWhileItsTracksScroll()
{
    Window window(samplePath());
    window.clickButton("Expand all");
    turnWheel(window.timeline(), {500, 100}, -1);
    const TimelineGeometry geometry = window.timeline().currentGeometry();
    QCOMPARE(geometry.placedRows()[0].row->title, "Rank 0");
    QCOMPARE(geometry.placedRows()[0].top, geometry.plot().top());
    QCOMPARE(geometry.placedRows()[1].visibleTop, geometry.placedRows()[0].visibleBottom);
    QVERIFY(geometry.placedRows()[1].row->index > 0);
}

void TimelineInputTest::coloursGoByClassOrByName()
{
    Window window(m_job.path());
    window.press(Qt::Key_B);
    QCOMPARE(colorAt(window.timeline(), window.pointOn("gemm") + QPoint(0, -7)), currentTheme().colorForName("gemm"));
}

void TimelineInputTest::searchesNamesAndArgsByTextOrExpression()
{
    Window window(m_job.path());
    const auto search = [&](const QString& text) {
        window.press(Qt::Key_F, Qt::ControlModifier);
        window.type(text + '\r');
        return window.named<QLabel>("Matches").text();
    };
    QCOMPARE(search("64, 128"), "1 of 4");
    QCOMPARE(window.currentName(), "aten::mm");
    QCOMPARE(search("^aten::(mm|relu)$"), "No matches");
    window.clickButton("Regular expression");
    QCOMPARE(window.selection().highlight()->count, 8);
    QCOMPARE(search("(open"), "missing closing parenthesis");
}

void TimelineInputTest::backAndForwardRetraceScopeAndViewport()
{
    Window window(m_job.path());
    turnWheel(window.timeline(), window.pointAt(14 * ms, "Rank 0"), 1, Qt::ControlModifier);
    const Viewport zoomed = window.model().viewport();
    click(window.timeline(), {window.pointAt(21 * ms, "Rank 0").x(), TimelineGeometry::rulerHeight + 6});
    QCOMPARE(window.selection().scope().steps, NumberSet{2});
    window.press(Qt::Key_Left, Qt::AltModifier);
    QVERIFY(window.selection().scope().isEverything());
    QCOMPARE(window.model().viewport(), zoomed);
    window.press(Qt::Key_Left, Qt::AltModifier);
    QVERIFY(!window.model().state().viewport);
    for (int i = 0; i < 2; ++i)
        window.press(Qt::Key_Right, Qt::AltModifier);
    QCOMPARE(window.selection().scope().steps, NumberSet{2});
    QVERIFY(!window.history().canGoForward());
}

void TimelineInputTest::showsInstantsCountersAndPackedReplays()
{
    Trace trace;
    trace.op("outer", 0, 1000).launch(1, 10, 10);
    for (int stream = 0; stream < 12; ++stream)
        trace.kernel("replayed", 100 + stream * 50, 40, 1, stream);
    trace.event(
        R"({"ph": "i", "name": "[memory]", "pid": 100, "tid": 100, "ts": 0.5, "args": {"Device Id": 0, "Total Allocated": 2000000}})");
    const Folder folder;
    Window window(folder.write("trace.json", trace.json()));
    click(window.timeline(), window.pointAt(700, "5 counters"));
    window.press(Qt::Key_Q);
    QCOMPARE(
        window.rowTitles().filter(QRegularExpression("^(?!Queue)")),
        (QStringList{"Rank 0", "GPU 0 · 12 graph streams", "5 counters", "GPU 0 · allocated memory", "thread 100"}));
    hover(window.timeline(), window.pointAt(700, "GPU 0 · allocated memory"));
    QVERIFY(QToolTip::text().contains("2.00 MB"));
    click(window.timeline(), window.pointOn("[memory]"));
    window.press(Qt::Key_Q);
    QVERIFY(window.details().contains("2000000"));
    window.clickButton("Unpack graph streams");
    QCOMPARE(window.rowTitles().filter("GPU 0 · stream").size(), 12);
}

} // namespace traceloom::test

#include "timeline_input_test.moc"
