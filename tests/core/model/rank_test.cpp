#include "core/model/rules/work_rules.h"
#include "core/model/scope.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

namespace traceloom::test {

class RankTest : public QObject {
    Q_OBJECT

    static std::optional<std::int64_t> stepOf(const Rank& rank, std::string_view name)
    {
        const StepId step = rank.step[sliceNamed(rank, name)];
        return step == noStep ? std::nullopt : std::optional(rank.steps[step].number);
    }

private slots:
    void parentIsTheInnermostContainer();
    void tiesKeepFileOrder();
    void launchIsTheFirstCallWithTheCorrelation();
    void stepsFollowTheLaunch();
    void classifiesWork();
    void capturesKeepTheirLinksAndShareTracks();
    void capturesThatOverlapDoNotNest();
    void scopeKeepsWhatReachesIntoTheRange();
};

TRACELOOM_TEST(RankTest)

void RankTest::parentIsTheInnermostContainer()
{
    for (unsigned seed = 0; seed < 10; ++seed) {
        const auto rank = importText(randomTrace(seed).json()).rank;
        for (const Track& track : rank->tracks) {
            for (SliceId slice = track.begin; slice < track.end; ++slice) {
                SliceId expected = noSlice;
                for (SliceId other = track.begin; other < slice; ++other) {
                    QVERIFY(std::pair(rank->start[other], -rank->duration[other]) <=
                            std::pair(rank->start[slice], -rank->duration[slice]));
                    expected = rank->end(other) >= rank->end(slice) ? other : expected;
                }
                QCOMPARE(rank->parent[slice], expected);
            }
        }
    }
}

void RankTest::tiesKeepFileOrder()
{
    const auto rank = importText(Trace().op("late", 50, 1).op("outer", 10, 5).op("inner", 10, 5).json()).rank;
    QCOMPARE(rank->parent[sliceNamed(*rank, "inner")], sliceNamed(*rank, "outer"));
}

void RankTest::launchIsTheFirstCallWithTheCorrelation()
{
    Trace trace;
    trace.host("cuda_runtime", "first", 50, 5, R"("correlation": 9)")
        .host("cuda_driver", "second", 10, 5, R"("correlation": 9)");
    trace.op("no call", 5, 1, R"("correlation": 4)").launch(0, 70, 1);
    trace.kernel("a", 100, 1, 9).kernel("b", 100, 1, 9, 8).kernel("orphan", 110, 1, 4).kernel("zero", 120, 1, 0);
    const auto rank = importText(trace.json()).rank;
    for (const char* name : {"a", "b"})
        QCOMPARE(rank->launch[sliceNamed(*rank, name)], sliceNamed(*rank, "first"));
    for (const char* name : {"orphan", "zero"})
        QCOMPARE(rank->launch[sliceNamed(*rank, name)], noSlice);
}

void RankTest::stepsFollowTheLaunch()
{
    Trace trace;
    trace.step(1, 100, 100).step(2, 200, 100).step(7, 220, 10);
    trace.op("before", 99, 5).op("edge", 200, 1).op("within", 225, 1).op("after within", 230, 1).op("after", 300, 1);
    trace.slice("cpu_op", "other thread", Trace::hostProcess, 5, 150, 500);
    trace.launch(1, 190, 2).kernel("late", 280, 10, 1).kernel("orphan", 250, 10, 99);
    trace.slice("gpu_user_annotation", "over work", 0, 7, 270, 30)
        .slice("gpu_user_annotation", "ProfilerStep#9", 0, 7, 400, 30);
    const auto rank = importText(trace.json()).rank;
    QCOMPARE(stepOf(*rank, "edge"), 2);
    QCOMPARE(stepOf(*rank, "within"), 7);
    QCOMPARE(stepOf(*rank, "after within"), 2);
    for (const char* name : {"other thread", "late", "over work"})
        QCOMPARE(stepOf(*rank, name), 1);
    for (const char* name : {"before", "after", "orphan", "ProfilerStep#9"})
        QVERIFY2(!stepOf(*rank, name), name);
    QCOMPARE(rank->steps.size(), 3U);
    QCOMPARE(rank->steps.front().extent, (TimeRange{100, 290}));
}

void RankTest::classifiesWork()
{
    using enum WorkClass;
    QCOMPARE(classifyWork({"ncclDevKernel_AllReduce", "kernel"}).workClass, Communication);
    QCOMPARE(classifyWork({"void rcclGenericKernel<1>", "kernel"}).workClass, Communication);
    QCOMPARE(classifyWork({"void deep_ep::internode::dispatch", "kernel"}).workClass, Communication);
    QCOMPARE(classifyWork({"anything", "kernel", true}).workClass, Communication);
    QCOMPARE(classifyWork({"triton_poi_fused_one_shot_all_reduce", "kernel"}).workClass, Computation);
    QCOMPARE(classifyWork({"reduce_kernel", "kernel"}).workClass, Computation);
    QCOMPARE(classifyWork({"__amd_rocclr_copyBuffer", "kernel"}).workClass, Memory);
    QCOMPARE(classifyWork({"nccl", "gpu_memcpy", true}).workClass, Memory);
    QCOMPARE(classifyWork({"dma_request", "mtia_ccp_events"}).workClass, Memory);
    QCOMPARE(classifyWork({"dma_request", "kernel"}).workClass, Computation);
    QCOMPARE(classifyWork({"pe_exe", "mtia_ccp_events"}).workClass, Other);
}

void RankTest::capturesKeepTheirLinksAndShareTracks()
{
    const auto capture = [](int step, const char* kernel, const char* base) {
        return Trace(3).step(step, 0, 100).launch(1, 10, 5).kernel(kernel, 20, 30, 1).member(base);
    };
    const JobPtr job = jobOf({capture(2, "second", R"("baseTimeNanoseconds": 9000)"),
                              capture(1, "first", R"("baseTimeNanoseconds": 1000)")});
    QCOMPARE(job->ranks.size(), 1U);
    const JobRank& entry = job->ranks.front();
    const Rank& rank = *entry.data;
    QCOMPARE(rank.tracks.size(), 2U);
    QCOMPARE(entry.range(rank.launch[sliceNamed(rank, "second")]), (TimeRange{9010, 9015}));
    QCOMPARE(entry.range(rank.launch[sliceNamed(rank, "first")]), (TimeRange{1010, 1015}));
    QCOMPARE(stepOf(rank, "second"), 2);
    QCOMPARE(rank.arg(sliceNamed(rank, "second"), "correlation"), "1");
    QCOMPARE(job->extent, (TimeRange{1000, 9100}));
}

void RankTest::capturesThatOverlapDoNotNest()
{
    const JobPtr job = jobOf({Trace().op("outer", 1, 100), Trace().op("inner", 10, 5)});
    const Rank& rank = *job->ranks.front().data;
    QCOMPARE(rank.tracks.size(), 2U);
    QCOMPARE(rank.parent[sliceNamed(rank, "inner")], noSlice);
}

void RankTest::scopeKeepsWhatReachesIntoTheRange()
{
    const JobPtr job = jobOf({randomTrace(4, 0, 600)});
    const Rank& rank = *job->ranks.front().data;
    for (Nanos from = 0; from < 5000; from += 371) {
        const TimeRange range{from, from + 200};
        std::vector<SliceId> expected;
        for (SliceId slice = 0; slice < rank.size(); ++slice) {
            if (rank.duration[slice] == 0 ? range.contains(rank.start[slice])
                                          : rank.range(slice).clipped(range).length() > 0)
                expected.push_back(slice);
        }
        std::vector<SliceId> visited;
        ScopedRank(job->ranks.front(), {.range = range}).forEachSlice([&](SliceId slice, TimeRange) {
            visited.push_back(slice);
        });
        QCOMPARE(visited, expected);
    }
}

} // namespace traceloom::test

#include "rank_test.moc"
