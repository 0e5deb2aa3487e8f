#include "core/analysis/registry.h"
#include "core/storage/views/saved_view.h"
#include "core/structure/calls/collectives.h"
#include "tests/app/window_driver.h"
#include "tests/support/format_samples.h"
#include "tests/support/side_files.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"
#include "widgets/analysis/analysis_panel.h"
#include "widgets/charts/board_view.h"
#include "widgets/reports/report_writer.h"
#include "widgets/reports/view_figure.h"

#include <QCheckBox>
#include <QListWidget>
#include <QScrollBar>
#include <QTabBar>
#include <QTextBrowser>
#include <QTreeView>
#include <QXmlStreamReader>

namespace traceloom::test {

class AnalysisPanelsTest : public QObject {
    Q_OBJECT

    static void clickTab(Window& window, const QString& panel, const QString& text)
    {
        auto& tabs = window.named<QTabBar>(panel + " pages");
        for (int tab = 0; tab < tabs.count(); ++tab) {
            if (tabs.tabText(tab) == text)
                QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(tab).center());
        }
        settle();
    }

    static void clickQuestion(Window& window, int row)
    {
        auto& list = window.named<QListWidget>("Analyses questions");
        click(list, list.visualItemRect(list.item(row)).center());
    }

    static void clickPart(Window& window, const QString& board, std::string_view label)
    {
        auto& view = window.named<BoardView>(board);
        QVERIFY2(!view.boxOfPart(label).isEmpty(), std::string(label).c_str());
        click(view, view.boxOfPart(label).center().toPoint());
    }

private slots:
    void aFindingLeadsToTheSlowRankBesideAPeer();
    void theKeyFollowsTheChainOfLateRanks();
    void clocksCanBeLeftAsRecorded();
    void rowsAndSettingsDriveTheHighlight();
    void aTopKernelStaysLitWhenASettingChanges();
    void anEmptyPageSaysWhatToRecord();
    void twoRunsShareTheTimelineAndASavedView();
    void aRankIsComparedWithItsPeers();
    void detailsLinksAnOperatorToItsInputs();
    void anExecutionTraceAloneIsATree();
    void foldedStacksOpenInTheFlameGraph();
    void aPlainSliceCanBeGivenAClass();
    void anHloOpLeadsToItsSlices();
    void everyViewExportsWithAndWithoutData();
    void theReportIsWrittenInTheBackground();
};

TRACELOOM_TEST(AnalysisPanelsTest)

void AnalysisPanelsTest::aFindingLeadsToTheSlowRankBesideAPeer()
{
    Window window({}, true);
    window.clickButton("Try a simulated job");
    clickPart(window, "Summary page", "Slow device");
    const Scope scope = window.selection().scope();
    QVERIFY(scope.ranks->contains(5) && scope.steps->isSingle());
    QCOMPARE(window.model().arrangement().expandedRanks.size(), 2U);
    QVERIFY(!window.selection().highlight()->ranks.at(5).matches.empty());
    QVERIFY(!window.named<BoardView>("Summary page").boxOfPart("Slow device").isEmpty());

    window.press(Qt::Key_Escape);
    QCOMPARE(window.model().arrangement(), Arrangement());
}

void AnalysisPanelsTest::theKeyFollowsTheChainOfLateRanks()
{
    const Folder folder;
    Simulation{.steps = 2, .fault = Fault::SlowDevice, .faultyRank = 5}.write(folder);
    Window window(folder.path());
    const Arrival wait = std::ranges::max(arrivalsOf(*window.selection().job(), 0), {}, &Arrival::waited);
    const TimeRange range = window.selection().job()->ranks[0].range(wait.slice);
    const QPoint onWait = window.pointAt(range.start + wait.waited / 4, "Rank 0") + QPoint(0, 21);
    QSet<QRgb> colors; // the label crosses some of these
    for (int y = -6; y <= 4; ++y)
        colors << colorAt(window.timeline(), onWait + QPoint(0, y));
    QVERIFY(colors.contains(currentTheme().rgb(Swatch::Waiting)));
    click(window.timeline(), onWait);
    QVERIFY2(window.details().contains("for rank 4"), qPrintable(window.details()));

    window.clickLink("Go to the late rank");
    QCOMPARE(window.selection().current()->rank, 4);
    QVERIFY(window.details().contains("Before that it waited for rank 5"));
    window.press(Qt::Key_L);
    QCOMPARE(window.selection().current()->rank, 5);
    QVERIFY(window.details().contains("Meanwhile the GPU of rank 5 ran"));
    QVERIFY(window.model().arrangement().expandedRanks.contains(5));
}

