#include "core/analysis/highlight/activity.h"
#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/idle/idle_gap.h"
#include "core/analysis/kernels/kernel_breakdown.h"
#include "core/analysis/overview/slice_facts.h"
#include "core/analysis/registry.h"
#include "core/analysis/stacks/flame_graph.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

namespace traceloom::test {

class StacksTest : public QObject {
    Q_OBJECT

    // Two steps that each run gemm below a module and relu below nothing, and one kernel without a launch.
    static JobPtr model()
    {
        Trace trace;
        for (const int step : {1, 2}) {
            const Nanos at = step * 1000;
            trace.step(step, at, 900).host("python_function", "nn.Module: Linear_0", at + 10, 200);
            trace.host("python_function", "linear.py(7): forward", at + 20, 150);
            trace.op("aten::mm", at + 30, 100, R"("Input Dims": [[)" + std::to_string(step) + "]]")
                .launch(step, at + 40, 10);
            trace.op("aten::relu", at + 500, 50).launch(10 + step, at + 510, 10);
            trace.kernel("gemm", at + 100, 100 * step, step).kernel("relu", at + 600, 20, 10 + step);
        }
        return jobOf({trace.kernel("orphan", 900, 7, 99)});
    }

    static Nanos totalAt(const FlameGraph& graph, const FramePath& path)
    {
        const FrameId frame = graph.deepestOn(path);
        return graph.pathOf(frame) == path ? graph.frames[frame].total.capped() : -1;
    }

    static std::vector<KernelRow> kernelRowsOf(const Job& job, KernelGrouping grouping = KernelGrouping::Name)
    {
        Parameters parameters = withKernelSettings({}, {{grouping}});
        parameters.set(hostAnnotations, "true");
        const Answer answer = answerOf(*findView("kernels"), {job, {}, parameters, {}});
        const std::span<const KernelRow> rows = answer.rows.as<KernelRow>();
        return {rows.begin(), rows.end()};
    }

