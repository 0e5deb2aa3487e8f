#include "app/workspace/workspace.h"
#include "core/explorer/residency.h"
#include "tests/app/window_driver.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"
#include "widgets/charts/board_view.h"
#include "widgets/query/query_panel.h"
#include "widgets/selection/text_search.h"
#include "widgets/support/qt_text.h"
#include "widgets/tables/long_table_view.h"
#include "widgets/timeline/timeline_view.h"

#include <QDockWidget>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QMenuBar>
#include <QStatusBar>
#include <QTabBar>
#include <QToolButton>

namespace traceloom::test {

class LargeJobTest : public QObject {
    Q_OBJECT

    void openWithLittleMemory(Window& window) const
    {
        window.setMemory(m_memory);
        // Under a name of its own, so that nothing of it is in the cache.
        const QString copy = m_copies.path(QTest::currentTestFunction());
        std::filesystem::copy(m_job.path().toStdString(), copy.toStdString());
        window.open({copy});
        settle();
    }

    static bool hasDetail(Window& window, int rank) { return window.selection().job()->findRank(rank)->hasDetail(); }

    static QPoint pointOnRow(Window& window, int rank)
    {
        const TimelineGeometry geometry = window.timeline().currentGeometry();
        for (const PlacedRow& placed : geometry.placedRows()) {
            if (placed.row->key.rank == rank)
                return {geometry.plot().center().x(), placed.top};
        }
        throw std::runtime_error("the rank is not on screen");
    }

    Folder m_job;
    Folder m_copies;
    std::uint64_t m_memory = 0;

private slots:
    void initTestCase();

