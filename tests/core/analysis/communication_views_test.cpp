#include "core/analysis/registry.h"
#include "tests/support/host_program.h"
#include "tests/support/queued_job.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"

#include <random>

namespace traceloom::test {

class CommunicationViewsTest : public QObject {
    Q_OBJECT

    // Two stages and two microbatches: all forward passes of 1 ms, and then all backward ones of 2 ms.
    static JobPtr twoStages()
    {
        std::vector<Trace> traces;
        for (const int rank : {0, 1}) {
            HostProgram program({.rank = rank, .process = 100 + rank, .device = rank});
            const auto message = [&](bool sends, Nanos end) {
                program.kernel("ncclKernel_SendRecv", end - program.now() - 2,
                               std::string(R"("Collective name": ")") + (sends ? "send" : "recv") + R"(", ")" +
                                   (sends ? "Dst" : "Src") + " Rank\": " + std::to_string(1 - rank) +
                                   R"(, "In msg nelems": 250, "dtype": "Float", "Process Group Name": "p", )"
                                   R"("Process Group Description": "pipeline", "Process Group Ranks": "[0, 1]")",
                               20);
            };
            const auto forward = [&] { program.kernel("gemm", 1000); };
            const auto backward = [&] {
                program.range(
                    "autograd::engine::evaluate_function: MmBackward0", [&] { program.kernel("gemm", 2000); },
                    "cpu_op");
            };
            program.range("ProfilerStep#1", [&] {
                for (const Nanos end : {1020, 2040}) {
                    rank == 0 ? forward() : message(false, end);
                    rank == 0 ? message(true, end) : forward();
                }
                for (const Nanos end : {5060, 7080}) {
                    rank == 0 ? message(false, end) : backward();
                    rank == 0 ? backward() : message(true, end);
                }
                program.kernel("norm", 50).allReduce(9500).kernel("update", 100);
            });
            traces.push_back(program.trace());
        }
        return jobOf(traces);
    }

private slots:
    void exposedStretchesAreThoseOfAPlainScan();
    void aStretchTellsWaitingFromTransfer();
    void aPipelineHasNumberedPassesAndBubbles();
    void aRealPipelineHasItsMicrobatches();
    void theMatrixHasBytesAndWaiting();
};

TRACELOOM_TEST(CommunicationViewsTest)

void CommunicationViewsTest::exposedStretchesAreThoseOfAPlainScan()
{
    constexpr Nanos length = 400;
    for (unsigned seed = 1; seed <= 20; ++seed) {
        std::mt19937 random(seed);
        Trace trace;
        trace.kernel("gemm", 0, 1000, 0, 9);
        std::vector<bool> computes(length + 1);
        std::vector<bool> communicates(length + 1);
        for (const int stream : {7, 8, 20, 21}) {
            for (Nanos start = 1 + Nanos(random() % 30); start < length - 30; start += Nanos(random() % 40)) {
                const Nanos end = start + 1 + Nanos(random() % 25);
                trace.kernel(stream < 20 ? "gemm" : "ncclKernel", start * 1000, (end - start) * 1000, 0, stream);
                for (; start < end; ++start)
                    (stream < 20 ? computes : communicates)[start] = true;
            }
        }
        std::multiset<std::pair<double, double>> scanned;
        for (Nanos start = 0, end = 0; start < length; start = ++end) {
            while (communicates[end] && !computes[end])
                ++end;
            if (end > start)
                scanned.emplace(start * 1000, (end - start) * 1000);
        }
        const Table table = runAnalysis("exposed_stretches", *jobOf({trace}));
        std::multiset<std::pair<double, double>> listed;
        for (const Row& row : table.rows)
            listed.emplace(numberIn(row[2]), numberIn(row[3]));
        QVERIFY(!scanned.empty() && listed == scanned);
        QVERIFY(std::ranges::is_sorted(table.rows, std::greater(), [](const Row& row) { return numberIn(row[3]); }));
    }
}

void CommunicationViewsTest::aStretchTellsWaitingFromTransfer()
{
    const JobPtr job = QueuedJob{.ranks = 2, .layers = 1, .overlaps = false}.with("", 2, 1).load();
    const Table table = runAnalysis("exposed_stretches", *job);
    QCOMPARE(table.rows.size(), 8U);
    for (const Row& row : table.rows) {
        QVERIFY(std::abs(numberIn(row[5]) - (row[0] == Cell(0) ? 625e3 : 0)) < 40e3);
        QVERIFY(std::abs(numberIn(row[3]) - numberIn(row[5]) - 100e3) < 2e3);
        QCOMPARE(row[6], Cell("model.py(20): layer"));
    }
}

void CommunicationViewsTest::aPipelineHasNumberedPassesAndBubbles()
{
    const JobPtr job = twoStages();
    QCOMPARE(columnsOf(*job, "pipeline", {"stage", "passes", "forward_us", "backward_us", "update_us"}),
             "0,2,2000,4000,150 1,2,2000,4000,150");
    for (const Row& row : runAnalysis("pipeline", *job).rows)
        QVERIFY(std::abs(numberIn(row.back()) - 100.0 / 3) < 1);
    const Scope all;
    const Parameters usual;
    const Answer answer = answerOf(*findView("pipeline"), {*job, all, usual, {}});
    std::string titles;
    for (const LaneBlock& block : std::get<Lanes>(answer.charts.at(0).chart).lanes.at(1).blocks)
        titles += block.title + ";";
    QCOMPARE(titles, ";Forward 0;Forward 1;Backward 0;Backward 1;Update;Update;");
    QVERIFY(runAnalysis("pipeline", *QueuedJob().load()).rows.empty());
}

void CommunicationViewsTest::aRealPipelineHasItsMicrobatches()
{
    const Table table = runAnalysis("pipeline", *loadPath(dataPath("gloo-pipeline")));
    QCOMPARE(table.rows.size(), 2U);
    QVERIFY(numberIn(table.rows[0][2]) >= 2);
    QCOMPARE(table.rows[0][2], table.rows[1][2]);
}

void CommunicationViewsTest::theMatrixHasBytesAndWaiting()
{
    const JobPtr job = twoStages();
    QCOMPARE(columnsOf(*job, "rank_matrix", {"rank", "peer", "messages", "bytes"}), "0,1,2,2000 1,0,2,2000");
    // Each stage waits for one forward pass and one backward pass of the other.
    const Table table = runAnalysis("rank_matrix", *job);
    QVERIFY(std::abs(numberIn(table.rows[0].back()) - 3e6) < 2e4 &&
            std::abs(numberIn(table.rows[1].back()) - 3e6) < 2e4);

    // Twenty of these sends have no recorded receive.
    double messages = 0;
    for (const Row& row : runAnalysis("rank_matrix", *loadPath(dataPath("mpi-halo-4-ranks"))).rows)
        messages += numberIn(row[2]);
    QCOMPARE(messages, 30.0);
}

} // namespace traceloom::test

#include "communication_views_test.moc"
