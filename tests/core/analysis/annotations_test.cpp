#include "core/analysis/engine/partial.h"
#include "core/analysis/kernels/kernel_breakdown.h"
#include "core/analysis/registry.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

namespace traceloom::test {

class AnnotationsTest : public QObject {
    Q_OBJECT

    // "forward" launches work of three classes, and has a copy on the stream. "late" has none.
    static Trace example()
    {
        Trace trace;
        trace.host("user_annotation", "forward", 1000, 9000).launch(1, 2000, 1000).launch(2, 4000, 1000);
        trace.launch(3, 6000, 1000).host("user_annotation", "late", 11'000, 3000).launch(4, 12'000, 1000);
        trace.kernel("gemm", 20'000, 30'000, 1).copy(50'000, 8000, 2);
        trace.slice("mtia_ccp_events", "job_exe", 0, 7, 58'000, 2000, R"("correlation": 3)");
        return trace.slice("gpu_user_annotation", "forward", 0, 7, 19'000, 42'000).kernel("relu", 70'000, 5000, 4);
    }

private slots:
    void aCopyOnTheDeviceIsNoSecondCall();
    void anOlderSummaryHasNoSides();
    void thePanelAndTheTableAgree();
    void withoutCopiesTheLaunchDecides();
};

TRACELOOM_TEST(AnnotationsTest)

} // namespace traceloom::test

namespace traceloom::test {

void AnnotationsTest::aCopyOnTheDeviceIsNoSecondCall()
{
    const JobPtr job = jobOf({example()});
    const Answer answer = answerOf(*findAnalysis("slice_stats"), {*job, {}, {}, {}});
    const std::string rows = rowsOf(answer.table);
    QVERIFY2(rows.starts_with("0,forward,1,42,2,device\n0,gemm,1,30,30,device\n0,forward,1,9,6,host\n"), rows.c_str());
    for (const char* label : {"forward · host", "forward · device"})
        QCOMPARE(std::ranges::count(answer.barsAt(0).bars, label, &Bar::label), 1);

    const RowFilter filter{{"name", "forward"}, {"side", "host"}};
    const auto found = mapRanks(*job, {}, {}, [&](const ScopedRank& scoped) {
        return answer.analysis->slicesOf(scoped, {*job, {}, filter, nullptr}).slices;
    });
    QCOMPARE(found.front().size(), 1U);
    QCOMPARE(job->ranks.front().data->role(found.front().front()), Role::Annotation);
}

void AnnotationsTest::anOlderSummaryHasNoSides()
{
    const Folder folder;
    folder.write("rank0.json", example().json());
    Job job = *folder.load({.memory = 1});
    auto summary = std::make_shared<RankSummary>(*job.ranks.front().summary);
    storeRows(*summary,
              {"slice_stats", {{"name"}, {"count"}, {"total_us"}, {"self_us"}}, {{"forward", 2, 51'000, 8000}}});
    job.ranks.front().summary = summary;
    const Answer answer = answerOf(*findAnalysis("slice_stats"), {job, {}, {}, {}});
    QCOMPARE(rowsOf(answer.table), "0,forward,2,51,8,\n");
    QCOMPARE(answer.barsAt(0).bars.front().label, "forward");
}

void AnnotationsTest::thePanelAndTheTableAgree()
{
    const JobPtr job = jobOf({example()});
    for (const auto& [flag, other] : {std::pair("false", ""), {"true", "late"}}) {
        Parameters parameters;
        parameters.set(hostAnnotations, flag);
        QCOMPARE(rowsOf(runAnalysis("kernels_by_annotation", *job, {}, {}, parameters)),
                 "0,forward,3,40\n0," + std::string(other) + ",1,5\n");

        const Answer panel = answerOf(*findView("kernels"),
                                      {*job, {}, withKernelSettings(parameters, {{KernelGrouping::Annotation}}), {}});
        std::string rows;
        for (const KernelRow& row : panel.rows.as<KernelRow>())
            rows += row.name + " " + std::to_string(row.count) + " " + std::to_string(row.total.capped()) + "\n";
        QCOMPARE(rows, "forward 3 40000\n" + std::string(*other != 0 ? other : "(no annotation)") + " 1 5000\n");
        QCOMPARE(panel.barsAt(1).bars.front().values, (std::vector<double>{30'000, 0, 8000, 2000}));
    }
}

void AnnotationsTest::withoutCopiesTheLaunchDecides()
{
    Trace trace;
    trace.host("user_annotation", "forward", 1000, 9000).launch(1, 2000, 1000).kernel("gemm", 20'000, 30'000, 1);
    Job job = *jobOf({trace});
    QCOMPARE(rowsOf(runAnalysis("kernels_by_annotation", job)), "0,,1,30\n");
    // As of a profiler that never makes them.
    auto rank = std::make_shared<Rank>(*job.ranks.front().data);
    rank->info.recordsLaunches = false;
    job.ranks.front().data = rank;
    QCOMPARE(rowsOf(runAnalysis("kernels_by_annotation", job)), "0,forward,1,30\n");
}

} // namespace traceloom::test

#include "annotations_test.moc"