    void allRanksShowAtOnceAndAClickReadsOne();
    void theOldestRanksAreEvicted();
    void aPanelShowsWhatItHasAndThenReadsTheRest();
    void clicksKeepWhatWasReadOfAllRanks();
    void rowsThatWereReadOfAllRanksFollowTheHighlight();
    void aSearchCoversRanksThatAreNotInMemory();
    void aQueryFollowsAHighlightAsItGrows();
    void savedSlicesAreThoseOfAllRanks();
    void aFindingLeadsToRanksThatWereNotInMemory();
    void anIndexAloneNamesTheFilesToFetch();
    void theBudgetIsASetting();
};

TRACELOOM_TEST(LargeJobTest)

void LargeJobTest::initTestCase()
{
    Simulation{.replicas = 40, .steps = 8, .fault = Fault::SlowDevice, .faultyRank = 71}.write(m_job);
    const JobPtr bare = m_job.load({.withLayouts = true, .memory = 1});
    m_memory = (bytesHeldBy(*bare) + 10 * bare->ranks[0].summary->detailBytes + 1000) * 20 / 9;
}

void LargeJobTest::allRanksShowAtOnceAndAClickReadsOne()
{
    Window window;
    openWithLittleMemory(window);
    QVERIFY(window.model().arrangement().isDense);
    QCOMPARE(window.timeline().currentGeometry().placedRows().size(), 80);
    QVERIFY(!hasDetail(window, 60));
    const QPoint point = pointOnRow(window, 60);
    QVERIFY(colorAt(window.timeline(), point) != Theme::light().surface.rgb() ||
            colorAt(window.timeline(), point + QPoint(40, 0)) != Theme::light().surface.rgb());
    click(window.timeline(), point);
    QVERIFY(hasDetail(window, 60));
    QVERIFY(window.model().rows()->scrolling.size() > 81);

    window.press(Qt::Key_C, Qt::ShiftModifier);
    window.press(Qt::Key_R, Qt::ShiftModifier);
    QVERIFY(window.timeline().currentGeometry().placedRows().size() < 12);
    turnWheel(window.timeline(), point, -1000);
    QVERIFY(!hasDetail(window, 79));
    turnWheel(window.timeline(), point, 12, Qt::ControlModifier);
    window.timeline().viewport()->repaint();
    settle();
    QVERIFY(hasDetail(window, 79));
}

void LargeJobTest::theOldestRanksAreEvicted()
{
    Window window;
    openWithLittleMemory(window);
    window.selection().setRanks(NumberSet{20});
    settle();
    const std::weak_ptr<const Rank> first = window.selection().job()->findRank(20)->data;
    for (const char* panel : {"kernels", "overlap", "flame", "collectives", "analyses", "diagnostics", "summary"})
        window.showPanel(panel);
    for (int rank = 21; rank < 70 && hasDetail(window, 20); ++rank) {
        window.selection().setRanks(NumberSet{rank});
        settle();
        QVERIFY(hasDetail(window, rank) && hasDetail(window, rank - 1));
        QVERIFY(bytesHeldBy(*window.selection().job()) <= window.selection().job()->budget->roomToKeep());
    }
    QVERIFY(!hasDetail(window, 20));
    waitForBackgroundWork();
    QTRY_VERIFY(first.expired()); // no hidden panel holds on to it
}

void LargeJobTest::aPanelShowsWhatItHasAndThenReadsTheRest()
{
    Window window;
    openWithLittleMemory(window);
    window.showPanel("kernels");
    const auto note = [&] { return &window.named<QLabel>("Ranks left out"); };
    QVERIFY(note()->visibleRegion().isEmpty());
    const QString whole = cellText(window.kernelTable(), 0, 2);

    const TimeRange extent = window.selection().job()->extent;
    window.findChild<QDockWidget*>("details")->hide();
    // While this is held, no rank can be read.
    const std::shared_ptr<MemoryBudget> budget = window.selection().job()->budget;
    MemoryBudget::Reservation allRoom = budget->reserve(budget->total(), {});
    window.selection().setRange(TimeRange{extent.start, extent.end + 1});
    QTRY_VERIFY(note()->isVisible() && note()->text().contains("not in memory"));
    QTRY_VERIFY(cellText(window.kernelTable(), 0, 2) != whole);
    QTest::mouseClick(note()->parentWidget()->findChild<QToolButton*>(), Qt::LeftButton);
    allRoom.reset();
    settle();
    QVERIFY(cellText(window.kernelTable(), 0, 2) != whole);
    window.clickButton("Read all ranks");
    QVERIFY(note()->visibleRegion().isEmpty());
    QCOMPARE(cellText(window.kernelTable(), 0, 2), whole);

    window.selection().setRange(TimeRange{extent.start, extent.end + 2});
    settle();
    QVERIFY(note()->visibleRegion().isEmpty());
    QCOMPARE(cellText(window.kernelTable(), 0, 2), whole);
}

void LargeJobTest::clicksKeepWhatWasReadOfAllRanks()
{
    Window window;
    openWithLittleMemory(window);
    window.showPanel("kernels");
    const TimeRange extent = window.selection().job()->extent;
    window.findChild<QDockWidget*>("details")->hide();
    window.selection().setRange(TimeRange{extent.start, extent.end + 1});
    settle();
    const QString whole = cellText(window.kernelTable(), 0, 2);

    window.clickRow(window.kernelTable(), 0);
    QVERIFY(window.selection().highlight());
    QCOMPARE(cellText(window.kernelTable(), 0, 2), whole);
    QCOMPARE(window.selection().highlight()->ranks.size(), 80);
    QVERIFY(window.named<QLabel>("Ranks left out").visibleRegion().isEmpty());
    QVERIFY(!hasDetail(window, 60));
    click(window.timeline(), pointOnRow(window, 60));
    QVERIFY(hasDetail(window, 60));
    QCOMPARE(cellText(window.kernelTable(), 0, 2), whole);
}

void LargeJobTest::rowsThatWereReadOfAllRanksFollowTheHighlight()
{
    Window window;
    openWithLittleMemory(window);
    window.showPanel("analyses");
    auto& tabs = window.named<QTabBar>("Analyses pages");
    QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(4).center());
    const TimeRange extent = window.selection().job()->extent;
    window.findChild<QDockWidget*>("details")->hide();
    window.selection().setRange(TimeRange{extent.start, extent.end + 1});
    settle();
    auto& table = window.named<TableView>("Analyses table");
    window.clickRow(table, 0);
    QVERIFY(table.model()->index(0, 0).data(Qt::ForegroundRole) == currentTheme().text);
    QVERIFY(table.model()->index(table.model()->rowCount() - 1, 0).data(Qt::ForegroundRole) ==
            currentTheme().faintText);
}

