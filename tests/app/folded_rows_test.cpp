#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"
#include "widgets/timeline/timeline_flows.h"

#include <QScrollBar>

namespace traceloom::test {

class FoldedRowsTest : public QObject {
    Q_OBJECT

    // A progress bar's thread comes first, and the main thread runs below ten frames that never end.
    QString writeServer() const
    {
        constexpr Nanos ms = 1'000'000;
        Trace trace;
        for (int depth = 0; depth < 10; ++depth) {
            trace.slice("python_function", "tqdm/_monitor.py(60): run" + std::to_string(depth), Trace::hostProcess, 1,
                        depth, 40 * ms - 2 * depth);
            trace.host("python_function", "server.py(5): loop" + std::to_string(depth), depth, 40 * ms - 2 * depth);
        }
        for (int step = 0; step < 4; ++step) {
            const Nanos at = ms + step * 9 * ms;
            trace.op("aten::mm", at, ms).launch(step + 1, at + 100, 500).kernel("gemm", at + 5 * ms, 2 * ms, step + 1);
            trace.launch(step + 11, at + 2 * ms, 500).copy(at + 3 * ms, ms, step + 11, 8);
        }
        trace.event(R"({"ph":"C","name":"a","pid":100,"ts":1,"args":{"x":1,"y":2}})");
        return m_folder.write("server.json", trace.json());
    }

    static const TimelineRow& rowTitled(Window& window, const QString& title)
    {
        return window.model().rows()->scrolling.at(std::size_t(window.rowTitles().indexOf(title)));
    }

    Folder m_folder;

private slots:
    void aRankOpensOnItsStreamsAndItsMainThread();
    void aSearchAndAFilterReachWhatIsFolded();
    void framesThatNeverEndAreThinAndCanStillBeClicked();
    void anArrowEndsOnItsSliceOrOnATagThatNamesIt();
};

TRACELOOM_TEST(FoldedRowsTest)

void FoldedRowsTest::aRankOpensOnItsStreamsAndItsMainThread()
{
    Window window(writeServer());
    const QStringList titles = window.rowTitles();
    QCOMPARE(titles.size(), 6);
    QVERIFY2(titles[3].endsWith(" counters"), qPrintable(titles.join('|')));
    QCOMPARE(titles.mid(4), (QStringList{"thread 100", "1 other thread"}));
    click(window.timeline(), window.pointOn("aten::mm"));
    QCOMPARE(window.currentName(), "aten::mm");

    window.press(Qt::Key_Q);
    click(window.timeline(), window.pointAt(20'000'000, "1 other thread"));
    QCOMPARE(window.rowTitles().back(), "thread 1");
    click(window.timeline(), window.pointAt(20'000'000, titles[3]));
    QCOMPARE(window.rowTitles().size(), 7 + titles[3].section(' ', 0, 0).toInt());
}

void FoldedRowsTest::aSearchAndAFilterReachWhatIsFolded()
{
    Window window(writeServer());
    window.model().rearrange([](Arrangement& arrangement) { arrangement.filter = "thread 1"; });
    QCOMPARE(window.rowTitles(), (QStringList{"Rank 0", "thread 1", "thread 100"}));
    window.model().rearrange([](Arrangement& arrangement) { arrangement.filter.clear(); });
    window.press(Qt::Key_Slash);
    window.type("run9");
    window.press(Qt::Key_Return);
    QCOMPARE(window.currentName(), "tqdm/_monitor.py(60): run9");
    QVERIFY(window.timeline().rect().contains(window.pointOn("tqdm/_monitor.py(60): run9")));
}

void FoldedRowsTest::framesThatNeverEndAreThinAndCanStillBeClicked()
{
    Window window(writeServer());
    const TimelineRow& row = rowTitled(window, "thread 100");
    QCOMPARE(row.thinLaneCount, 9U);
    for (std::size_t lane = 0; lane < row.lanes().size(); ++lane) {
        QCOMPARE(row.laneAt(row.laneTop(lane)), lane);
        QCOMPARE(row.laneAt(row.laneTop(lane + 1) - 1), lane);
    }
    const PlacedRow placed = window.timeline().currentGeometry().placedRows().at(4);
    click(window.timeline(), {600, placed.top + row.laneTop(4)});
    QCOMPARE(window.currentName(), "server.py(5): loop4");
}

void FoldedRowsTest::anArrowEndsOnItsSliceOrOnATagThatNamesIt()
{
    Window window(writeServer());
    const SliceRef kernel{0, sliceNamed(window.rank(), "gemm")};
    const auto onlyEnd = [&] {
        const std::vector<ArrowEnd> ends = arrowEndsOf(window.timeline().currentGeometry(), kernel);
        return ends.size() == 1 && window.timeline().currentGeometry().plot().contains(ends.front().box.toRect())
                   ? ends.front()
                   : ArrowEnd{.tag = "none"};
    };
    click(window.timeline(), window.pointOn("gemm"));
    QCOMPARE(onlyEnd().tag, "");
    // The launch is far shorter than a pixel.
    QVERIFY(qGray(colorAt(window.timeline(), onlyEnd().box.topLeft().toPoint() - QPoint(0, 1))) < 90);

    window.model().zoomTo(window.rank().range(kernel.slice));
    QCOMPARE(onlyEnd().tag, "← cudaLaunchKernel");
    window.press(Qt::Key_0);
    window.press(Qt::Key_G);
    QCOMPARE(onlyEnd().tag, "↓ cudaLaunchKernel");
    window.press(Qt::Key_E);
    QCOMPARE(onlyEnd().tag, "↓ cudaLaunchKernel");
}

} // namespace traceloom::test

#include "folded_rows_test.moc"
