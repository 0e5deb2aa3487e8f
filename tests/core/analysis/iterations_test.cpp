#include "core/analysis/registry.h"
#include "core/structure/steps/iterations.h"
#include "tests/support/model_traces.h"
#include "tests/support/test_registry.h"

namespace traceloom::test {

class IterationsTest : public QObject {
    Q_OBJECT

    static std::string batchesOf(const std::vector<std::string>& markers,
                                 const std::string& category = "user_annotation")
    {
        return columnsOf(*jobOf({servedIterations(markers, category)}), "iterations", {"phase", "requests", "tokens"});
    }

private slots:
    void readsEachServersMarkers();
    void aDraftModelsPassesAreOneIteration();
    void workCountsUpToTheNextMarker();
    void chartsKeepWhatIsOutOfScope();
    void eachRankAndRunKeepsItsOwnStepsOfAPhase();
};

TRACELOOM_TEST(IterationsTest)

void IterationsTest::readsEachServersMarkers()
{
    QCOMPARE(
        batchesOf({"execute_context_2(300)_generation_0(0)", "execute_context_0(0)_generation_4(12)",
                   "execute_35_context_1(sq30sk30sqsq900sqsk900)_generation_5(sq5sk70sqsq5sqsk70)",
                   "execute_context_0(0)_generation_0(0)", "execute_context_99999999999999999999(1)_generation_1(1)"}),
        "prefill,2,300 decode,4,12 mixed,6,35 ,0,0 ,,2");
    QCOMPARE(batchesOf({"execute_new_2_cached_0", "execute_new_1_cached_2", "execute_new_0_cached_3"}),
             "prefill,2, mixed,3, decode,3,");
    QCOMPARE(batchesOf({"step[EXTEND bs=15 toks=15360]", "step[DECODE bs=8]",
                        "step[MIXED bs=5 g_sq=3 g=3 c_sk=9 c=2 c_sq=40]", "step[MIXED bs=4]", "step[IDLE bs=0]"}),
             "prefill,15,15360 decode,8,8 mixed,5,43 mixed,4, ,0,");
    QCOMPARE(batchesOf({"[Executor] _forward_step 7: 2 ctx reqs, 64 ctx tokens, 3 gen reqs",
                        "[Executor] _forward_step 8: 0 ctx reqs, 5 gen reqs",
                        "[Executor] _forward_step 9: 1 ctx reqs, 0 gen reqs"}),
             "mixed,5,67 decode,5,5 prefill,1,");
    QCOMPARE(batchesOf({"prefill[bs=2 tok=90 ctx=1]", "decode[bs=117/128 tok=117 d=1]"}),
             "prefill,2,90 decode,117,117");
    QCOMPARE(batchesOf({"v1/gpu_worker.py(5): execute_model", "v1/gpu_worker.py(5): execute_model"}, "python_function"),
             ",, ,,");
    QCOMPARE(batchesOf({"ProfilerStep#1"}), "");
}

void IterationsTest::aDraftModelsPassesAreOneIteration()
{
    const JobPtr job =
        jobOf({servedIterations({"step[DECODE bs=2]", "step[TARGET_VERIFY bs=2 g_sq=8]", "step[DRAFT_EXTEND_V2 bs=2]",
                                 "step[DECODE bs=3]", "step[TARGET_VERIFY bs=3]"})});
    QCOMPARE(columnsOf(*job, "iterations", {"phase", "requests", "tokens", "kernels"}), "decode,2,8,6 decode,3,,4");
}

void IterationsTest::workCountsUpToTheNextMarker()
{
    const JobPtr job = jobOf({servedIterations({"step[DECODE bs=1]", "step[DECODE bs=1]"})});
    QCOMPARE(rowsOf(runAnalysis("iterations", *job)), "0,0,decode,1,1,2,110,,113\n0,1,decode,1,1,2,210,53,213\n");
    QCOMPARE(rowsOf(runAnalysis("iterations", *job, {.steps = NumberSet{1}})), "0,1,decode,1,1,2,210,53,213\n");
}

void IterationsTest::chartsKeepWhatIsOutOfScope()
{
    std::vector<std::string> markers(11, "step[DECODE bs=4]");
    markers.front() = "step[EXTEND bs=4 toks=400]";
    const JobPtr job = jobOf({servedIterations(markers)});
    const Answer answer = answerOf(*findAnalysis("iterations"), {*job, {.steps = NumberSet{3}}, {}, {}});
    const Tree& tree = std::get<Tree>(answer.charts.at(0).chart);
    QCOMPARE(tree.branches.at(1).bar.label, "Decode, 4 requests (10)");
    QCOMPARE(tree.branches.at(1).bar.note, "663.0 µs · p90 1.013 ms · p99 1.113 ms");
    QCOMPARE(tree.branches.at(1).bar.filter, (RowFilter{{"phase", "decode"}}));
    QVERIFY(tree.branches.front().isDimmed);
    const Dots& byTokens = std::get<Dots>(answer.charts.at(2).chart);
    QCOMPARE(byTokens.dots.size(), 11U);
    QCOMPARE(byTokens.dots.front().x, 400.0);
    QCOMPARE(std::ranges::count(byTokens.dots, false, &Dot::isDimmed), 1);
}

void IterationsTest::eachRankAndRunKeepsItsOwnStepsOfAPhase()
{
    const std::string prefill = "step[EXTEND bs=1 toks=5]";
    const std::string decode = "step[DECODE bs=1]";
    const JobPtr job = jobOf({servedIterations({prefill, decode, decode}),
                              servedIterations({prefill, prefill, decode}, "user_annotation", 1)});
    const Scope decodes{.steps = stepsOfPhase(*job, Phase::Decode), .phase = Phase::Decode};
    QCOMPARE(decodes.steps, (NumberSet{1, 2}));
    const Table table = runAnalysis("iterations", *job, decodes);
    QCOMPARE(table.rows.size(), 3U);
    QVERIFY(rowsOf(table).find("prefill") == std::string::npos);

    // The control's decodes take 200 and 300 µs, and the test's 100 and 400.
    const JobPtr both = comparedWith(*jobOf({servedIterations({prefill, decode, decode})}),
                                     jobOf({servedIterations({decode, prefill, prefill, decode})}));
    QCOMPARE(rowsOf(runAnalysis("operator_diff", *both,
                                {.steps = stepsOfPhase(*both, Phase::Decode), .phase = Phase::Decode})),
             ",2,260,2,260,0,0,same\n");
}

} // namespace traceloom::test

#include "iterations_test.moc"