void AnalysisPanelsTest::clocksCanBeLeftAsRecorded()
{
    const Folder folder;
    Simulation{.clockOffset = 50'000'000}.write(folder);
    Window window(folder.path());
    const Nanos aligned = window.selection().job()->extent.length();
    window.showPanel("collectives");
    auto& box = window.named<QCheckBox>("Align clocks");
    QTest::mouseClick(&box, Qt::LeftButton, {}, QPoint(6, box.height() / 2));
    settle();
    QVERIFY(std::abs(window.selection().job()->extent.length() - aligned - 50'000'000) < 10'000);

    // Its times are those of the traces.
    QVERIFY(!readSavedView(dataPath("view-v1.traceloom").toStdString()).parameters.flag(alignClocks));
}

void AnalysisPanelsTest::rowsAndSettingsDriveTheHighlight()
{
    const Folder folder;
    writeSmallJob(folder);
    Window window(folder.path());
    window.showPanel("analyses");
    clickQuestion(window, 1);
    auto& table = window.named<TableView>("Analyses table");
    QCOMPARE(cellText(table, 0, 3), "Waiting for the CPU");
    window.clickRow(table, 0);
    QCOMPARE(window.selection().highlight()->count, 3);

    clickTab(window, "Analyses", "Outliers");
    clickPart(window, "Analyses charts", "Slow launch calls");
    QCOMPARE(window.selection().highlight()->count, 12);
    auto& cutoff = window.named<QLineEdit>("Slow launch");
    cutoff.setFocus();
    cutoff.selectAll();
    window.type("500");
    window.press(Qt::Key_Return);
    QCOMPARE(window.selection().highlight()->count, 0);
    window.selection().setSteps(NumberSet{1});
    settle();
    QCOMPARE(cellText(table, 0, 1), "3");

    clickQuestion(window, 3);
    window.clickButton("Highlight all");

    QVERIFY(!window.selection().highlight()->ranks.at(0).path.empty());
}

void AnalysisPanelsTest::aTopKernelStaysLitWhenASettingChanges()
{
    Window window({}, true);
    window.clickButton("Try a simulated job");
    const Answer summary = answerOf(*findView("summary"), contextOf(window.selection().inputs(), {}));
    const std::string label = std::get<Bars>(summary.charts.back().chart).bars.front().label;
    auto& page = window.named<BoardView>("Summary page");
    page.verticalScrollBar()->setValue(page.verticalScrollBar()->value() + int(page.boxOfPart(label).top()));
    clickPart(window, "Summary page", label);
    const std::int64_t count = window.selection().highlight()->count;
    QVERIFY(count > 0);
    window.selection().setParameter(*findParameter("min_kernels"), "2");
    settle();
    QCOMPARE(window.selection().highlight()->count, count);
}

void AnalysisPanelsTest::anEmptyPageSaysWhatToRecord()
{
    const Folder folder;
    writeSmallJob(folder);
    Window window(folder.path());
    window.showPanel("analyses");
    clickQuestion(window, 4);
    const auto& notice = window.named<QLabel>("Why it is empty");
    QVERIFY(notice.isVisible() && notice.text().contains("export_memory_timeline"));
}

void AnalysisPanelsTest::twoRunsShareTheTimelineAndASavedView()
{
    const Folder control;
    const Folder test;
    Simulation{.replicas = 1}.write(control);
    Simulation{.replicas = 1, .fault = Fault::SlowKernel}.write(test);
    Window window(control.path());
    window.compareWith({test.path()});
    settle();
    QCOMPARE(window.rowTitles(), (QStringList{"Rank 0", "Rank 0 (test)", "Rank 1", "Rank 1 (test)"}));
    QTest::keyClick(&window.named<QComboBox>("Step of the test"), Qt::Key_Down);
    settle();
    const auto startOf = [&](int rank, std::size_t step) {
        const JobRank& entry = *window.selection().job()->findRank(rank);
        return entry.toJob(entry.data->steps[step].marked.start);
    };
    QCOMPARE(startOf(comparedRankBase, 1), startOf(0, 0));
    clickTab(window, "Compare", "Changes");
    clickPart(window, "Compare charts", "attention");
    QCOMPARE(window.selection().highlight()->count, 32);
    clickTab(window, "Compare", "Flame graph");
    QVERIFY(window.named<FlameView>("Flame graph of two runs").graph()->frames.front().baseline > 0);

    const Folder views;
    window.saveView(views.path("both.traceloom"));
    settle();
    window.clickButton("End the comparison");
    QCOMPARE(window.rowTitles().size(), 2);
    window.open({views.path("both.traceloom")});
    settle();
    QCOMPARE(startOf(comparedRankBase, 1), startOf(0, 0));
    QCOMPARE(window.selection().highlight()->count, 32);
    QVERIFY(window.named<FlameView>("Flame graph of two runs").isVisible());
}

void AnalysisPanelsTest::aRankIsComparedWithItsPeers()
{
    const Folder folder;
    Simulation{.fault = Fault::SlowKernel, .faultyRank = 1}.write(folder);
    Window window(folder.path());
    window.chooseFromMenu(window.timeline(), {40, window.pointAt(0, "Rank 2").y()}, "Compare Rank 2 with Peers");
    QCOMPARE(window.named<FlameView>("Flame graph against peers").graph()->options.rank, 2);
    QCOMPARE(cellText(window.named<TableView>("Collectives table"), 0, 9), "2");

    window.chooseInBox("Order of the ranks", "Stragglers first");
    settle();
    QCOMPARE(window.rowTitles().front(), "Rank 1");
}

void AnalysisPanelsTest::detailsLinksAnOperatorToItsInputs()
{
    const Folder folder;
    folder.write("trace.json", traceOfThoseOperators().json());
    folder.write("et.json", executionTraceText(true));
    Window window(folder.path());
    click(window.timeline(), window.pointOn("aten::relu"));
    QVERIFY2(window.details().contains("aten::relu(Tensor self)") && window.details().contains("float [2, 3]"),
             qPrintable(window.details()));
    window.clickLink("aten::linear");
    QCOMPARE(window.currentName(), "aten::linear");
}

void AnalysisPanelsTest::anExecutionTraceAloneIsATree()
{
    const Folder folder;
    Window window(folder.write("et.json", executionTraceText(false)), true);
    auto& tree = window.named<QTreeView>("Operator tree");
    QVERIFY(tree.isVisible());
    const QModelIndex thread = tree.model()->index(0, 0, tree.model()->index(0, 0));
    click(tree, tree.visualRect(tree.model()->index(1, 0, thread)).center());
    const QString text = window.named<QTextBrowser>("Operator text").toPlainText();
    QVERIFY2(text.contains("made by aten::empty") && text.contains("used by aten::relu"), qPrintable(text));
}

void AnalysisPanelsTest::foldedStacksOpenInTheFlameGraph()
{
    const Folder folder;
    Window window(folder.write("perf.folded", "main;walk 5\n"), true);
    const auto rootName = [&] {
        const FlameGraph& graph = *window.named<FlameView>("Flame graph").graph();
        return std::string(graph.nameOf(graph.frames.front().children.at(0)));
    };
    QVERIFY(window.rowTitles().isEmpty() && window.named<FlameView>("Flame graph").graph()->countsSamples);
    QCOMPARE(rootName(), "main");
    window.selection().setParameter(stackOrder, "leaf_first");
    settle();
    QCOMPARE(rootName(), "walk");
}

void AnalysisPanelsTest::aPlainSliceCanBeGivenAClass()
{
    const Folder folder;
    Window window(folder.write("plain.json", chromeSample(2)));
    QVERIFY(window.selection().job()->ranks.at(0).data->work.empty());
    QVERIFY(QFile::remove(folder.path("plain.json")));
    window.chooseFromMenu(window.timeline(), window.pointOn("load"), "Count As > Memcpy");
    QCOMPARE(window.selection().job()->ranks.at(0).data->work.size(), 2U);
    QCOMPARE(window.currentName(), "load");
    QCOMPARE(window.rank().role(window.selection().current()->slice), Role::OtherHost);
    window.chooseFromMenu(window.timeline(), window.pointOn("load"), "Count As > Forget My Choice");
    QVERIFY(window.selection().job()->ranks.at(0).data->work.empty());
}

void AnalysisPanelsTest::anHloOpLeadsToItsSlices()
{
    const Folder folder;
    Window window(folder.write("host.xplane.pb", xplaneSample(3)));
    window.showPanel("analyses");
    clickQuestion(window, 6);
    window.clickRow(window.named<TableView>("Analyses table"), 0);
    QCOMPARE(window.selection().highlight()->count, 3);
}

void AnalysisPanelsTest::everyViewExportsWithAndWithoutData()
{
    const JobPtr rich =
        comparedWith(*jobOf(Simulation{.stages = 2, .fault = Fault::SlowHost}.traces()), jobOf({randomTrace(1)}));
    Trace endless; // its sums are beyond 64 bits
    for (int thread = 0; thread < 1200; ++thread)
        endless.slice("cpu_op", "a", 1, thread, 1, maxDuration);
    for (const JobPtr& job : {rich, jobOf({Trace().op("<b>only & one</b>", 1, 1)}), jobOf({endless})}) {
        for (const Analysis* view : views()) {
            QXmlStreamReader reader(renderSvg(figureOf(*view, {job}, {}), {{900, 0}}));
            int texts = 0;
            while (!reader.atEnd())
                texts += reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text" ? 1 : 0;
            QVERIFY2(!reader.hasError() && texts > 2, view->name.c_str());
        }
    }
}

void AnalysisPanelsTest::theReportIsWrittenInTheBackground()
{
    const Folder folder;
    Window window(samplePath());
    writeReportInBackground(&window, folder.path("report.html"), {window.selection().inputs()});
    QVERIFY(QTest::qWaitFor([&] { return QFile::exists(folder.path("report.html")); }, 120'000));
    settle();
    QFile file(folder.path("report.html"));
    QVERIFY(file.open(QIODevice::ReadOnly));
    const QByteArray html = file.readAll();
    QVERIFY(html.indexOf("Rank 5 is a straggler") < html.indexOf("A step takes") &&
            html.indexOf("A step takes") < html.indexOf("Top kernels") && html.contains("clock-skew") &&
            html.endsWith("</html>\n"));
}

} // namespace traceloom::test

#include "analysis_panels_test.moc"