    static std::string groupsOf(const Job& job, KernelGrouping grouping)
    {
        std::string text;
        for (const KernelRow& row : kernelRowsOf(job, grouping))
            text += row.name + "=" + std::to_string(row.total.capped()) + " ";
        return text;
    }

private slots:
    void aKernelSitsBelowItsLaunch();
    void cpuTimeHasNoKernels();
    void turnsAroundAndFocuses();
    void aFrameLightsExactlyItsOwnTime();
    void aFrameLightsItsWorkInARangeThatMissesTheFrame();
    void kernelsThatShortenAlikeAreToldApart();
    void kernelsGroupByWhatLaunchedThem();
    void aClassQueryFindsTheWorkOfItsInstants();
    void theWalkVisitsEveryMatchInTimeOrder();
    void factsLeadFromAKernelToItsPythonLine();
    void aBackwardKernelHasItsForwardLine();
    void gapsNameWhatWasAwaited();
    void activityIsTheMeanOfTheRanks();
};

TRACELOOM_TEST(StacksTest)

void StacksTest::aKernelSitsBelowItsLaunch()
{
    const FlameGraph graph = buildFlameGraph(*model(), {}, {});
    QCOMPARE(graph.frames.front().total, 347);
    QCOMPARE(totalAt(graph, {"ProfilerStep", "nn.Module: Linear_0", "linear.py(7): forward", "aten::mm",
                             "cudaLaunchKernel", "gemm"}),
             300);
    QCOMPARE(totalAt(graph, {"(launch not recorded)", "orphan"}), 7);
}

void StacksTest::cpuTimeHasNoKernels()
{
    const FlameGraph graph = buildFlameGraph(*model(), {}, {.metric = FlameMetric::CpuTime, .hidesPython = true});
    QCOMPARE(totalAt(graph, {"ProfilerStep"}), 1800);
    QCOMPARE(totalAt(graph, {"ProfilerStep", "aten::mm"}), 200);
    QCOMPARE(totalAt(graph, {"ProfilerStep", "aten::mm", "cudaLaunchKernel", "gemm"}), -1);
}

void StacksTest::turnsAroundAndFocuses()
{
    const JobPtr job = model();
    const FlameGraph bottomUp = buildFlameGraph(*job, {}, {.isBottomUp = true});
    QCOMPARE(totalAt(bottomUp, {"relu", "cudaLaunchKernel", "aten::relu", "ProfilerStep"}), 40);
    QCOMPARE(bottomUp.frames.front().total, 347);
    const FlameGraph callees = buildFlameGraph(*job, {}, {.focus = "cudaLaunchKernel"});
    QCOMPARE(totalAt(callees, {"cudaLaunchKernel"}), 340);
    QCOMPARE(totalAt(callees, {"cudaLaunchKernel", "relu"}), 40);
    const FlameGraph callers = buildFlameGraph(*job, {}, {.isBottomUp = true, .focus = "cudaLaunchKernel"});
    QCOMPARE(totalAt(callers, {"cudaLaunchKernel", "aten::mm"}), 300);
}

void StacksTest::aFrameLightsExactlyItsOwnTime()
{
    const JobPtr job = jobOf({randomTrace(1, 0, 40), randomTrace(2, 1, 40)});
    for (const FlameOptions& options : std::vector<FlameOptions>{{},
                                                                 {.hidesPython = true},
                                                                 {.isBottomUp = true},
                                                                 {.focus = "host1"},
                                                                 {.isBottomUp = true, .focus = "host1"}}) {
        const FlameGraph graph = buildFlameGraph(*job, {}, options);
        QVERIFY(graph.frames.size() > 3);
        for (FrameId frame = 1; frame < graph.frames.size(); ++frame) {
            if (graph.frames[frame].total == 0)
                continue;
            const HighlightPtr highlight = resolveHighlight(frameQuery(graph, frame), *job, {});
            QCOMPARE(buildFlameGraph(*job, {}, {}, highlight.get()).frames.front().lit, graph.frames[frame].total);
        }
    }
}

void StacksTest::aFrameLightsItsWorkInARangeThatMissesTheFrame()
{
    const JobPtr job = model();
    const Scope scope{.range = TimeRange{2250, 2280}};
    const FlameGraph graph = buildFlameGraph(*job, scope, {.hidesPython = true});
    const HighlightPtr highlight =
        resolveHighlight(frameQuery(graph, graph.deepestOn({"ProfilerStep", "aten::mm"})), *job, scope);
    QCOMPARE(buildFlameGraph(*job, scope, {}, highlight.get()).frames.front().lit, 30);
}

void StacksTest::kernelsThatShortenAlikeAreToldApart()
{
    Trace trace;
    trace.kernel("void ns::apply<4, MulFunctor<float>>(int)", 1, 3)
        .kernel("void ns::apply<4, AddFunctor<float>>(int)", 5, 2);
    const std::vector<KernelRow> rows = kernelRowsOf(*jobOf({trace.kernel("void lone<Functor>()", 9, 1)}));
    QCOMPARE(rows[0].label, "ns::apply · MulFunctor");
    QCOMPARE(rows[1].label, "ns::apply · AddFunctor");
    QCOMPARE(rows[2].label, "lone");
}

void StacksTest::kernelsGroupByWhatLaunchedThem()
{
    const JobPtr job = model();
    QCOMPARE(groupsOf(*job, KernelGrouping::Operator), "aten::mm=300 aten::relu=40 (no operator)=7 ");
    QCOMPARE(groupsOf(*job, KernelGrouping::OperatorAndShapes),
             "aten::mm [[2]]=200 aten::mm [[1]]=100 aten::relu (shapes not recorded)=40 (no operator)=7 ");
    QCOMPARE(groupsOf(*job, KernelGrouping::Annotation), "ProfilerStep=340 (no annotation)=7 ");
    QCOMPARE(groupsOf(*job, KernelGrouping::ModuleInstance), "Linear_0=300 (no module)=47 ");
}

void StacksTest::aClassQueryFindsTheWorkOfItsInstants()
{
    const JobPtr job =
        jobOf({Trace().kernel("gemm", 10, 50).kernel("ncclHidden", 20, 40, 0, 8).kernel("ncclExposed", 50, 20, 0, 9)});
    const HighlightPtr exposed =
        resolveHighlight(classQuery("exposed", {communicationBit, computationBit}, communicationBit), *job, {});
    QCOMPARE(exposed->ranks.at(0).matches, PackedColumn<SliceId>{sliceNamed(*job->ranks.front().data, "ncclExposed")});
}

void StacksTest::theWalkVisitsEveryMatchInTimeOrder()
{
    const JobPtr job = jobOf({randomTrace(3, 0), randomTrace(3, 1).member(R"("baseTimeNanoseconds": 5)")});
    const HighlightPtr highlight = resolveHighlight(nameQuery("gemm", "gemm"), *job, {});
    const std::optional<SliceRef> first = highlight->neighbour(*job, std::nullopt, 0, true);
    std::optional<SliceRef> at = first;
    Nanos time = 0;
    for (std::int64_t ordinal = 1; ordinal <= highlight->count; ++ordinal) {
        QCOMPARE(highlight->ordinalOf(*job, *at), ordinal);
        QVERIFY(job->findRank(at->rank)->range(at->slice).start >=
                std::exchange(time, job->findRank(at->rank)->range(at->slice).start));
        const std::optional<SliceRef> next = highlight->neighbour(*job, at, 0, true);
        QCOMPARE(highlight->neighbour(*job, next, 0, false), at);
        at = next;
    }
    QVERIFY(highlight->count > 20);
    QCOMPARE(at, first);
}

void StacksTest::factsLeadFromAKernelToItsPythonLine()
{
    const JobPtr job = model();
    const Rank& rank = *job->ranks.front().data;
    const SliceFacts facts = sliceFacts(*job, {}, {0, sliceNamed(rank, "gemm")});
    QCOMPARE(facts.callers.size(), 5U);
    QCOMPARE(rank.name(facts.pythonLine), "linear.py(7): forward");
    QCOMPARE(rank.name(facts.shapedOperator), "aten::mm");
    QCOMPARE(facts.calls.stats.count, 2);
    QCOMPARE(facts.calls.longerCalls, 1);
    QCOMPARE(rank.duration[facts.calls.slowest.slice], 200);
    const SliceFacts step = sliceFacts(*job, {}, {0, sliceNamed(rank, "ProfilerStep#1")});
    QCOMPARE(step.selfTime, 650);
    QCOMPARE(step.workTime, 120);
}

void StacksTest::aBackwardKernelHasItsForwardLine()
{
    Trace trace;
    trace.host("python_function", "net.py(3): forward", 500, 1500).op("aten::mm", 1000, 500);
    trace.slice("cpu_op", "MmBackward0", Trace::hostProcess, 101, 5000, 500)
        .launch(1, 5100, 10, 101)
        .kernel("gemm", 6000, 10, 1);
    trace.event(R"({"ph": "s", "id": 1, "pid": 100, "tid": 100, "ts": 1, "cat": "fwdbwd"})");
    const JobPtr job =
        jobOf({trace.event(R"({"ph": "f", "id": 1, "pid": 100, "tid": 101, "ts": 5, "cat": "fwdbwd"})")});
    const Rank& rank = *job->ranks.front().data;
    const SliceFacts facts = sliceFacts(*job, {}, {0, sliceNamed(rank, "gemm")});
    QCOMPARE(rank.name(facts.forwardOperator), "aten::mm");
    QCOMPARE(rank.name(facts.pythonLine), "net.py(3): forward");
}

void StacksTest::gapsNameWhatWasAwaited()
{
    Trace trace;
    trace.launch(1, 100, 10)
        .launch(2, 200, 10)
        .launch(3, 300, 10)
        .op("load batch", 10'000, 890'000)
        .launch(4, 900'000, 10);
    trace.kernel("a", 1000, 1000, 1).kernel("b", 3000, 1000, 2).kernel("ncclKernel", 3000, 97'000, 0, 20);
    const JobPtr job = jobOf({trace.kernel("c", 101'000, 1000, 3).kernel("d", 905'000, 1000, 4)});
    const JobRank& entry = job->ranks.front();
    const std::array<TrackId, 1> stream{0};
    QCOMPARE(longestIdleGap(entry, stream, {2500, 2501})->cause, GapCause::BackToBack);
    QCOMPARE(entry.data->name(longestIdleGap(entry, stream, {50'000, 50'001})->awaited), "ncclKernel");
    QVERIFY(!longestIdleGap(entry, {}, {50'000, 50'001}));
    const IdleGap longest = *longestIdleGap(entry, {}, job->extent);
    QCOMPARE(longest.range, (TimeRange{102'000, 905'000}));
    QCOMPARE(longest.cause, GapCause::HostWait);
    QCOMPARE(entry.data->name(longest.hostActivity.front().first), "load batch");
}

void StacksTest::activityIsTheMeanOfTheRanks()
{
    const JobPtr job =
        jobOf({Trace(0).kernel("gemm", 0, 204'800), Trace(1).kernel("gemm", 0, 102'400).kernel("nccl", 204'700, 50)});
    const HighlightPtr highlight = resolveHighlight(nameQuery("nccl", ""), *job, {});
    const Activity activity = activityOf(*job, {}, highlight.get());
    QCOMPARE(activity.busy[0][10], 1.0F);
    QCOMPARE(activity.busy[0][2000], 0.5F);
    QCOMPARE(activity.busy[1].back(), 0.25F);
    QCOMPARE(std::ranges::count(activity.hasMatch, 1), 1);
}

} // namespace traceloom::test

#include "core/analysis/highlight/highlight_search.h"
#include "core/analysis/registry.h"
#include "stacks_test.moc"
