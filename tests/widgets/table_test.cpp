#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QClipboard>
#include <QHeaderView>
#include <QSemaphore>

namespace traceloom::test {

class TableTest : public QObject {
    Q_OBJECT

private slots:
    void aLongTableSortsFiltersCopiesAndSaves();
    void sumsBeyond64BitsSortByTheirValue();
    void theNewestRequestWins();
};

TRACELOOM_TEST(TableTest)

void TableTest::aLongTableSortsFiltersCopiesAndSaves()
{
    auto content = std::make_shared<TableContent>(
        TableContent{{"t", {{"name", "Name", Unit::Name}, {"total_us", "Total", Unit::Time}}}});
    for (std::int64_t row = 0; row < 100'000; ++row)
        content->table.rows.push_back({"=void k" + std::to_string(row) + "<int>()", row * 7919 % 100'000});
    TableView table("test");
    table.table().setContent(content);
    table.show();
    settle();
    click(*table.horizontalHeader(), {table.horizontalHeader()->sectionViewportPosition(1) + 20, 8});
    QCOMPARE(cellText(table, 0, 1), "100.0 µs");
    const std::unique_ptr<QLineEdit> filter(table.createFilterField());
    QTest::keyClicks(filter.get(), "K9999");
    settle();
    QCOMPARE(table.model()->rowCount(), 11);

    click(table, table.visualRect(table.model()->index(0, 0)).center());
    QTest::keyClick(&table, Qt::Key_C, Qt::ControlModifier);
    settle();
    QCOMPARE(QApplication::clipboard()->text(), "name\ttotal_us\n'=void k99999<int>()\t92.081\n");
    const Folder folder;
    table.saveCsv(folder.path("t.csv"));
    settle();
    QFile file(folder.path("t.csv"));
    QVERIFY(file.open(QIODevice::ReadOnly));
    const QList<QByteArray> lines = file.readAll().split('\n');
    QCOMPARE(lines.size(), 13);
    QCOMPARE(lines[1], "'=void k99999<int>(),92.081");
}

void TableTest::sumsBeyond64BitsSortByTheirValue()
{
    TableView table("test");
    table.table().setContent(
        std::make_shared<TableContent>(TableContent{{"t",
                                                     {{"name", "Name"}, {"diff_us", "Change", Unit::TimeChange}},
                                                     {{"least", -1e20}, {"most", 1e20}, {"small", 5}}}}));
    table.show();
    settle();
    click(*table.horizontalHeader(), {table.horizontalHeader()->sectionViewportPosition(1) + 20, 8});
    QCOMPARE(cellText(table, 0, 0) + ' ' + cellText(table, 2, 0), "most least");
}

void TableTest::theNewestRequestWins()
{
    QSemaphore gate;
    std::vector<int> shown;
    LatestJob job;
    const auto show = [&](int value) { shown.push_back(value); };
    job.start([&](const Execution&) { return gate.acquire(), 1; }, show);
    job.start([](const Execution&) { return 2; }, show);
    settle();
    gate.release();
    waitForBackgroundWork();
    settle();
    QCOMPARE(shown, std::vector{2});
}

} // namespace traceloom::test

#include "table_test.moc"
