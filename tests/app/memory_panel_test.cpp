#include "core/analysis/memory/memory_scope.h"
#include "tests/app/program_runner.h"
#include "tests/app/window_driver.h"
#include "tests/support/snapshots.h"
#include "tests/support/test_registry.h"
#include "widgets/charts/board_view.h"

#include <QPlainTextEdit>
#include <QTabBar>

namespace traceloom::test {

class MemoryPanelTest : public QObject {
    Q_OBJECT

    static void turnTo(Window& window, const QString& title)
    {
        auto& tabs = window.named<QTabBar>("Memory pages");
        for (int tab = 0; tab < tabs.count(); ++tab) {
            if (tabs.tabText(tab) == title)
                QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(tab).center());
        }
        settle();
    }

    // At that share of the time axis.
    static QPoint pointIn(BoardView& chart, double share)
    {
        const QRectF first = chart.boxOfPart("Moment");
        return {int(first.left() + share * (chart.viewport()->width() - 8 - first.left())), int(first.bottom() - 5)};
    }

    static QString rowText(Window& window, int row)
    {
        auto& table = window.named<TableView>("Live memory");
        QStringList cells;
        for (int column = 0; column < table.model()->columnCount(); ++column) {
            if (!table.isColumnHidden(column))
                cells << cellText(table, row, column);
        }
        return cells.join(" | ");
    }

    Folder m_snapshots;

private slots:
    void initTestCase();
    void aClickShowsWhatIsAliveThen();
    void anAllocationLeadsToItsStackAndItsOperator();
    void ranksAndFindingsTurnToTheirGpu();
    void twoRunsAreCompared();
    void aCheckFailsOnARefusal();
    void withoutDataItSaysWhatToRecord();
    void aSavedViewAndTheExportsKeepTheMoment();
};

TRACELOOM_TEST(MemoryPanelTest)

void MemoryPanelTest::initTestCase()
{
    for (const int rank : {0, 1}) {
        Snapshot snapshot;
        const std::uint64_t first = snapshot.reserve(9000).allocate(1000, snapshot.inModel(1, "<b>early"));
        snapshot.at(4'000'000).free(first).at(5'000'000);
        const std::uint64_t second = snapshot.allocate(rank == 1 ? 5000 : 3000, snapshot.inModel(2, "late"));
        snapshot.at(8'000'000).free(second).at(10'000'000).allocate(10, snapshot.inModel(3, "last"));
        if (rank == 0)
            snapshot.refuse(9000, 5, snapshot.inModel(4));
        m_snapshots.write(QString("rank%1.pickle").arg(rank), snapshot.pickle());
    }
}

