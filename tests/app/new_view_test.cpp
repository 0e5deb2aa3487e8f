#include "core/analysis/engine/declare.h"
#include "core/analysis/engine/table_writer.h"
#include "core/analysis/highlight/highlight_queries.h"
#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"
#include "widgets/analysis/analysis_panel.h"
#include "widgets/charts/board_view.h"
#include "widgets/reports/view_figure.h"

namespace traceloom::test {

// From here to the test class is all that an analysis takes, but for its line in the registry.
struct CallRow {
    int rank = 0;
    std::string name;
    std::int64_t calls = 0;
};

Matches callsOfOperators(const ScopedRank& scoped, const RowRequest& request)
{
    return slicesOfTypes(scoped, [&](const SliceType& type, std::string_view name) {
        return type.role == Role::Operator && request.filter.wants("name", name);
    });
}

std::vector<CallRow> callRowsOf(const ScopedRank& scoped)
{
    std::map<std::string_view, CallRow> byName;
    for (const SliceId slice :
         slicesOfTypes(scoped, [](const SliceType&type, auto) { return type.role == Role::Operator; })) {
        CallRow& row = byName[scoped.rank().name(slice)];
        row = {scoped.number(), std::string(scoped.rank().name(slice)), row.calls + 1};
    }
    return rowsIn(std::move(byName));
}

Analysis operatorCallsAnalysis()
{
    using R = CallRow;
    return AnalysisOf<R>{.about = {"operator_calls", "Operator calls", "How often each operator is called."},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::name, "name", "Operator", Unit::Name},
                                     {&R::calls, "calls", "Calls", Unit::Count}},
                         .rows = storedOfEachRank(callRowsOf),
                         .page = {Topic::Time, "Calls", "Many short calls keep the host busy."},
                         .keys = {&R::rank, &R::name},
                         .bars = {{"Most calls", {&R::name}, &R::calls, {Swatch::Operator}}},
                         .slicesOf = callsOfOperators,
                         .isLit = hasLitName};
}

class NewViewTest : public QObject {
    Q_OBJECT

    const Analysis m_view = operatorCallsAnalysis();
    Folder m_folder;

private slots:
    void initTestCase() { writeSmallJob(m_folder); }
    void itHasATableAndAnExport();
    void itsRowsAndBarsAreLinkedToTheHighlight();
    void aSummaryStoresIt();
};

TRACELOOM_TEST(NewViewTest)

void NewViewTest::itHasATableAndAnExport()
{
    const JobPtr job = m_folder.load();
    const Table table = runAnalyses(std::array{&m_view}, *job, {NumberSet{1}, NumberSet{2}}).front();
    QCOMPARE(tableAsCsv(table, ','),
             "rank,name,calls\n1,aten::mm,1\n1,aten::relu,1\n1,load_batch,1\n1,nccl:all_reduce,1\n");
    const QByteArray picture = renderSvg(figureOf(m_view, {job}, {}), {{900, 0}});
    for (const char* text : {"Operator calls", "Most calls", "load_batch", "keep the host busy"})
        QVERIFY2(picture.contains(text), text);
}

void NewViewTest::itsRowsAndBarsAreLinkedToTheHighlight()
{
    Window window(m_folder.path());
    AnalysisPanel panel(window.selection(), "New", {Topic::Time}, std::array{&m_view});
    panel.resize(1100, 400);
    panel.show();
    settle();
    auto& table = *panel.findChild<TableView*>();
    QCOMPARE(table.model()->rowCount(), 8);
    const auto litRows = [&] {
        QStringList rows;
        for (int row = 0; row < table.model()->rowCount(); ++row) {
            if (table.model()->index(row, 0).data(Qt::ForegroundRole) == currentTheme().text)
                rows << cellText(table, row, 0) + ' ' + cellText(table, row, 1);
        }
        return rows.join(", ");
    };

    window.clickRow(table, 5);
    QCOMPARE(window.selection().highlight()->count, 2);
    QCOMPARE(litRows(), "1 aten::relu");

    auto& board = *panel.findChild<BoardView*>();
    click(board, board.boxOfPart("load_batch").center().toPoint());
    QCOMPARE(window.selection().highlight()->count, 4);
    QCOMPARE(litRows(), "0 load_batch, 1 load_batch");

    window.selection().setHighlight(nameQuery("aten::mm", "from another view"));
    settle();
    QCOMPARE(litRows(), "0 aten::mm, 1 aten::mm");
}

void NewViewTest::aSummaryStoresIt()
{
    const JobPtr whole = m_folder.load();
    Job bare = *m_folder.load({.memory = 1});
    const auto rowsWithoutSlices = [&] {
        const Execution execution{.coverage = std::make_shared<Coverage>(Coverage::Reach::Memory)};
        return runAnalyses(std::array{&m_view}, bare, {}, execution).front();
    };
    QCOMPARE(codesOf(rowsWithoutSlices().notes), "ranks-left-out");

    for (JobRank& rank : bare.ranks) {
        auto summary = std::make_shared<RankSummary>(*rank.summary);
        storePartials(m_view, ScopedRank(*whole->findRank(rank.number), {}), *summary);
        rank.summary = summary;
    }
    QCOMPARE(rowsWithoutSlices().rows.size(), 8U);
    QCOMPARE(rowsOf(rowsWithoutSlices()), rowsOf(runAnalyses(std::array{&m_view}, *whole, {}).front()));
}

} // namespace traceloom::test

#include "new_view_test.moc"
