#include "core/analysis/memory/gpu_memory.h"
#include "core/analysis/memory/memory_chart.h"
#include "core/analysis/memory/memory_views.h"
#include "core/analysis/registry.h"
#include "core/base/format.h"
#include "tests/support/snapshots.h"
#include "tests/support/test_registry.h"

#include <QRegularExpression>

#include <numeric>
#include <random>

namespace traceloom::test {

class MemoryTest : public QObject {
    Q_OBJECT

private slots:
    void aTraceNamesTheOutermostOperatorAndTheLine();
    void aTraceOf2021HasOnlyTotals();
    void aSnapshotNamesTheUsersFrame();
    void allViewsAgreeWithAPlainScan();
    void aRefusalSaysWhetherMemoryWasFull();
    void growthIsFoundWithAndWithoutSteps();
    void growthIsToldFromWhatComesAndGoes();
    void whatIsFreedAgainIsNoGrowth();
    void fragmentationTakesEvidence();
    void aHighRankIsNamedWithItsLine();
    void twoRunsAreComparedByFunction();
};

TRACELOOM_TEST(MemoryTest)

namespace {

constexpr std::int64_t megabyte = 1'000'000;

JobPtr jobOfSnapshots(const std::vector<Snapshot>& snapshots)
{
    const Folder folder;
    for (std::size_t rank = 0; rank < snapshots.size(); ++rank)
        folder.write(QString("rank%1.pickle").arg(rank), snapshots[rank].pickle());
    return folder.load();
}

// Each as its kind, rank, size and place.
QStringList memoryFindingsOf(const Job& job)
{
    Table table = runAnalysis("memory_findings", job, {});
    for (const char* column : {"device", "message", "at_us"})
        table.removeColumn(column);
    return QString::fromStdString(rowsOf(table)).split('\n', Qt::SkipEmptyParts);
}

QString firstMemoryMessageOf(const Job& job)
{
    const Table table = runAnalysis("memory_findings", job, {});
    return std::get<std::string>(table.rows.at(0)[table.columnIndex("message")]).c_str();
}

// The same events as a snapshot, as a trace and as a list.
struct RandomMemory {
    struct Held {
        std::int64_t bytes;
        int line; // 0 before the recording
        Nanos born;
        Nanos freed = maxTime;
    };

    explicit RandomMemory(unsigned seed)
    {
        std::mt19937 random(seed);
        std::map<std::uint64_t, std::size_t> alive;
        std::int64_t total = 0;
        trace.op("start", 0, 1);
        for (int event = -20; event < 400; ++event) {
            const Nanos time = Nanos(std::max(event, 0)) * 10'000;
            snapshot.at(time);
            if (event == 0)
                snapshot.forgetHistory();
            std::int64_t change = 1 + std::int64_t(random() % 1000);
            std::uint64_t address = 0;
            if (!alive.empty() && random() % 5 < 2) {
                const auto freed = alive.extract(std::next(alive.begin(), std::ptrdiff_t(random() % alive.size())));
                snapshot.free(address = freed.key());
                held[freed.mapped()].freed = event < 0 ? -1 : time;
                change = -held[freed.mapped()].bytes;
            } else {
                const int line = 1 + int(random() % 12);
                alive[address = snapshot.allocate(change, snapshot.inModel(line))] = held.size();
                held.push_back({change, event < 0 ? 0 : line, event < 0 ? -1 : time});
                if (event >= 0)
                    trace.host("python_function", "/job/model.py(" + std::to_string(line) + "): forward", time, 5000);
            }
            total += change;
            if (event >= 0)
                trace.event(memoryEvent(time, change, address, total, 0));
        }
    }

    std::map<std::string, std::int64_t> aliveAt(Nanos time) const
    {
        std::map<std::string, std::int64_t> byLine;
        for (const Held& own : held) {
            if (own.born <= time && time < own.freed)
                byLine[own.line == 0 ? "" : "/job/model.py(" + std::to_string(own.line) + "): forward"] += own.bytes;
        }
        return byLine;
    }

