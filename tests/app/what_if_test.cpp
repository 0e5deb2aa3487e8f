#include "core/analysis/registry.h"
#include "core/analysis/what_if/what_if.h"
#include "tests/app/window_driver.h"
#include "tests/support/host_program.h"
#include "tests/support/queued_job.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"
#include "widgets/analysis/analysis_panel.h"
#include "widgets/charts/board_view.h"

#include <QSlider>

namespace traceloom::test {

class WhatIfTest : public QObject {
    Q_OBJECT

    static std::string changeOf(Window& window)
    {
        return std::string(window.selection().inputs().parameters.text(whatIfChange));
    }
    static QImage prediction(Window& window)
    {
        return window.named<BoardView>("Recorded and predicted step").viewport()->grab().toImage();
    }

private slots:
    void aKernelsMenuAsksAndTheSliderMoves();
    void aRankAndAHostFunctionCanBeAsked();
    void aTypedChangeIsCheckedAndAViewKeepsIt();
    void aLossInTheStepsBarLeadsToItsFinding();
    void aFindingShowsTheCallAtItsPlace();
    void theJobsPathJumpsBetweenRanks();
    void onlyTheExposedPartIsLit();
    void aPassAndAPairOfRanksLeadToTheirSlices();
};

TRACELOOM_TEST(WhatIfTest)

void WhatIfTest::aKernelsMenuAsksAndTheSliderMoves()
{
    const Folder folder;
    QueuedJob().write(folder);
    Window window(folder.path());
    TableView& table = window.kernelTable();
    window.chooseFromMenu(table, table.visualRect(table.model()->index(0, 0)).center(),
                          "What If > … “gemm” took 0.5 times as long");
    QCOMPARE(changeOf(window), "kernel:gemm*0.5");
    auto& slider = window.named<QSlider>("Factor");
    QVERIFY(!slider.visibleRegion().isEmpty());
    const QImage half = prediction(window);
    QTest::keyClick(&slider, Qt::Key_PageUp);
    settle();
    QCOMPARE(changeOf(window), "kernel:gemm*0.75");
    QVERIFY(prediction(window) != half);

    window.showPanel("kernels");
    BarChartView& bars = window.chart("Top kernels");
    window.chooseFromMenu(bars, bars.chart().boxOf({0, {}}).center().toPoint(),
                          "What If > … “gemm” took 0.5 times as long");
    QCOMPARE(changeOf(window), "kernel:gemm*0.5");
}

void WhatIfTest::aRankAndAHostFunctionCanBeAsked()
{
    const Folder folder;
    QueuedJob{.ranks = 2, .steps = 2}.with("next_batch", 20).write(folder);
    Window window(folder.path());
    window.chooseFromMenu(window.timeline(), {40, window.pointAt(0, "Rank 0").y()},
                          "What If > … rank 0 ran like its peers");
    QCOMPARE(changeOf(window), "rank:0=peers");
    QTest::keyClick(&window.named<QSlider>("Factor"), Qt::Key_Right);
    QCOMPARE(changeOf(window), "rank:0*1.05");
    window.selection().reveal({0, sliceNamed(window.rank(), "data.py(5): next_batch")});
    settle();
    window.chooseFromMenu(window.timeline(), window.pointOn("data.py(5): next_batch"),
                          "What If > … “data.py(5): next_batch” on the CPU took 0.5 times as long");
    QCOMPARE(changeOf(window), "host:data.py(5): next_batch*0.5");
}

void WhatIfTest::aTypedChangeIsCheckedAndAViewKeepsIt()
{
    const Folder folder;
    QueuedJob().with("", 1.5, 2).write(folder);
    Window window(folder.path());
    window.press(Qt::Key_I, Qt::ControlModifier);
    window.clickRow(window.named<TableView>("Questions"), 0);
    QCOMPARE(changeOf(window), "rank:2=peers");
    for (const auto& [typed, kept] :
         {std::pair("rank 2", "rank:2=peers"), {"communication*0.25", "communication*0.25"}}) {
        window.named<QLineEdit>("Change").setFocus();
        window.press(Qt::Key_A, Qt::ControlModifier);
        window.type(QString(typed) + '\r');
        QCOMPARE(changeOf(window), kept);
    }
    const Folder views;
    window.saveView(views.path("view.traceloom"));
    settle();
    Window later(views.path("view.traceloom"), true);
    QCOMPARE(changeOf(later), "communication*0.25");
    QCOMPARE(later.named<QSlider>("Factor").value(), 25);
    QVERIFY(!later.named<QSlider>("Factor").visibleRegion().isEmpty());
}

void WhatIfTest::aLossInTheStepsBarLeadsToItsFinding()
{
    const Folder folder;
    QueuedJob().with("next_batch", 30, 1).write(folder);
    Window window(folder.path(), true);
    auto& page = window.named<BoardView>("Summary page");
    click(page, page.boxOfPart("Slow CPU code, rank 1").center().toPoint());
    QVERIFY(window.selection().scope().ranks->contains(1) && window.selection().scope().steps->isSingle());
    QCOMPARE(window.model().arrangement().expandedRanks.size(), 2U);
    QCOMPARE(window.currentName(), "data.py(5): next_batch");
    QVERIFY2(window.details().contains("train.py(10): train_step"), qPrintable(window.details()));
    // The peer stays in view above the straggler's stack, for as long as the two are the scope.
    QCOMPARE(window.model().rows()->pinned.size(), 1U);
    window.press(Qt::Key_Escape);
    QVERIFY(window.model().rows()->pinned.empty());
}

void WhatIfTest::aFindingShowsTheCallAtItsPlace()
{
    // Every rank sleeps longer in its model than rank 1 does in its loader.
    const Folder folder;
    for (const int rank : {0, 1, 2}) {
        HostProgram program({.rank = rank, .process = 100 + rank});
        const auto sleepIn = [&](const char* frame, Nanos length) {
            program.range(
                frame,
                [&] {
                    program.range(
                        "<built-in function sleep>", [&] { program.idle(length); }, "python_function");
                },
                "python_function");
        };
        for (int step = 0; step < 3; ++step)
            program.range("ProfilerStep#" + std::to_string(step), [&] {
                sleepIn("data.py(1): decode", rank == 1 ? 3000 : 10);
                sleepIn("net.py(2): forward", 5000 + rank);
                program.kernel("gemm", 1000).allReduce((step + 1) * Nanos(9200), step).synchronise();
            });
        folder.write(QString("rank%1.json").arg(rank), program.json());
    }
    Window window(folder.path(), true);
    auto& page = window.named<BoardView>("Summary page");
    click(page, page.boxOfPart("Slow CPU code, rank 1").center().toPoint());
    QCOMPARE(window.selection().current()->rank, 1);
    QVERIFY2(window.details().contains("data.py(1): decode"), qPrintable(window.details()));
}

void WhatIfTest::theJobsPathJumpsBetweenRanks()
{
    const Folder folder;
    QueuedJob{.steps = 1, .overlaps = false}.with("", 1.5, 2).with("next_batch", 10, 1).write(folder);
    Window window(folder.path());
    const QImage plain = window.timeline().viewport()->grab().toImage();
    window.selection().setHighlight(rowQuery(*findView("job_critical_path"), {}, {{"step", 1}}, "path"));
    settle();
    const std::vector<JobPathLeg>& path = window.selection().highlight()->jobPath;
    QCOMPARE(path.front().rank, 1);
    QCOMPARE(path.back().rank, 2);
    for (std::size_t leg = 1; leg < path.size(); ++leg)
        QVERIFY(std::abs(path[leg].range.start - path[leg - 1].range.end) < 10'000);
    QVERIFY(window.timeline().viewport()->grab().toImage() != plain);
}

void WhatIfTest::onlyTheExposedPartIsLit()
{
    constexpr Nanos ms = 1'000'000;
    const Folder folder;
    folder.write("t.json", Trace().kernel("gemm", 0, 6 * ms).kernel("ncclKernel", 0, 10 * ms, 0, 20).json());
    Window window(folder.path());
    const auto colourAt = [&](Nanos time) {
        return colorAt(window.timeline(), {window.pointAt(time, "Rank 0").x(), window.pointOn("ncclKernel").y()});
    };
    const QRgb usual = colourAt(8 * ms);
    QCOMPARE(colourAt(5 * ms), usual);
    window.selection().setHighlight(rowQuery(*findView("exposed_stretches"), {}, {{"rank", 0}}, "exposed"));
    settle();
    QCOMPARE(colourAt(8 * ms), usual);
    QVERIFY(colourAt(5 * ms) != usual);
}

void WhatIfTest::aPassAndAPairOfRanksLeadToTheirSlices()
{
    const Folder folder;
    Simulation{.tensorRanks = 1, .replicas = 1, .stages = 3}.write(folder);
    Window window(folder.path());
    for (const auto& [page, part, count] :
         {std::tuple("pipeline", "Stage 1 · rank 1 · Forward 0", 4), {"rank_matrix", "From: rank 1 · To: rank 2", 4}}) {
        window.showPanel("collectives");
        for (AnalysisPanel* panel : window.findChildren<AnalysisPanel*>())
            panel->showPage(page);
        settle();
        auto& board = window.named<BoardView>("Collectives charts");
        QVERIFY2(!board.boxOfPart(part).isEmpty(), part);
        click(board, board.boxOfPart(part).center().toPoint());
        QCOMPARE(std::ssize(window.selection().highlight()->ranks.at(1).matches), count);
    }
}

} // namespace traceloom::test

#include "what_if_test.moc"
