#include "tests/app/program_runner.h"
#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"
#include "widgets/charts/board_view.h"
#include "widgets/query/query_panel.h"
#include "widgets/query/sql_editor.h"
#include "widgets/tables/long_table_view.h"

#include <QCompleter>
#include <QHeaderView>
#include <QScrollBar>
#include <QToolButton>

namespace traceloom::test {

class QueryPanelTest : public QObject {
    Q_OBJECT

    static void run(Window& window, const QString& sql)
    {
        window.press(Qt::Key_J, Qt::ControlModifier);
        window.press(Qt::Key_A, Qt::ControlModifier);
        QTest::keyClicks(&window.named<SqlEditor>("Query text"), sql);
        QTest::keyClick(&window.named<SqlEditor>("Query text"), Qt::Key_Return, Qt::ControlModifier);
        window.activateWindow();
    }

    static QString textAt(LongTableView& table, int row, int column)
    {
        return table.model()->index(row, column).data().toString();
    }

    static QPoint pointOf(LongTableView& table, int row, int column)
    {
        return table.visualRect(table.model()->index(row, column)).center();
    }

    static void clickHeader(LongTableView& table, int column)
    {
        click(*table.horizontalHeader(), {pointOf(table, 0, column).x(), 8});
    }

    Folder m_job;
    const QString m_gemms = "SELECT id, name, dur FROM work WHERE name = 'gemm'";

private slots:
    void initTestCase();
    void aResultLightsItsSlicesAndFollowsTheScope();
    void theEditorCompletesTablesAndColumns();
    void aFaultIsShownAtItsPlace();
    void anEndlessQueryIsCancelled();
    void examplesAndHistoryRunAgain();
    void aResultIsChartedAndExported();
    void aSavedViewKeepsTheQueryAndItsTrack();
    void aLongResultScrolls();
    void slicesAreSortedFilteredAndShownAsAQuery();
    void theScopeIsExportedAsATrace();
};

TRACELOOM_TEST(QueryPanelTest)

void QueryPanelTest::initTestCase()
{
    writeSmallJob(m_job);
}

void QueryPanelTest::aResultLightsItsSlicesAndFollowsTheScope()
{
    Window window(m_job.path());
    const Viewport before = window.model().viewport();
    run(window, m_gemms);
    settle();
    QVERIFY(window.model().viewport() == before); // W, A, S and D were typed
    auto& table = window.named<LongTableView>("Query result");
    QCOMPARE(window.selection().highlight()->count, 4);
    clickHeader(table, 2);
    QCOMPARE(textAt(table, 0, 2), "4,000,002");
    click(table, pointOf(table, 0, 1));
    QVERIFY(window.currentName() == "gemm" && window.selection().current().value_or(SliceRef()).rank == 1);

    run(window, m_gemms + " ORDER BY dur DESC LIMIT 1");
    window.showPanel("kernels");
    window.selection().setRanks(NumberSet{0});
    settle();
    QCOMPARE(window.selection().highlight()->count, 1);
    QCOMPARE(textAt(table, 0, 2), "2,000,002");
    run(window, "SELECT COUNT(*) FROM work");
    settle();
    QVERIFY(!window.selection().highlight() && textAt(table, 0, 0) == "6");
}

void QueryPanelTest::theEditorCompletesTablesAndColumns()
{
    Window window(m_job.path());
    window.press(Qt::Key_J, Qt::ControlModifier);
    auto& editor = window.named<SqlEditor>("Query text");
    const auto complete = [&](const QString& typed) {
        QTest::keyClicks(&editor, typed);
        QVERIFY(editor.completer().popup()->isVisible());
        QTest::keyClick(editor.completer().popup(), Qt::Key_Tab);
    };
    complete("sel");
    complete(" * FROM temp");
    complete(" t JOIN wo");
    complete(" w WHERE w.inp");
    complete(" AND t.");
    QTest::keyClicks(&editor, " = 'na");
    QVERIFY(!editor.completer().popup()->isVisible());
    QCOMPARE(editor.toPlainText(),
             "SELECT * FROM temporal_breakdown t JOIN work w WHERE w.input_dims AND t.rank = 'na");
}

void QueryPanelTest::aFaultIsShownAtItsPlace()
{
    Window window(m_job.path());
    window.showPanel("query");
    window.workspace().query().ask("SELECT 'µ<b>', nme FROM slice");
    settle();
    auto& editor = window.named<SqlEditor>("Query text");
    QCOMPARE(window.named<QLabel>("Query problem").text(), "no such column: nme. Did you mean “name”?");
    QCOMPARE(editor.extraSelections().value(0).cursor.selectedText(), "nme");
    window.type("x");
    QVERIFY(editor.extraSelections().isEmpty());
}

void QueryPanelTest::anEndlessQueryIsCancelled()
{
    Window window(m_job.path());
    const QString endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n";
    for (const bool usesKey : {true, false}) {
        run(window, endless);
        auto& button = window.named<QToolButton>("Run");
        QTRY_COMPARE(button.text(), "Cancel");
        if (usesKey)
            QTest::keyClick(&window.named<SqlEditor>("Query text"), Qt::Key_Escape);
        else
            QTest::mouseClick(&button, Qt::LeftButton);
        waitForBackgroundWork();
        window.selection().setSteps(NumberSet{usesKey ? 1 : 2});
        settle();
        QCOMPARE(window.named<QLabel>("Query status").text(), "Cancelled");
    }
}

void QueryPanelTest::examplesAndHistoryRunAgain()
{
    const auto chooseFirst = [](Window& window, const QString& name) {
        window.showPanel("query");
        QMenu* menu = window.named<QToolButton>(name).menu();
        menu->popup({});
        QTest::keyClick(menu, Qt::Key_Down);
        QTest::keyClick(menu, Qt::Key_Return);
        settle();
        return window.selection().highlight() ? window.selection().highlight()->label : "";
    };
    {
        Window window(m_job.path());
        QCOMPARE(chooseFirst(window, "Examples"), "The longest kernels and memcpys");
    }
    waitForBackgroundWork();
    Window window(m_job.path());
    QCOMPARE(chooseFirst(window, "History"), "The longest kernels and memcpys");
}

void QueryPanelTest::aResultIsChartedAndExported()
{
    const Folder out;
    Window window(m_job.path());
    run(window, "SELECT name, COUNT(*) AS calls FROM work GROUP BY name");
    settle();
    window.clickButton("Chart");
    QVERIFY(!window.named<BoardView>("Chart of the result").boxOfPart("gemm").isEmpty());
    QByteArray svg;
    window.workspace().exportableViews()[std::size_t(window.workspace().activeView())].requestFigure(
        &window, [&](const std::optional<Figure>& figure, const QString&) {
            svg = figure ? renderSvg(*figure, {{800, 0}}) : "";
        });
    window.named<LongTableView>("Query result").saveCsv(out.path("a.csv"));
    settle();
    QVERIFY(svg.contains("calls by name") && svg.contains("gemm"));
    QCOMPARE(contentsOf(out.path()).at("a.csv"),
             "name,calls\ngemm,4\nncclKernel_AllReduce,4\nvoid relu<float>(float*),4\n");
}

void QueryPanelTest::aSavedViewKeepsTheQueryAndItsTrack()
{
    const Folder out;
    const QString sql = "-- Slow\n" + m_gemms + " AND dur > 3e6";
    {
        Window window(m_job.path());
        window.showPanel("query");
        window.selection().setSteps(NumberSet{2});
        window.workspace().query().ask(sql);
        settle();
        window.clickButton("Pin as Track");
        window.selection().setSteps(std::nullopt);
        settle();
        window.saveView(out.path("a.traceloom"));
        settle();
    }
    Window window(out.path("a.traceloom"), true);
    QCOMPARE(window.named<SqlEditor>("Query text").toPlainText(), sql);
    QCOMPARE(window.named<LongTableView>("Query result").table()->rowCount(), 2U);
    QCOMPARE(window.selection().highlight()->count, 2);
    QCOMPARE(window.rowTitles(), (QStringList{"Rank 1 · Slow", "Rank 0", "Rank 1"}));
    click(window.timeline(), window.pointAt(13'000'000, "Rank 1 · Slow"));
    QCOMPARE(window.currentName(), "(none)");
    click(window.timeline(), window.pointAt(23'000'000, "Rank 1 · Slow"));
    QCOMPARE(window.currentName(), "gemm");
    window.chooseFromMenu(window.timeline(), window.pointAt(13'000'000, "Rank 1 · Slow"), "Unpin");
    QCOMPARE(window.rowTitles(), (QStringList{"Rank 0", "Rank 1"}));

    QCOMPARE(runTraceloom({"export", "timeline", out.path("a.traceloom"), "-o", out.path("a.svg")}).status, 0);
    const QByteArray svg = contentsOf(out.path()).at("a.svg");
    QVERIFY(svg.contains("Rank 1 · Slow") && svg.contains("highlighted: Slow"));
}

void QueryPanelTest::aLongResultScrolls()
{
    Window window(m_job.path());
    run(window, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 100000) SELECT i FROM n");
    settle();
    auto& table = window.named<LongTableView>("Query result");
    QVERIFY(table.model()->rowCount() < 50);
    turnWheel(table, pointOf(table, 0, 0), -2);
    QCOMPARE(textAt(table, 0, 0), "7");
    click(table, pointOf(table, 1, 0));
    window.press(Qt::Key_End);
    window.press(Qt::Key_Up);
    QCOMPARE(table.currentIndex().data().toString(), "99,999");
}

void QueryPanelTest::slicesAreSortedFilteredAndShownAsAQuery()
{
    Window window(m_job.path());
    window.press(Qt::Key_L, Qt::ControlModifier);
    auto& table = window.named<LongTableView>("Slice table");
    const auto count = [&] { return window.named<QLabel>("Slice count").text(); };
    QCOMPARE(count(), "48 rows");
    window.named<QLineEdit>("Filter by name").setFocus();
    window.type("ATEN");
    clickHeader(table, 3);
    QCOMPARE(textAt(table, 0, 1) + ", " + count(), "aten::relu, 8 rows");
    window.named<QComboBox>("Add an arg as a column").setFocus();
    window.type("Input Dims[0][1]");
    window.press(Qt::Key_Return);
    QCOMPARE(table.model()->columnCount(), 9);
    table.horizontalScrollBar()->setValue(table.horizontalScrollBar()->maximum());
    clickHeader(table, 8);
    QCOMPARE(textAt(table, 0, 8), "128");
    window.chooseFromMenu(table, pointOf(table, 0, 8), "Input Dims[0][1] = 128");
    QCOMPARE(count(), "4 rows");
    click(table, pointOf(table, 0, 1));
    QCOMPARE(window.currentName(), "aten::mm");
    window.clickButton("Input Dims[0][1] = 128");
    window.clickButton("Filter…");
    auto& value = window.named<QLineEdit>("Value");
    QTest::keyClicks(&value, "0.6 ms");
    QTest::keyClick(&value, Qt::Key_Return);
    window.activateWindow();
    settle();
    QCOMPARE(textAt(table, 0, 1) + ", " + count(), "aten::relu, 4 rows");
    window.clickButton("Show Query");
    QCOMPARE(window.named<LongTableView>("Query result").table()->rowCount(), 4U);

    // That query's highlight has the operators and the kernels that they launch.
    window.showPanel("slices");
    window.clickButton("Duration ≥ 600 µs");
    window.named<QLineEdit>("Filter by name").clear();
    settle();
    QCOMPARE(count(), "8 rows");
    window.clickButton("Show Query");
    QCOMPARE(window.named<LongTableView>("Query result").table()->rowCount(), 8U);
}

void QueryPanelTest::theScopeIsExportedAsATrace()
{
    const Folder out;
    Window window(m_job.path());
    window.selection().setScope({NumberSet{1}, NumberSet{2}});
    window.writeExtractTo(out.path("a.json.gz"));
    settle();
    window.open({out.path("a.json.gz")});
    settle();
    QCOMPARE(describe(window.selection().scope(), *window.selection().job()), "rank 1 · step 2");
    QCOMPARE(window.selection().job()->sliceCount(), 12);
}

} // namespace traceloom::test

#include "query_panel_test.moc"
