#include "core/analysis/registry.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

namespace traceloom::test {

class KinetoTest : public QObject {
    Q_OBJECT

    static ImportedTrace importGzip(std::string bytes, std::size_t piece = 1 << 20)
    {
        return importTrace(std::make_unique<TextSource>(std::move(bytes), piece), "trace.json.gz");
    }

private slots:
    void keepsEveryNanosecondAndEveryArg();
    void idsDoNotMultiplyArgSets();
    void readsOldTraces();
    void theCategoryDecidesWhatIsWork();
    void aThreadAndAStreamMayHaveTheSameIds();
    void readsMembersAfterTheEvents();
    void readsInstantsCountersAndFlows();
    void theChunkSizeNeverChangesTheResult();
    void aCutFileKeepsTheEventsBeforeTheCut();
    void saysWhatItLeavesOut();
    void zeroIsATimeBesideItsNeighbours();
    void tellsOtherFilesFromBrokenOnes();
    void inflatesSeveralMembersInAnyPieces();
    void reportsDamagedGzip();
};

} // namespace traceloom::test

namespace traceloom::test {

TRACELOOM_TEST(KinetoTest)

void KinetoTest::keepsEveryNanosecondAndEveryArg()
{
    const auto [rank, diagnostics, isArchive] = importText(
        R"({"traceEvents": [)"
        R"({"ph": "X", "cat": "kernel", "name": "a\"b\\c\u00b5\ud83d\ude00", "pid": 0, "tid": 7, "ts": 1712195495505582.988, "dur": 0.001,)"
        R"("args": {"External id": 5, "grid": [4, 1], "dtype": "a\nb", "correlation": 4294967297, "x": {"y": 1.50}, "Ev Idx": "none"}}]})");
    QCOMPARE(codesOf(diagnostics), "");
    QCOMPARE(rank->range(0), (TimeRange{1712195495505582988, 1712195495505582989}));
    QCOMPARE(rank->name(0), "a\"b\\cµ😀");
    const std::vector<std::pair<std::string_view, std::string>> args{
        {"External id", "5"},          {"grid", "[4, 1]"},      {"dtype", "a\nb"},
        {"correlation", "4294967297"}, {"x", R"({"y": 1.50})"}, {"Ev Idx", "none"}};
    QCOMPARE(rank->argsOf(0), args);
}

void KinetoTest::idsDoNotMultiplyArgSets()
{
    QVERIFY(importText(randomTrace(1).json()).rank->argStore.setCount() < 6);
}

void KinetoTest::readsOldTraces()
{
    const auto rank =
        importText(
            R"([)"
            R"({"ph": "X", "cat": "Operator", "name": "ProfilerStep#3", "pid": 5, "tid": "5", "ts": 100, "dur": 90},)"
            R"({"ph": "X", "cat": "Runtime", "name": "cudaLaunchKernel", "pid": 5, "tid": 5, "ts": 110, "dur": 5, "args": {"correlation": 1}},)"
            R"({"ph": "X", "cat": "Kernel", "name": "gemm", "pid": 0, "tid": "stream 7", "ts": 120, "dur": 5, "args": {"correlation": 1}},)"
            R"({"ph": "X", "cat": "Memcpy", "name": "copy", "pid": 0, "tid": "stream 7", "ts": 130, "dur": 5},)"
            R"({"ph": "X", "cat": "Trace", "name": "PyTorch Profiler", "pid": "Traces", "tid": "x", "ts": 1, "dur": 999}])")
            .rank;
    QCOMPARE(rank->size(), 4U);
    QCOMPARE(rank->tracks.size(), 2U);
    QCOMPARE(rank->tracks.front().title, "GPU 0 · stream 7");
    QCOMPARE(rank->step[sliceNamed(*rank, "gemm")], 0U);
    QCOMPARE(rank->typeOf(sliceNamed(*rank, "copy")).workClass, WorkClass::Memory);
}

