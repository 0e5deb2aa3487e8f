#include "core/analysis/highlight/highlight_search.h"
#include "core/analysis/registry.h"
#include "core/analysis/stacks/flame_graph.h"
#include "core/analysis/stacks/folded_stacks.h"
#include "core/base/intervals.h"
#include "core/base/text.h"
#include "core/layout/levels.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <random>

namespace traceloom::test {

class HtaTablesTest : public QObject {
    Q_OBJECT

    static std::string rows(const char* name, const JobPtr& job,
                            std::initializer_list<std::pair<const char*, const char*>> settings = {})
    {
        Parameters parameters;
        for (const auto& [key, value] : settings)
            parameters.set(*findParameter(key), value);
        return rowsOf(runAnalysis(name, *job, {}, {}, parameters));
    }

    // aten::linear launches a and b, and b waits in the queue. Then the host idles, and aten::relu launches c.
    static Trace example()
    {
        Trace trace;
        trace.step(1, 0, 400'000).op("aten::linear", 10'000, 30'000).op("aten::mm", 12'000, 20'000);
        trace.launch(1, 14'000, 4000)
            .launch(2, 20'000, 4000)
            .op("aten::relu", 200'000, 70'000)
            .launch(3, 205'000, 60'000);
        trace.kernel("a", 19'000, 100'000, 1).kernel("b", 125'000, 2000, 2).kernel("c", 270'000, 10'000, 3);
        return trace.slice("gpu_user_annotation", "outer", 0, 7, 19'000, 120'000)
            .slice("gpu_user_annotation", "inner", 0, 7, 124'000, 4000);
    }

private slots:
    void idleTimeAndLaunches();
    void annotationsAndSequences();
    void queuesAndCopies();
    void criticalPathFollowsTheWaits();
    void hardwareCounters();
    void stragglersGetVotes();
    void twoRunsAreCompared();
    void foldedStacksAddUpAndKeepTheirFrames();
    void levelsAndIntervalsAgreeWithAPlainScan();
    void everyRowLeadsToSlicesInAnyScope();
};

TRACELOOM_TEST(HtaTablesTest)

void HtaTablesTest::idleTimeAndLaunches()
{
    const JobPtr job = jobOf({example()});
    QCOMPARE(rows("idle_time_breakdown", job), "0,0,7,host_wait,143,0.959732\n0,0,7,kernel_wait,6,0.040268\n");
    QVERIFY(mentions(rows("idle_time_breakdown", job, {{"kernel_wait_us", "6"}}), "other,6,"));
    QCOMPARE(rows("launch_stats", job), "0,1,4,100,1\n0,2,4,2,101\n0,3,60,10,5\n");
    QCOMPARE(rows("launch_summary", job), "0,3,68,112,107,1,1,1\n");
    QCOMPARE(rows("aten_op_delay", job), "0,aten::relu,c,1,5,65,5\n0,aten::mm,a -> b,1,2,5,2\n");
    QCOMPARE(rows("step_times", job), "0,1,280,400\n");
}

void HtaTablesTest::annotationsAndSequences()
{
    const JobPtr job = jobOf({example()});
    QCOMPARE(rows("kernels_by_annotation", job), "0,outer,1,100\n0,,1,10\n0,inner,1,2\n");
    QCOMPARE(rows("gpu_annotation_breakdown", job), "0,outer,1,120,120,120,120,0\n0,inner,1,4,4,4,4,0\n");
    QCOMPARE(rows("cpu_annotation_breakdown", job), "0,ProfilerStep#1,1,400,400,400,400,0\n");
    QCOMPARE(rows("kernel_sequences", job), "");
    QCOMPARE(rows("kernel_sequences", job, {{"min_kernels", "2"}}), "0,aten::linear|a|b,1,102,30\n");

    // Below the step, the backward thread's operator is deeper than the forward ones.
    Trace joined = example();
    joined.slice("cpu_op", "autograd::engine", 100, 101, 300'000, 50'000)
        .slice("cpu_op", "aten::back", 100, 101, 301'000, 9000);
    joined.launch(4, 302'000, 1000, 101).kernel("d", 310'000, 1000, 4);
    QVERIFY(!mentions(rows("kernel_sequences", jobOf({joined}), {{"min_kernels", "1"}}), "aten::back"));
}

void HtaTablesTest::queuesAndCopies()
{
    Trace trace = example();
    trace.launch(5, 30'000, 1000).kernel("d", 130'000, 1000, 5);
    trace.slice("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 0, 8, 1000, 4000, "\"memory bandwidth (GB/s)\": 10");
    trace.slice("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 0, 9, 3000, 4000, "\"memory bandwidth (GB/s)\": 2");
    const JobPtr job = jobOf({trace});
    QCOMPARE(rows("queue_length_levels", job), "0,0,7,180,1.527778,2\n");
    QCOMPARE(rows("blocked_on_full_queue", job), "");
    QCOMPARE(rows("blocked_on_full_queue", job, {{"queue_limit", "2"}}), "0,0,7,95,0.351852\n");
    QCOMPARE(rows("memory_bandwidth_levels", job), "0,Memcpy HtoD,6,8,12\n");
    const std::vector<Counter> counters = levelCounters(*job->ranks[0].data);
    QCOMPARE(counters.back().values, (PackedColumn<double>{10, 12, 2, 0}));
    QCOMPARE(counters.front().name, "Queue · stream 7");
}

void HtaTablesTest::criticalPathFollowsTheWaits()
{
    Trace trace;
    trace.step(1, 0, 300'000).op("aten::mm", 10'000, 10'000).launch(1, 12'000, 4000).kernel("gemm", 18'000, 100'000, 1);
    trace.host("cuda_runtime", "cudaStreamSynchronize", 30'000, 90'000, "\"correlation\": 2")
        .op("aten::add", 130'000, 50'000);
    const Table withoutWaits = runAnalysis("critical_path", *jobOf({trace}));
    QCOMPARE(rowsOf(withoutWaits), "0,300,108\n");
    QCOMPARE(codesOf(withoutWaits.notes), "critical-path-without-waits");

    const JobPtr job =
        jobOf({trace.slice("cuda_sync", "Stream Sync", 0, 7, 31'000, 88'000, "\"correlation\": 2, \"stream\": 7")});
    QCOMPARE(rows("critical_path", job), "0,300,158\n");
    QCOMPARE(rows("critical_path_bound_by", job),
             "0,cpu_bound,52,32.911392\n0,gpu_compute_bound,100,63.291139\n0,gpu_kernel_launch_overhead,6,3.797468\n");
    QVERIFY(mentions(rows("critical_path_bound_by", job, {{"data_loading", "x, add"}}), "data_loading,50,"));
    QCOMPARE(rows("critical_path", job, {{"instance", "1"}}), "");
    const HighlightPtr path = resolveHighlight(rowQuery(*findAnalysis("critical_path"), {}, {}, "path"), *job, {});
    QCOMPARE(path->ranks.at(0).path.size(), 3U);
    QCOMPARE(path->count, 3);
}

void HtaTablesTest::hardwareCounters()
{
    Trace trace;
    trace.op("aten::linear", 1000, 9000).op("aten::mm", 2000, 5000).launch(1, 3000, 1000);
    trace.slice("cuda_profiler_range", "gemm", 0, 0, 5000, 1000,
                "\"smsp__sass_thread_inst_executed_op_ffma_pred_on.sum\": 4000000000000000001, "
                "\"smsp__sass_thread_inst_executed_op_hadd_pred_on.sum\": 5, \"dram__bytes.sum\": 0.5, \"other\": 1");
    QCOMPARE(rows("cupti_kernels", jobOf({trace})), "0,0,gemm,aten::linear,aten::mm,8000000000000000007\n");
    QCOMPARE(runAnalysis("cupti_totals", *jobOf({trace})).rows.size(), 3U);
    QCOMPARE(rows("cupti_kernels", jobOf({trace.launch(2, 8000, 100)})), "0,0,gemm,,,8000000000000000007\n");
}

void HtaTablesTest::stragglersGetVotes()
{
    std::vector<Trace> traces;
    for (const int rank : {0, 1, 2})
        traces.push_back(
            Trace(rank).step(1, 0, 1000).launch(1, 10, 10).kernel("ncclKernel", 100 + rank * 200, 800 - rank * 200, 1));
    QCOMPARE(rows("stragglers", jobOf(traces)), "0,0,ncclKernel\n1,1,ncclKernel\n2,1,ncclKernel\n");
    QCOMPARE(rows("stragglers", jobOf(traces), {{"candidates", "1"}}),
             "0,0,ncclKernel\n1,0,ncclKernel\n2,1,ncclKernel\n");
    QCOMPARE(rows("stragglers", jobOf({traces.front()})), "");
}

void HtaTablesTest::twoRunsAreCompared()
{
    const JobPtr control = jobOf(
        {Trace().step(1, 0, 9000).launch(1, 100, 100).kernel("void k<1>()", 1000, 2000, 1).kernel("old", 4000, 500)});
    const JobPtr test =
        jobOf({Trace().step(7, 50'000, 9000).launch(1, 50'100, 100).kernel("void k<2>()", 51'000, 5000, 1)});
    const JobPtr job = comparedWith(*control, test, StepPair(1, 7));
    QVERIFY(mentions(rows("trace_diff", job, {{"short_names", "true"}}),
                     "gpu,k,1,2,1,5,0,3,slower\ngpu,old,1,0.5,0,0,-1,-0.5,removed\n"));
    QVERIFY(mentions(rows("trace_diff_summary", job), "gpu,added,1\ngpu,deleted,2\n"));
    QCOMPARE(job->findRank(comparedRankBase)->range(0).start, 1000);
    QVERIFY(rowsOf(runAnalysis("breakdown_diff", *job, {.steps = NumberSet{1}})).starts_with("computation,2,5,3\n"));
    QCOMPARE(
        resolveHighlight(
            rowQuery(*findAnalysis("trace_diff_summary"), {}, {{"device", "gpu"}, {"change", "deleted"}}, ""), *job, {})
            ->count,
        2);

    const Frame root = buildFlameGraph(*job, {}, {.baseline = FlameBaseline::Control}).frames.front();
    QCOMPARE(std::pair(root.baseline, root.total - root.baseline), (std::pair<Total, Total>(2500, 5000)));
    QVERIFY_THROWS_EXCEPTION(std::invalid_argument, comparedWith(*control, test, StepPair(1, 1)));
}

void HtaTablesTest::foldedStacksAddUpAndKeepTheirFrames()
{
    Trace trace;
    trace.op("a;b\nc", 0, 10'000).launch(1, 1000, 1000).kernel("layer 3", 3000, 2400, 1);
    for (int i = 0; i < 10; ++i)
        trace.kernel("tiny" + std::to_string(i), 10'000 + i * 1000, 400);
    const JobPtr job = jobOf({trace});
    std::int64_t sum = 0;
    const std::string gpu = foldedStacks(buildFlameGraph(*job, {}, {FlameMetric::GpuTime}));
    for (const std::string_view line : split(trimmed(gpu), '\n'))
        sum += *parseInteger(line.substr(line.rfind(' ') + 1));
    QCOMPARE(sum, 6);
    QVERIFY2(mentions(gpu, "c;cudaLaunchKernel;layer_3 2\n") && gpu.starts_with("(launch not recorded);tiny"),
             gpu.c_str());
    const std::string frame = "a,b" + printable("\n") + "c";
    QCOMPARE(foldedStacks(buildFlameGraph(*job, {}, {FlameMetric::CpuTime})),
             frame + " 9\n" + frame + ";cudaLaunchKernel 1\n");
}

void HtaTablesTest::levelsAndIntervalsAgreeWithAPlainScan()
{
    constexpr Nanos span = 200;
    for (unsigned seed = 0; seed < 50; ++seed) {
        std::mt19937 random(seed);
        std::array<std::vector<TimeRange>, 2> ranges;
        std::array<std::array<int, span>, 2> counts{};
        Level level;
        for (std::size_t i = 0; i < 24; ++i) {
            const auto start = Nanos(random() % (span - 20));
            const TimeRange range = ranges[i % 2].emplace_back(TimeRange{start, start + Nanos(random() % 20)});
            for (Nanos time = range.start; time < range.end; ++time)
                ++counts[i % 2][time];
            if (i % 2 == 0)
                level.add(range, 1);
        }
        std::array<int, span> swept{};
        level.forEachStretch(
            [&](TimeRange range, double sum) { std::fill(&swept[range.start], &swept[range.end], int(sum)); });
        QCOMPARE(swept, counts[0]);

        const TimeRange window{Nanos(random() % 100), Nanos(100 + random() % 100)};
        Nanos expected = 0;
        for (Nanos time = window.start; time < window.end; ++time)
            expected += counts[0][time] > 0 && counts[1][time] == 0 ? 1 : 0;
        QCOMPARE(Intervals(ranges[0]).without(Intervals(ranges[1])).lengthWithin(window), expected);
    }
}

void HtaTablesTest::everyRowLeadsToSlicesInAnyScope()
{
    const JobPtr job =
        comparedWith(*jobOf({randomTrace(1, 0), randomTrace(2, 1), randomTrace(3, 2)}), jobOf({randomTrace(4)}));
    int followed = 0;
    for (const Scope& scope :
         {Scope(), Scope{.steps = NumberSet{2}}, Scope{.range = TimeRange{203, 817}}, Scope{NumberSet{9}}}) {
        QVERIFY(!answerOf(*findView("summary"), {*job, scope, {}, {}}).charts.empty());
        for (const Analysis& analysis : analyses()) {
            const Table table = answerOf(analysis, {*job, scope, {}, {}}).table;
            QVERIFY(
                std::ranges::all_of(table.rows, [&](const Row& row) { return row.size() == table.columns.size(); }));
            if (table.rows.empty() || analysis.slicesOf == nullptr || analysis.name == "trace_diff_summary" ||
                analysis.name == "clock_offsets")
                continue;
            const HighlightQuery query =
                rowQuery(analysis, {},
                         filterOfRow(table, table.rows.at(analysis.name == "what_if" ? 1 : 0), analysis.keys), "row");
            const RowChoice rows = rowChoiceOf(query.recipe);
            QCOMPARE(rows.analysis, &analysis);
            QVERIFY2(resolveHighlight(rowQuery(analysis, rows.parameters, rows.filter, "row"), *job, scope)->count >
                             0 ||
                         !scope.isEverything(),
                     analysis.name.c_str());
            ++followed;
        }
    }
    QVERIFY(followed > 40);
}

} // namespace traceloom::test

#include "hta_tables_test.moc"