    std::int64_t totalAt(Nanos time) const
    {
        std::int64_t total = 0;
        for (const auto& entry : aliveAt(time))
            total += entry.second;
        return total;
    }

    Snapshot snapshot;
    Trace trace;
    std::vector<Held> held;
};

} // namespace

void MemoryTest::aTraceNamesTheOutermostOperatorAndTheLine()
{
    Trace trace(3);
    trace.host("python_function", "net.py(7): forward", 0, 9000)
        .host("python_function", "nn.Module: Linear_4", 100, 5000);
    trace.host("python_function", "torch/nn/linear.py(2): forward", 200, 4000);
    trace.op("aten::linear", 1000, 2000).op("aten::empty", 1500, 1000).op("aten::relu", 6000, 2000);
    trace.event(memoryEvent(2000, 300, 16, 1300, 2048)).event(memoryEvent(2100, 9999, 16, 9999, 0, -1));
    trace.event(memoryEvent(6500, 50, 32, 1350, 2048)).event(memoryEvent(7000, -300, 16, 1050, 2048));
    trace.event(memoryEvent(7500, 300, 16, 1350, 4096)).event(memoryEvent(7600, -200, 64, 1150, 4096));
    trace.event(memoryEvent(7700, 5000, 0, 1150, 4096, 0, "[OutOfMemory]"));
    const JobPtr job = jobOf({trace});
    QCOMPARE(rowsOf(runAnalysis("memory_peak", *job, {})), "3,0,1000,1350,1150,4096,6.5,5000\n");
    QCOMPARE(rowsOf(runAnalysis("memory_by_code", *job, {})), "3,0,(before the recording),,,1000\n"
                                                              "3,0,aten::linear,net.py(7): forward,1,300\n"
                                                              "3,0,aten::relu,net.py(7): forward,1,50\n");
    QCOMPARE(rowsOf(runAnalysis("memory_by_code", *job, {.range = TimeRange{0, 7650}})),
             "3,0,(before the recording),,,800\n3,0,aten::relu,net.py(7): forward,2,350\n");
    QVERIFY(rowsOf(runAnalysis("memory_allocations", *job, {}))
                .starts_with("3,0,300,aten::linear,net.py(7): forward,Linear,2,7,0x10,aten::empty"));
    QCOMPARE(memoryFindingsOf(*job), QStringList{"out_of_memory,3,5000,net.py(7): forward"});
}

void MemoryTest::aTraceOf2021HasOnlyTotals()
{
    Trace trace;
    trace.op("aten::mm", 0, 9000);
    int time = 0;
    for (const int bytes : {100, 50, -100})
        trace.event(QString(R"({"ph": "i", "name": "[memory]", "pid": 100, "tid": 100, "ts": %1, )"
                            R"("args": {"Device Type": 1, "Device Id": 0, "Bytes": %2}})")
                        .arg(++time)
                        .arg(bytes)
                        .toStdString());
    const JobPtr job = jobOf({trace});
    QCOMPARE(rowsOf(runAnalysis("memory_peak", *job, {})), "0,0,0,150,50,,2,\n");
    QCOMPARE(rowsOf(runAnalysis("memory_by_code", *job, {})), "");
}

void MemoryTest::aSnapshotNamesTheUsersFrame()
{
    Snapshot snapshot;
    snapshot.allocate(60, snapshot.inModel(5, "mlp"));
    snapshot.allocate(50, snapshot.stack({"run.py|1|main", "/src/pytorch/torch/optim/adam.py|2|step",
                                          "/usr/lib/python3.11/copy.py|3|copy", "Allocator.cpp|40|malloc"}));
    snapshot.allocate(40, snapshot.stack({"/env/site-packages/torch/x.py|4|inner"}));
    snapshot.allocate(
        30, snapshot.stack({"??|0|torch::autograd::generated::MmBackward0::apply()", "??|0|at::_ops::mm::call()"}));
    snapshot.allocate(20);
    snapshot.allocate(10, snapshot.stack({"/home/torch/Lib/train|8|fit", "/usr/include/functional|2|std::invoke()"}));
    const std::string rows =
        "0,0,mlp,/job/model.py(5): mlp,1,60\n0,0,main,run.py(1): main,1,50\n"
        "0,0,inner,/env/site-packages/torch/x.py(4): inner,1,40\n"
        "0,0,MmBackward0,MmBackward0,1,30\n0,0,,,1,20\n0,0,fit,/home/torch/Lib/train(8): fit,1,10\n";
    QCOMPARE(rowsOf(runAnalysis("memory_by_code", *jobOfSnapshots({snapshot}), {})), rows);
    // With no history at all, the blocks' stacks are all there is.
    QCOMPARE(rowsOf(runAnalysis("memory_by_code", *jobOfSnapshots({snapshot.forgetHistory()}), {})), rows);
}

void MemoryTest::allViewsAgreeWithAPlainScan()
{
    for (unsigned seed = 0; seed < 6; ++seed) {
        const RandomMemory memory(seed);
        const JobPtr job = seed % 2 == 0 ? jobOfSnapshots({memory.snapshot}) : jobOf({memory.trace});
        std::mt19937 random(seed);
        for (int round = 0; round < 10; ++round) {
            const Nanos start = Nanos(random() % 400) * 5000;
            const Nanos end = start + Nanos(random() % 390) * 5000;
            const Scope scope{.range = TimeRange{start, end}.shifted(job->extent.start)};
            std::int64_t peak = memory.totalAt(start - 1);
            for (Nanos time = start; time <= end; time += 5000)
                peak = std::max(peak, memory.totalAt(time));
            const Row row = runAnalysis("memory_peak", *job, scope).rows.at(0);
            QCOMPARE(Row(row.begin() + 2, row.begin() + 5),
                     (Row{memory.totalAt(start - 1), peak, memory.totalAt(end)}));

            std::map<std::string, std::int64_t> byLine;
            for (const Row& own : runAnalysis("memory_by_code", *job, scope).rows)
                byLine[own[3] == Cell() ? "" : std::get<std::string>(own[3])] += std::get<std::int64_t>(own[5]);
            QCOMPARE(byLine, memory.aliveAt(end));

            const ViewedMemory viewed = viewedMemoryOf(ScopedRank(job->ranks[0], scope), {*job, scope, {}, {}}).at(0);
            QCOMPARE(memoryFlameOf(viewed, {}).frames.front().total, Total(memory.totalAt(end)));
            const Areas chart = memoryChartOf(viewed, *job, {});
            QCOMPARE(std::accumulate(chart.values[chart.peak].begin(), chart.values[chart.peak].end(), 0.0),
                     double(peak));
            for (std::size_t point = 1; point < chart.times.size(); point += 7) {
                byLine = memory.aliveAt(chart.times[point]);
                QCOMPARE(chart.values[point].front(), double(byLine[""]));
                for (std::size_t series = 1; series + 1 < chart.series.size(); ++series)
                    QCOMPARE(chart.values[point][series],
                             double(byLine[std::string(chart.series[series].filter.text("where").value_or("?"))]));
            }
        }
    }
}

void MemoryTest::aRefusalSaysWhetherMemoryWasFull()
{
    const auto refused = [](std::int64_t allocated, std::int64_t request, std::int64_t free,
                            bool isExpandable = false) {
        Snapshot snapshot;
        snapshot.isExpandable = isExpandable;
        snapshot.reserve(10'000 * megabyte).allocate(allocated * megabyte, snapshot.inModel(5));
        return jobOfSnapshots({snapshot.refuse(request * megabyte, free * megabyte, snapshot.inModel(6))});
    };
    QCOMPARE(memoryFindingsOf(*refused(9500, 1000, 20)),
             QStringList{"out_of_memory,0,1000000000,/job/model.py(6): forward"});
    QVERIFY(firstMemoryMessageOf(*refused(9500, 1000, 20)).contains("was full: 9.50 GB were allocated"));
    QVERIFY(firstMemoryMessageOf(*refused(9500, 1000, 20)).contains("“model.py(5): forward” held the most"));
    QVERIFY(firstMemoryMessageOf(*refused(9950, 20, 2)).contains("was full"));
    QVERIFY(memoryFindingsOf(*refused(7000, 1000, 20)).at(0).startsWith("out_of_memory_fragmented,"));
    QVERIFY(firstMemoryMessageOf(*refused(7000, 1000, 20)).contains("expandable_segments:True"));
    QVERIFY(!firstMemoryMessageOf(*refused(7000, 1000, 20, true)).contains("expandable_segments:True"));
    QVERIFY(firstMemoryMessageOf(*refused(9900, 1000, 30'000)).contains("The GPU had room"));
    QVERIFY(firstMemoryMessageOf(*refused(100, 90'000, 2000)).contains("alone is larger than the 12.0 GB"));

    // The history has lost the largest allocation, but its block still has the stack.
    Snapshot wrapped;
    wrapped.reserve(1000).allocate(800, wrapped.inModel(1, "old"));
    wrapped.forgetHistory().allocate(150, wrapped.inModel(2));
    QVERIFY(firstMemoryMessageOf(*jobOfSnapshots({wrapped.refuse(100, 0)}))
                .contains("“model.py(1): old” held the most, 800 B"));
}

void MemoryTest::growthIsFoundWithAndWithoutSteps()
{
    for (const bool marksSteps : {false, true}) {
        QCOMPARE(memoryFindingsOf(
                     *jobOfSnapshots({MemoryTraining{.leak = 20 * megabyte, .marksSteps = marksSteps}.snapshot()})),
                 QStringList{"memory_growth,0,20000000,/job/train.py(31): step"});
        QCOMPARE(memoryFindingsOf(*jobOfSnapshots({MemoryTraining{.marksSteps = marksSteps}.snapshot()})),
                 QStringList());
        QCOMPARE(memoryFindingsOf(*jobOfSnapshots({MemoryTraining{.leak = 512, .marksSteps = marksSteps}.snapshot()})),
                 QStringList());
    }
}

void MemoryTest::growthIsToldFromWhatComesAndGoes()
{
    // Gradients live for four steps, and a step's output, whose size varies, for one.
    const auto training = [](std::int64_t leak, unsigned seed) {
        std::mt19937 random(seed);
        Snapshot snapshot;
        const Snapshot::Stack forward = snapshot.inModel(1);
        std::optional<std::uint64_t> gradients;
        std::uint64_t output = snapshot.allocate(megabyte, forward);
        for (int step = -2; step < 24; ++step) {
            if (step == 0)
                snapshot.forgetHistory();
            snapshot.annotate("ProfilerStep#" + std::to_string(step + 2), true);
            snapshot.free(std::exchange(output, snapshot.allocate(megabyte * std::int64_t(1 + random() % 9), forward)));
            gradients = gradients ? *gradients : snapshot.allocate(900 * megabyte, snapshot.stack({"t.py|5|backward"}));
            if (step % 2 == 0 && leak > 0)
                snapshot.allocate(leak, snapshot.stack({"t.py|9|log"}));
            if (step % 4 == 1)
                snapshot.free(std::exchange(gradients, std::nullopt).value_or(0));
            snapshot.annotate("ProfilerStep#" + std::to_string(step + 2), false);
        }
        return memoryFindingsOf(*jobOfSnapshots({snapshot})).join(' ');
    };
    for (unsigned seed = 0; seed < 40; ++seed) {
        QCOMPARE(training(0, seed), "");
        QVERIFY2(QRegularExpression(R"(^memory_growth,0,\d{8},t.py\(9\): log$)")
                     .match(training(40 * megabyte, seed))
                     .hasMatch(),
                 qPrintable(training(40 * megabyte, seed)));
    }
}

void MemoryTest::whatIsFreedAgainIsNoGrowth()
{
    // Layers add activations, also in a first forward pass that runs out of memory.
    QCOMPARE(memoryFindingsOf(*jobOfSnapshots({MemoryTraining{.steps = 1, .layers = 30}.snapshot()})), QStringList());
    QCOMPARE(memoryFindingsOf(*jobOfSnapshots({MemoryTraining{.steps = 0, .layers = 30, .runsOut = true}.snapshot()}))
                 .size(),
             1);

    Snapshot pipeline;
    std::vector<std::uint64_t> activations;
    for (int microbatch = 0; microbatch < 8; ++microbatch) {
        activations.push_back(pipeline.allocate(100 * megabyte, pipeline.inModel(1)));
        pipeline.free(pipeline.allocate(megabyte, pipeline.stack({"t.py|3|loss"})));
    }
    for (const std::uint64_t address : activations)
        pipeline.free(address);
    QCOMPARE(memoryFindingsOf(*jobOfSnapshots({pipeline})), QStringList());

    Snapshot layers;
    std::vector<std::uint64_t> kept(20);
    const Snapshot::Stack stack = layers.inModel(1);
    std::ranges::generate(kept, [&] { return layers.allocate(100 * megabyte, stack); });
    QCOMPARE(memoryFindingsOf(*jobOfSnapshots({layers})), QStringList());
    for (const std::uint64_t address : kept)
        layers.free(address);
    QCOMPARE(memoryFindingsOf(*jobOfSnapshots({layers})), QStringList());
}

void MemoryTest::fragmentationTakesEvidence()
{
    Snapshot growing;
    const Snapshot::Stack stack = growing.inModel(9);
    for (const std::int64_t size : {100, 110, 120, 130, 140})
        growing.free(growing.reserve(size * megabyte).allocate(size * megabyte, stack));
    QCOMPARE(memoryFindingsOf(*jobOfSnapshots({growing})),
             QStringList{"fragmentation,0,460000000,/job/model.py(9): forward"});

    // What an earlier peak has left in the cache is none, unless live blocks pin it.
    Snapshot cached;
    cached.reserve(1000 * megabyte).forgetHistory().free(cached.allocate(100 * megabyte));
    QCOMPARE(memoryFindingsOf(*jobOfSnapshots({cached})), QStringList());
    cached.allocate(megabyte, cached.inModel(3));
    QCOMPARE(memoryFindingsOf(*jobOfSnapshots({cached})),
             QStringList{"fragmentation,0,900000000,/job/model.py(3): forward"});
}

void MemoryTest::aHighRankIsNamedWithItsLine()
{
    std::vector<Snapshot> ranks(5, MemoryTraining().snapshot());
    ranks[1].allocate(3000 * megabyte, ranks[1].inModel(70, "gather"));
    QCOMPARE(memoryFindingsOf(*jobOfSnapshots(ranks)), QStringList());
    ranks[3].allocate(4500 * megabyte, ranks[3].inModel(70, "gather"));
    QCOMPARE(memoryFindingsOf(*jobOfSnapshots(ranks)), QStringList{"high_rank,3,1950000000,/job/model.py(70): gather"});
}

void MemoryTest::twoRunsAreComparedByFunction()
{
    Snapshot control;
    control.allocate(100, control.inModel(5, "mlp"));
    control.allocate(40, control.inModel(9, "norm"));
    Snapshot test;
    test.allocate(150, test.stack({"/other/model.py|6|mlp"}));
    test.allocate(20, test.stack({"/other/model.py|7|mlp"}));
    const JobPtr job =
        comparedWith(*jobOfSnapshots({control}), jobOfSnapshots({Snapshot(control).forgetHistory(), test}));
    QCOMPARE(rowsOf(runAnalysis("memory_diff", *job, {})), "model.py: mlp,100,170,70\nmodel.py: norm,40,0,-40\n");
    Parameters parameters;
    QVERIFY(!parameters.set(memoryGpu, "1:0:0") && parameters.set(memoryGpu, "test:1"));
    QCOMPARE(runAnalysis("memory_by_code", *job, {}, {}, parameters).rows.size(), 2U);
}

} // namespace traceloom::test

#include "memory_test.moc"