void KinetoTest::theCategoryDecidesWhatIsWork()
{
    Trace trace;
    trace.op("triton op", 1, 5, R"("stream": 0)").slice("cuda_sync", "Stream Sync", 0, 7, 1, 5);
    trace.slice("mtia_ccp_events", "event_wait", 0, 7, 10, 5).slice("mtia_ccp_events", "merge", 0, 7, 20, 5);
    trace.slice("kernel", "k", 0, 7, 30, 5, R"("Collective name": "allreduce")")
        .slice("kernel", "k", 0, 7, 40, 5, R"("Collective name": "")");
    const auto rank = importText(trace.json()).rank;
    QCOMPARE(rank->work.size(), 3U);
    QCOMPARE(rank->typeOf(rank->work[1]).workClass, WorkClass::Communication);
    QCOMPARE(rank->typeOf(rank->work[2]).workClass, WorkClass::Computation);
}

void KinetoTest::aThreadAndAStreamMayHaveTheSameIds()
{
    const auto jobWithHost = [](int id) {
        return jobOf({Trace()
                          .slice("cpu_op", "aten::mm", id, id, 1000, 20'000)
                          .slice("cuda_runtime", "cudaLaunchKernel", id, id, 2000, 1000, "\"correlation\": 1")
                          .slice("kernel", "gemm", 7, 7, 5000, 9000, "\"correlation\": 1")});
    };
    const JobPtr shared = jobWithHost(7);
    const Rank& rank = *shared->ranks.front().data;
    QCOMPARE(rank.tracks.size(), 2U);
    QCOMPARE(rank.tracks[0].title, "GPU 7 · stream 7");
    QCOMPARE(rank.tracks[1].title, "thread 7");
    QCOMPARE(rank.parent[sliceNamed(rank, "gemm")], noSlice);
    for (const char* table : {"slice_stats", "critical_path", "launch_stats", "temporal_breakdown"})
        QCOMPARE(rowsOf(runAnalysis(table, *shared)), rowsOf(runAnalysis(table, *jobWithHost(700))));
}

void KinetoTest::readsMembersAfterTheEvents()
{
    Trace trace(std::nullopt);
    trace.op("a", 1, 1).member(
        R"("x": [{"a": 1}, {"b": 2}], "distributedInfo": {"pg": [{"rank": 1}], "rank": 5, "world_size": 8})");
    const auto rank =
        importText(trace.member(R"("baseTimeNanoseconds": 1751410836000000001, "host_name": "node")").json()).rank;
    QCOMPARE(rank->info.declaredRank, 5);
    QCOMPARE(rank->info.worldSize, 8);
    QCOMPARE(rank->info.baseTime, 1751410836000000001);
    QCOMPARE(rank->info.host, "node");
}

void KinetoTest::readsInstantsCountersAndFlows()
{
    Trace trace;
    trace.op("forward", 1000, 500).slice("cpu_op", "backward", Trace::hostProcess, 101, 5000, 500);
    trace.event(R"({"ph": "f", "id": 1, "pid": 100, "tid": 101, "ts": 5, "cat": "fwdbwd", "name": "fwdbwd"})");
    trace.event(R"({"ph": "s", "id": 1, "pid": 100, "tid": 100, "ts": 1, "cat": "fwdbwd", "name": "fwdbwd"})");
    trace.event(R"({"ph": "i", "s": "t", "name": "[memory]", "pid": 100, "tid": 100, "ts": 1.2,)"
                R"("args": {"Device Id": 0, "Total Allocated": 512, "Total Reserved": 2048}})");
    trace.event(R"({"ph": "C", "name": "power", "pid": 1, "ts": 4, "args": {"watts": 2.5}})");
    trace.event(R"({"ph": "C", "name": "power", "pid": 1, "ts": 2, "args": {"watts": 7}})");
    trace.event(R"({"ph": "i", "s": "g", "name": "Record Window End", "pid": "", "tid": "", "ts": 9999999})");
    const auto [rank, diagnostics, isArchive] = importText(trace.json());
    QCOMPARE(codesOf(diagnostics), "");
    QCOMPARE(rank->extent, (TimeRange{1000, 5500}));
    QCOMPARE(rank->flows.size(), 1U);
    QCOMPARE(rank->name(rank->flows.front().from), "forward");
    QCOMPARE(rank->name(rank->flows.front().to), "backward");
    QCOMPARE(rank->counters.size(), 3U);
    QCOMPARE(rank->counters[2].name, "GPU 0 · reserved memory");
    QCOMPARE(rank->counters[2].values, PackedColumn<double>{2048});
    QCOMPARE(rank->counters[0].values, (PackedColumn<double>{7, 2.5}));
}

void KinetoTest::theChunkSizeNeverChangesTheResult()
{
    // These hold what looks like the border between two events.
    Trace trace = randomTrace(7, 0, 20);
    trace.op(R"(a},{\"ph\": \"X\"})", 5, 5, R"("list": [{"a": 1}, {"b": "},{"}, {"c": [{}, {"d": 2}]}])")
        .op("z\\\\", 6, 1);
    trace.member(R"("after": [{"a": 1}, {"b": 2}, {"c": 3}], "baseTimeNanoseconds": 77)");
    const std::string json = trace.json();
    const std::string expected = dump(*importText(json).rank);
    for (std::size_t bytes = 1; bytes < 30'000; bytes += 1 + bytes / 12) {
        const auto [rank, diagnostics, isArchive] = importText(json, {.chunkBytes = bytes, .sniffBytes = 64});
        QCOMPARE(codesOf(diagnostics), "");
        QCOMPARE(dump(*rank), expected);
    }
}

void KinetoTest::aCutFileKeepsTheEventsBeforeTheCut()
{
    const std::string json = randomTrace(8, 0, 4).json();
    for (std::size_t cut = json.find("}}") + 2; cut < json.size() - 1; ++cut) {
        SliceId whole = 0;
        for (std::size_t at = json.find("}}"); at != std::string::npos && at + 2 <= cut; at = json.find("}}", at + 2))
            ++whole;
        const auto [rank, diagnostics, isArchive] =
            importText(json.substr(0, cut), {.chunkBytes = 300, .sniffBytes = 64});
        QCOMPARE(rank->size(), whole);
        QCOMPARE(diagnostics.at(0).code, "truncated-file");
    }
}

void KinetoTest::saysWhatItLeavesOut()
{
    Trace trace;
    trace.op("kept", 5'000'000'000, 1).op("negative", 5'000'000'000, -1).kernel("never timed", 0, 0);
    trace.event(R"({"ph": "X", "name": "no time", "dur": 1})").event(R"({"ph": "N", "name": "object", "ts": 1})");
    const auto [rank, diagnostics, isArchive] = importText(trace.json() + "leftover");
    QCOMPARE(rank->size(), 1U);
    QCOMPARE(codesOf(diagnostics), "trailing-bytes unread-phase invalid-time negative-duration untimed-events");
}

void KinetoTest::zeroIsATimeBesideItsNeighbours()
{
    QCOMPARE(importText(Trace().kernel("a", 0, 0).kernel("b", -5, 3).json()).rank->size(), 2U);
}

void KinetoTest::tellsOtherFilesFromBrokenOnes()
{
    for (const char* text : {"hello", R"({"rank": 1})", "[[1, 1, 512, 7]]",
                             R"({"schema": "1.0.1", "nodes": [{"id": 1}]})", "{{ template }}"})
        QCOMPARE(codesOf(importText(text).diagnostics), "not-a-trace");
    for (const char* text : {"", R"({"traceEvents": []})", "{\"traceEvents\": [{\"ph\": \"X\", \"na"})
        QCOMPARE(codesOf(importText(text).diagnostics), "unreadable-file");
}

void KinetoTest::inflatesSeveralMembersInAnyPieces()
{
    const std::string json = randomTrace(9).json();
    const std::string bytes =
        gzipped(json.substr(0, 1000)) + gzipped("") + gzipped(json.substr(1000)) + std::string(20, '\0');
    for (const std::size_t piece : {1, 7, 4096}) {
        const auto [rank, diagnostics, isArchive] = importGzip(bytes, piece);
        QCOMPARE(codesOf(diagnostics), "");
        QCOMPARE(dump(*rank), dump(*importText(json).rank));
    }
}

void KinetoTest::reportsDamagedGzip()
{
    std::string bytes = gzipped(randomTrace(9).json());
    const auto cut = importGzip(bytes.substr(0, bytes.size() / 2));
    QVERIFY(cut.rank->size() > 100);
    QVERIFY(cut.diagnostics.front().message.find("gzip stream is cut short") != std::string::npos);
    bytes[bytes.size() - 6] ^= 1;
    QCOMPARE(codesOf(importGzip(bytes).diagnostics), "damaged-compression");
}

} // namespace traceloom::test

#include "kineto_test.moc"