void MemoryPanelTest::aClickShowsWhatIsAliveThen()
{
    Window window(m_snapshots.path(), true);
    auto& chart = window.named<BoardView>("Memory over time");
    QVERIFY(!chart.viewport()->visibleRegion().isEmpty());
    QCOMPARE(rowText(window, 0), "late | model.py(2): late | 1 | 5.00 kB");
    click(chart, pointIn(chart, 0.2));
    QCOMPARE(rowText(window, 0), "<b>early | model.py(1): <b>early | 1 | 1.00 kB");
    turnTo(window, "Flame graph");
    const FlameGraph& flame = *window.named<FlameView>("Flame graph of memory").graph();
    QVERIFY(flame.frames.front().total == 1000 && flame.nameOf(1) == "/job/train.py(20): step");
    turnTo(window, "By code");
    window.clickButton("Peak");
    QCOMPARE(window.named<QLabel>("Moment").text(), "Live at the peak");

    drag(chart, pointIn(chart, 0.1), pointIn(chart, 0.3));
    QVERIFY(std::abs(window.selection().scope().range.value_or(TimeRange()).length() - 2'000'000) < 200'000);
    QVERIFY(rowText(window, 0).startsWith("<b>early"));
    window.press(Qt::Key_Escape);
    chart.setFocus();
    hover(chart, pointIn(chart, 0.39));
    for (int i = 0; i < 30; ++i)
        QTest::keyClick(&chart, Qt::Key_Right);
    window.press(Qt::Key_Space);
    QVERIFY(rowText(window, 0).startsWith("late") && !window.selection().inputs().parameters.text(memoryAt).empty());
}

void MemoryPanelTest::anAllocationLeadsToItsStackAndItsOperator()
{
    Trace trace;
    trace.host("python_function", "net.py(7): forward", 0, 9000).op("aten::mm", 1000, 1000).op("aten::mm", 3000, 1000);
    trace.op("aten::relu", 6000, 1000).event(memoryEvent(1500, 300, 16, 300, 2048));
    trace.event(memoryEvent(3500, 200, 32, 500, 2048)).event(memoryEvent(6500, 400, 64, 900, 2048));
    const Folder folder;
    Window window(folder.write("a.json", trace.json()));
    window.press(Qt::Key_Y, Qt::ControlModifier);
    auto& table = window.named<TableView>("Live memory");
    window.clickRow(table, 0);
    QCOMPARE(window.selection().highlight()->count, 2);
    turnTo(window, "Allocations");
    QCOMPARE(table.model()->rowCount(), 2);
    window.clickRow(table, 1);
    QCOMPARE(window.named<QPlainTextEdit>("Stack of the allocation").toPlainText(), "aten::mm\nnet.py(7): forward");
    QCOMPARE(window.selection().highlight()->extent, (TimeRange{3000, 4000}));
    window.clickButton("net.py(7): forward");
    QVERIFY(table.model()->rowCount() == 3 && !window.selection().highlight());

    window.chooseInBox("Stack memory by", "By name");
    auto& chart = window.named<BoardView>("Memory over time");
    click(chart, chart.boxOfPart("aten::relu").center().toPoint());
    QVERIFY(table.model()->rowCount() == 1 && window.selection().highlight()->count == 1);
}

void MemoryPanelTest::ranksAndFindingsTurnToTheirGpu()
{
    Window window(m_snapshots.path(), true);
    const auto gpu = [&] { return window.named<QComboBox>("GPU").currentText(); };
    QCOMPARE(gpu(), "Rank 1 · GPU 0 · 5.00 kB");
    turnTo(window, "Ranks");
    auto& board = window.named<BoardView>("Memory charts");
    click(board, board.boxOfPart("Rank 0").center().toPoint());
    QCOMPARE(gpu(), "Rank 0 · GPU 0 · 3.00 kB");
    window.chooseInBox("GPU", "Rank 1 · GPU 0 · 5.00 kB");
    turnTo(window, "By code");

    window.showPanel("summary");
    auto& summary = window.named<BoardView>("Summary page");
    click(summary, {200, 42});
    QVERIFY(!window.named<BoardView>("Memory over time").viewport()->visibleRegion().isEmpty());
    QVERIFY(gpu().startsWith("Rank 0") && rowText(window, 0).startsWith("last"));
    window.selection().setRanks(NumberSet{1});
    settle();
    QVERIFY(gpu().startsWith("Rank 1"));
}

void MemoryPanelTest::twoRunsAreCompared()
{
    const ProgramOutcome outcome = runTraceloom({"report", "memory_diff", m_snapshots.path("rank0.pickle"), "--against",
                                                 m_snapshots.path("rank1.pickle"), "--format", "csv"});
    QCOMPARE(outcome.out, "where,control_bytes,test_bytes,diff_bytes\nmodel.py: late,3000,5000,2000\n");
    Window window(m_snapshots.path("rank0.pickle"), true);
    window.compareWith({m_snapshots.path("rank1.pickle")});
    settle();
    window.showPanel("memory");
    turnTo(window, "Two runs");
    auto& board = window.named<BoardView>("Memory charts");
    QVERIFY(!board.boxOfPart("model.py: late").isEmpty());
    click(board, board.boxOfPart("Test, rank 1").center().toPoint());
    QCOMPARE(window.named<QComboBox>("GPU").currentText(), "Rank 1 (test) · GPU 0 · 5.00 kB");
}

void MemoryPanelTest::aCheckFailsOnARefusal()
{
    const auto statusOf = [](const QString& path, const char* kind) {
        return runTraceloom({"check", path, "--fail-on", kind}).status;
    };
    QCOMPARE(statusOf(m_snapshots.path(), "out_of_memory"), 3);
    QCOMPARE(statusOf(m_snapshots.path(), "memory_growth"), 0);
    QCOMPARE(statusOf(samplePath(), "memory_growth"), 1);
}

void MemoryPanelTest::withoutDataItSaysWhatToRecord()
{
    const Folder folder;
    writeSmallJob(folder);
    Window window(folder.path());
    window.showPanel("memory");
    QVERIFY(std::ranges::any_of(window.findChildren<QLabel*>(), [](const QLabel* label) {
        return !label->visibleRegion().isEmpty() && label->text().contains("profile_memory=True") &&
               label->text().contains("_dump_snapshot");
    }));
}

void MemoryPanelTest::aSavedViewAndTheExportsKeepTheMoment()
{
    const Folder out;
    {
        Window window(m_snapshots.path(), true);
        QTest::keyClick(&window.named<QComboBox>("GPU"), Qt::Key_Up);
        settle();
        auto& chart = window.named<BoardView>("Memory over time");
        click(chart, pointIn(chart, 0.2));
        turnTo(window, "Allocations");
        window.saveView(out.path("a.traceloom"));
        settle();
    }
    Window window(out.path("a.traceloom"), true);
    QVERIFY2(rowText(window, 0).startsWith("1.00 kB | <b>early"), qPrintable(rowText(window, 0)));

    for (const auto& [view, file] : std::map<QString, QString>{
             {"memory", "a.svg"}, {"memory_flame", "b.svg"}, {"memory_peak", "c.png"}, {"report", "d.html"}})
        QCOMPARE(runTraceloom({"export", view, out.path("a.traceloom"), "-o", out.path(file)}).status, 0);
    const std::map<QString, QByteArray> files = contentsOf(out.path());
    QVERIFY(files.at("a.svg").contains("Refused: 9.00 kB") && files.at("a.svg").contains("Reserved, at most 9.00 kB"));
    QVERIFY(files.at("b.svg").contains("&lt;b&gt;early") && !files.at("b.svg").contains("(2): late"));
    QVERIFY(files.at("d.html").contains("Refused: 9.00 kB") && files.at("d.html").contains("The memory was full"));
    QVERIFY(!files.at("d.html").contains("<b>early"));
}

} // namespace traceloom::test

#include "memory_panel_test.moc"