void LargeJobTest::aSearchCoversRanksThatAreNotInMemory()
{
    Window window;
    openWithLittleMemory(window);
    const QPoint point = pointOnRow(window, 60);
    const auto colorsOfRow = [&] {
        std::set<QRgb> colors;
        for (int x = -200; x < 200; x += 10)
            colors.insert(colorAt(window.timeline(), point + QPoint(x, 0)));
        return colors;
    };
    const auto search = [&](const QString& text) {
        window.press(Qt::Key_F, Qt::ControlModifier);
        QTest::keyClicks(QApplication::focusWidget(), text);
        QTRY_VERIFY(window.selection().query() && window.selection().query()->recipe.at(1) == text.toStdString());
        settle();
    };
    search("nothing is called so");
    const std::set<QRgb> dimmed = colorsOfRow();
    search("nccl");
    const HighlightPtr highlight = window.selection().highlight();
    QVERIFY(!hasDetail(window, 60));
    QCOMPARE(highlight->count, 80 * std::ssize(highlight->ranks.at(60).matches));
    QVERIFY(highlight->count > 0 && colorsOfRow() != dimmed);

    std::set<int> visited;
    for (int match = 1; match <= 12; ++match) {
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
        settle();
        visited.insert(window.selection().current().value().rank);
        QCOMPARE(
            window.selection().highlight()->ordinalOf(*window.selection().job(), *window.selection().current()).value(),
            match);
    }
    QVERIFY(*visited.rbegin() > 10);

    window.showPanel("slices");
    QCOMPARE(window.named<QLabel>("Slice count").text().contains(toQt(counted(highlight->count, "row"))), true);
}

void LargeJobTest::aQueryFollowsAHighlightAsItGrows()
{
    Window window;
    openWithLittleMemory(window);
    window.showPanel("query");
    window.workspace().query().ask("SELECT COUNT(DISTINCT rank) FROM work WHERE HIGHLIGHTED(id)");
    settle();
    window.selection().setHighlight(queryForText("nccl", {}));
    settle();
    QCOMPARE(rowsOf(window.named<LongTableView>("Query result").table()->page(0, 1)), "80\n");
}

void LargeJobTest::savedSlicesAreThoseOfAllRanks()
{
    const Folder out;
    for (const bool fits : {true, false}) {
        Window window(fits ? m_job.path() : QString());
        if (!fits)
            openWithLittleMemory(window);
        window.showPanel("slices");
        QCOMPARE(window.named<QLabel>("Slice count").text().startsWith("First"), !fits);
        window.named<LongTableView>("Slice table").saveCsv(out.path(fits ? "roomy.csv" : "tight.csv"));
        settle();
    }
    QVERIFY(contentsOf(out.path()).at("tight.csv") == contentsOf(out.path()).at("roomy.csv"));
}

void LargeJobTest::aFindingLeadsToRanksThatWereNotInMemory()
{
    Window window;
    openWithLittleMemory(window);
    QVERIFY(!hasDetail(window, 71));
    auto& page = window.named<BoardView>("Summary page");
    click(page, page.boxOfPart("Slow device").center().toPoint());
    QVERIFY(window.selection().scope().ranks.value().contains(71));
    QVERIFY(hasDetail(window, 71));
    QVERIFY(!window.selection().highlight()->ranks.at(71).matches.empty());
    QCOMPARE(window.selection().current().value().rank, 71);
}

void LargeJobTest::anIndexAloneNamesTheFilesToFetch()
{
    Window window(dataPath("index-version-1"), true);
    QCOMPARE(window.selection().job()->ranks.size(), 8);
    click(window.timeline(), pointOnRow(window, 2) + QPoint(0, 10));
    QVERIFY(window.statusBar()->currentMessage().contains("rank-2.pt.trace.json.gz"));
    for (const Qt::Key key : {Qt::Key_I, Qt::Key_Period, Qt::Key_Down, Qt::Key_E, Qt::Key_M, Qt::Key_G})
        window.press(key);
    QVERIFY(!window.selection().current());
    window.showPanel("flame");
    QVERIFY(window.named<QLabel>("Ranks left out").text().contains("next to the index"));
    window.showPanel("kernels");
    QVERIFY(!cellText(window.kernelTable(), 0, 0).isEmpty());
}

void LargeJobTest::theBudgetIsASetting()
{
    Window window;
    const QList<QAction*> actions = window.findChildren<QAction*>();
    (*std::ranges::find(actions, "Memory &and Cache…", &QAction::text))->trigger();
    auto& box = window.named<QDoubleSpinBox>("Memory budget");
    box.selectAll();
    QTest::keyClicks(&box, "3");
    QTest::keyClick(&box, Qt::Key_Return);
    window.open({samplePath()});
    settle();
    QCOMPARE(window.selection().job()->budget->total(), 3'000'000'000);
    window.settings().setMemory(0);
}

} // namespace traceloom::test

#include "large_job_test.moc"
