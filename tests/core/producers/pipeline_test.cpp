#include "core/analysis/registry.h"
#include "core/explorer/job_changes.h"
#include "core/producers/interpret.h"
#include "core/producers/producer.h"
#include "core/structure/ranks/capture_merge.h"
#include "tests/support/format_samples.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <random>
#include <set>

namespace traceloom::test {

// What holds for every format and producer, since all take one way in.
class PipelineTest : public QObject {
    Q_OBJECT

private slots:
    void everyProducersDataCanBeRead();
    void aHeaderAfterTheEventsChangesNothing();
    void aWordOrACategoryCostsNoOtherEvents();
    void pytorchsPerfettoExportNeedsNoCodeOfItsOwn();
    void countersOfTwoProcessesStayApart();
    void eachCollectiveHasItsOwnSize();
    void fillsTheTablesOfDevices();
    void rulesSeeEveryArg();
    void otherRulesNeedNoFile();
};

} // namespace traceloom::test

namespace traceloom::test {

TRACELOOM_TEST(PipelineTest)

namespace {

std::shared_ptr<const Rank> rankWithRules(std::string bytes, const WorkRules& rules)
{
    return importTrace(std::make_unique<TextSource>(std::move(bytes)), "trace", {.userRules = rules}).rank;
}

// Plain slices on three threads, some with correlations and some at the ends of flows.
std::string randomPlainTrace(unsigned seed, int from)
{
    std::mt19937 random(seed);
    const std::array names{"alpha", "beta", "gamma", "MPI_Allreduce"};
    QString text = "[";
    for (int i = 0; i < 40; ++i) {
        const int thread = int(random() % 3);
        const QString place = QString(R"("pid":1,"tid":%1,"ts":%2)").arg(thread).arg(from + 10 * i);
        text += QString(R"({"ph":"X","name":"%1",%2,"dur":%3,"args":{"correlation":%4}},)")
                    .arg(thread == 2 ? "device" : names[random() % (3 + seed % 2)], place)
                    .arg(1 + random() % 40)
                    .arg(random() % 2 * (random() % 9));
        if (random() % 2 == 0)
            text += QString(R"({"ph":"%1","bp":"e","id":%2,%3},)").arg(thread == 2 ? "f" : "s").arg(i / 8).arg(place);
    }
    return (text + "{}]").toStdString();
}

std::string dumpWithLinks(const Rank& rank)
{
    std::string text = dump(rank);
    for (const Flow& flow : rank.flows)
        text += std::to_string(flow.from) + ">" + std::to_string(flow.to) + " ";
    for (const Call& call : rank.meaning.calls.calls)
        text += "call " + std::to_string(call.slice) + " ";
    for (SliceId slice = 0; slice < rank.size(); ++slice)
        text += std::to_string(rank.captureOf(slice)) + "/" + std::to_string(rank.originOf(slice)) + " ";
    return text;
}

} // namespace

void PipelineTest::everyProducersDataCanBeRead()
{
    for (const Producer& producer : producers())
        QCOMPARE(&producerNamed(producer.name), &producer);
    QVERIFY(producerNamed("PyTorch").prepareFile != nullptr);
    QCOMPARE(producerNamed("nobody").name, "");
}

void PipelineTest::aHeaderAfterTheEventsChangesNothing()
{
    const auto fill = [](Trace trace) {
        trace.step(1, 0, 9000).launch(1, 1000, 100);
        for (const int stream : {7, 9})
            trace.slice("kernel", "k", 0, 7, 2000 + stream, 1,
                        R"("correlation": 1, "stream": )" + std::to_string(stream));
        trace.event(R"({"ph": "s", "cat": "ac2g", "name": "ac2g", "id": 1, "pid": 100, "tid": 100, "ts": 1})");
        return trace.event(R"({"ph": "f", "cat": "ac2g", "name": "ac2g", "id": 2, "pid": 0, "tid": 7, "ts": 2})");
    };
    const ImportedTrace usual = importText(fill(Trace()).json());
    for (const Trace& trace : {Trace(std::nullopt), Trace(std::nullopt).member(R"("schemaVersion": 1)")}) {
        const ImportedTrace other = importText(fill(trace).json(), {.sniffBytes = 64});
        QCOMPARE(other.rank->info.producer, "PyTorch");
        QCOMPARE(dumpWithLinks(*other.rank), dumpWithLinks(*usual.rank));
        QCOMPARE(other.rank->meaning.streams.size(), 2U);
        QCOMPARE(codesOf(other.diagnostics), "");
    }
}

void PipelineTest::aWordOrACategoryCostsNoOtherEvents()
{
    const std::string events =
        R"("traceEvents": [{"ph": "X", "cat": "kernel", "name": "k", "pid": 1, "ts": 0, "dur": 1},)"
        R"({"ph": "B", "name": "n", "pid": 2, "ts": 0}, {"ph": "E", "pid": 2, "ts": 10}]})";
    for (const auto& [head, producer] :
         {std::pair(R"({"otherData": {"schemaVersion": 2}, )", ""), {R"({"schemaVersion": 2, )", "PyTorch"}}) {
        const auto rank = importText(head + events).rank;
        QCOMPARE(rank->info.producer, producer);
        QCOMPARE(rank->duration[sliceNamed(*rank, "n")], 10'000);
    }
}

void PipelineTest::pytorchsPerfettoExportNeedsNoCodeOfItsOwn()
{
    const JobPtr job = loadPath(dataPath("pytorch.pftrace"));
    const Rank& rank = *job->ranks.front().data;
    QCOMPARE(rank.info.producer, "PyTorch");
    QCOMPARE(rank.steps.size(), 1U);
    std::vector<WorkClass> classes;
    for (const SliceId work : rank.work)
        classes.push_back(rank.typeOf(work).workClass);
    std::ranges::sort(classes);
    QCOMPARE(classes, (std::vector{WorkClass::Computation, WorkClass::Computation, WorkClass::Memory}));
}

void PipelineTest::countersOfTwoProcessesStayApart()
{
    const auto capture = [](int from) {
        Trace trace;
        for (const int process : {1, 2}) {
            trace.slice("cpu_op", "op", process, 1, 1000 * from, 1000);
            trace.event(QString(R"({"ph": "C", "name": "mem", "pid": %1, "ts": %2, "args": {"used": %1}})")
                            .arg(process)
                            .arg(from)
                            .toStdString());
        }
        return trace.json();
    };
    const auto merged = mergeCaptures({importText(capture(1)).rank, importText(capture(5)).rank});
    QCOMPARE(merged->counters.size(), 2U);
    QCOMPARE(merged->counters[1].owner + merged->counters[1].name, "process 2 › mem used");
    QCOMPARE(merged->counters[1].values, (PackedColumn<double>{2, 2}));

    const Folder folder;
    folder.write("trace.json", capture(1));
    QCOMPARE(rowsOf(runAnalysis("counter_stats", *folder.load({.import = {.hasRankPerProcess = true}}))),
             "0,mem used,1,1,1\n1,mem used,1,2,2\n");
}

void PipelineTest::eachCollectiveHasItsOwnSize()
{
    Trace trace(std::nullopt);
    for (const int count : {1000, 5})
        trace.slice(
            "gpu_op", "oneccl_allreduce", 1, 1, count, 2,
            QString(R"("In msg nelems": %1, "dtype": "Float", "Process Group Name": "%1")").arg(count).toStdString());
    const auto rank = importText(trace.json()).rank;
    const PackedCalls& calls = rank->meaning.calls;
    QCOMPARE(rank->info.producer, "unitrace");
    QCOMPARE(calls.calls.size(), 2U);
    QCOMPARE(calls.calls[0].bytes, 20);
    QCOMPARE(calls.calls[1].bytes, 4000);
    QCOMPARE(calls.groups.at(calls.calls[1].group).name, "1000");
}

void PipelineTest::fillsTheTablesOfDevices()
{
    Trace trace;
    trace.op("aten::mm", 0, 50, R"("Input Dims": [[2, 3]])")
        .host("cuda_runtime", "cudaEventRecord", 10, 5, R"("correlation": 4)");
    trace.host("cuda_runtime", "cudaEventSynchronize", 60, 5, R"("correlation": 5)");
    trace.slice("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 0, 9, 20, 10, R"x("memory bandwidth (GB/s)": 2.5)x");
    trace.slice("cuda_sync", "Event Sync", 0, -1, 60, 5,
                R"("correlation": 5, "wait_on_stream": 9, "wait_on_cuda_event_record_corr_id": 4)");
    const auto rank = importText(trace.json()).rank;
    const Meaning& meaning = rank->meaning;
    QCOMPARE(rank->shapesOf(sliceNamed(*rank, "aten::mm")), "[[2, 3]]");
    QVERIFY(rank->typeOf(sliceNamed(*rank, "cudaEventSynchronize")).has(Trait::Blocking));
    QVERIFY(!rank->typeOf(sliceNamed(*rank, "cudaEventRecord")).has(Trait::MayBlock));
    QCOMPARE(rank->strings[meaning.copies.at(0).kind], "Memcpy HtoD");
    QCOMPARE(meaning.copies[0].gigabytesPerSecond, 2.5);
    const Synchronisation& wait = meaning.synchronisations.at(0);
    QCOMPARE(wait.kind, Synchronisation::Kind::HostForEvent);
    QCOMPARE(rank->name(wait.eventRecord), "cudaEventRecord");
    QCOMPARE(meaning.streams[wait.eventStream].name, "9");
}

void PipelineTest::rulesSeeEveryArg()
{
    // With a header and without, a reader keeps other integers as ids.
    for (Trace trace : {Trace(), Trace(std::nullopt)}) {
        trace.kernel("k", 1, 1, 11).kernel("k", 2, 1, 12).kernel("k", 3, 1, 13);
        const auto rank = rankWithRules(trace.json(), {{.result = WorkClass::Memory, .args = {"correlation=12"}},
                                                       {.result = WorkClass::Other, .args = {"*=13"}}});
        QCOMPARE(rank->typeOf(0).workClass, WorkClass::Computation);
        QCOMPARE(rank->typeOf(1).workClass, WorkClass::Memory);
        QCOMPARE(rank->typeOf(2).workClass, WorkClass::Other);
    }
}

void PipelineTest::otherRulesNeedNoFile()
{
    const std::vector<WorkRules> choices{{},
                                         {{.result = WorkClass::Computation, .names = {"device"}}},
                                         {{.result = WorkClass::Memory, .names = {"beta", "gemm", "fusion.1", "load"}}},
                                         {{.result = WorkClass::Communication, .threads = {"2", "7"}},
                                          {.result = WorkClass::Other, .names = {"alpha"}}}};
    std::vector<std::vector<std::string>> ranks{{randomTrace(3, 0, 40).json()}, {perfettoSample(3)}, {xplaneSample(2)}};
    for (unsigned seed = 0; seed < 6; ++seed)
        ranks.push_back({randomPlainTrace(seed, 0)});
    ranks.push_back({randomPlainTrace(7, 0), randomPlainTrace(9, 1000)});
    for (const std::vector<std::string>& captures : ranks) {
        const auto read = [&](const WorkRules& rules) {
            const auto first = rankWithRules(captures.front(), rules);
            return captures.size() == 1 ? first : mergeCaptures({first, rankWithRules(captures.back(), rules)});
        };
        std::set<std::string> outcomes;
        for (const WorkRules& before : choices) {
            for (const WorkRules& after : choices) {
                const std::string expected = dumpWithLinks(*read(after));
                QCOMPARE(dumpWithLinks(withRules(withRules(*read(before), choices[1]), after)), expected);
                outcomes.insert(expected);
            }
        }
        QVERIFY(outcomes.size() > 1);
    }
}

} // namespace traceloom::test

#include "pipeline_test.moc"
