#include "core/analysis/highlight/highlight_search.h"
#include "core/analysis/registry.h"
#include "tests/fuzz/fuzz_checks.h"
#include "tests/support/snapshots.h"
#include "tests/support/test_registry.h"

#include <random>

namespace traceloom::test {

class SnapshotTest : public QObject {
    Q_OBJECT

private slots:
    void everyPicklerAndChunkSizeGivesTheSame();
    void pythonsOwnPickleIsRead();
    void codeIsRefusedByItsName();
    void hostilePicklesAreRefused();
    void otherPicklesArePassedOver();
    void aCutSnapshotKeepsWhatIsTrue();
    void damageNeverCrashes();
    void filesGetTheirRanks();
    void aSnapshotBesideTracesChangesNoneOfTheirTables();
    void anIndexAnswersWithoutTheSnapshots();
};

TRACELOOM_TEST(SnapshotTest)

namespace {

using namespace std::string_literals;

std::string memoryTablesOf(const Job& job, const Execution& execution = {})
{
    std::string text;
    for (const char* name : {"memory_peak", "memory_by_code", "memory_findings"})
        text += rowsOf(runAnalysis(name, job, {}, execution));
    return text;
}

JobPtr jobOfPickle(const std::string& bytes, LoadOptions options = {})
{
    const Folder folder;
    folder.write("a.pickle", bytes);
    return folder.load(std::move(options));
}

QString refusalOfPickle(const std::string& bytes)
{
    const JobPtr job = jobOfPickle(bytes);
    const Diagnostic& first = job->diagnostics.at(0);
    return job->isEmpty() && first.severity == Severity::Error ? first.message.c_str() : "it was read";
}

std::string timesOver(const std::string& text, int count)
{
    return QByteArray::fromStdString(text).repeated(count).toStdString();
}

} // namespace

void SnapshotTest::everyPicklerAndChunkSizeGivesTheSame()
{
    Snapshot snapshot = MemoryTraining{.steps = 15, .leak = 50'000'000, .marksSteps = true}.snapshot();
    snapshot.device = 2;
    const JobPtr usual = jobOfPickle(snapshot.pickle());
    QCOMPARE(usual->steps.size(), 15U);
    QVERIFY(memoryTablesOf(*usual).starts_with("0,2,800000000,4850000000,2350000000,"));
    for (const Pickler pickler : {Pickler::Python, Pickler::Native, Pickler::Unshared}) {
        for (const std::size_t chunk : {1, 37, 100'000}) {
            const JobPtr job = jobOfPickle(snapshot.pickle(pickler), {.import = {.limits = {.chunkBytes = chunk}}});
            QCOMPARE(memoryTablesOf(*job), memoryTablesOf(*usual));
        }
    }
    QCOMPARE(memoryTablesOf(*jobOfPickle(gzipped(snapshot.pickle()))), memoryTablesOf(*usual));

    // A bare list of segments, with a number that comes from the memo.
    const std::string bare = "\x80\x02]}(\x8c\x01xM\x00\x04q\x01\x8c\x0atotal_sizeh\x01ua."s;
    QCOMPARE(memoryTablesOf(*jobOfPickle(bare)), "0,0,0,0,0,1024,,\n");
}

// Python 3.11 wrote it, from simulated content in the layout of 2023: no times, and blocks with a "history".
void SnapshotTest::pythonsOwnPickleIsRead()
{
    const JobPtr job = loadPath(dataPath("simulated-old-snapshot.pickle"));
    QCOMPARE(codesOf(job->diagnostics), "snapshot-without-times");
    QCOMPARE(memoryTablesOf(*job), "0,1,1000,4500,1500,20971520,,\n"
                                   "0,1,grow,C:\\job\\net.py(7): grow,2,3500\n"
                                   "0,1,(before the recording),,,1000\n");
}

void SnapshotTest::codeIsRefusedByItsName()
{
    QVERIFY(refusalOfPickle("\x80\x02}X\x01\0\0\0acos\nsystem\nX\x02\0\0\0ls\x85Rs."s)
                .contains("names a class or a function, “os.system”"));
    QVERIFY(refusalOfPickle("\x80\x04\x8c\x05posix\x94\x8c\x06system\x94\x93.").contains("“posix.system”"));
    QVERIFY(refusalOfPickle("\x80\x04\x8f.").contains("opcode EMPTY_SET 0x8f at byte 2"));
    QVERIFY(refusalOfPickle("\x80\x04}}R.").contains("opcode REDUCE"));
    QVERIFY(refusalOfPickle("(dp0\n.").contains("protocol 2 to 5"));
}

void SnapshotTest::hostilePicklesAreRefused()
{
    std::string doubling = "\x80\x04]\x94";
    for (char level = 0; level < 100; ++level)
        doubling += {'h', level, '\x86', '\x94'};
    const std::string entry = "}(\x8c\x06"s + "action\x8c\x08snapshotu\x94";
    const std::string sharedHistories = "\x80\x04}\x8c\x0d"s + "device_traces](](" + entry + timesOver("h\0"s, 500) +
                                        "e\x94" + timesOver("h\x01", 200) + "es.";
    const std::vector<std::pair<std::string, const char*>> cases{
        {"\x80\x04]\x94h\0a."s, "has a cycle"},
        {"\x80\x04}\x94(K\x01]h\0au."s, "has a cycle"},
        {"\x80\x04]\x94h\0\x85"s + "a.", "has a cycle"},
        {doubling + ".", "shares its parts"},
        {sharedHistories, "shares its lists"},
        {"\x80\x04X\xff\xff\xff\xff", "claims to be 4.29 GB long"},
        {"\x80\x04]r\xff\xff\xff\xff.", "far beyond"},
        {"\x80\x04j\xff\xff\xff\x7f.", "never stored"},
        {"\x80\x04" + std::string(3'000'000, ']'), "limit of memory"},
        {"\x80\x04"
         "e.",
         "lacks its operands"},
        {"\x80\x04}(K\x01u.", "a key has no value"},
        {"\x80\x04NN.", "other than one value"}};
    for (const auto& [bytes, cause] : cases)
        QVERIFY2(refusalOfPickle(bytes).contains(cause), qPrintable(cause + (": " + refusalOfPickle(bytes))));

    Snapshot huge;
    for (int i = 0; i < 100; ++i)
        huge.allocate(std::int64_t(1) << 54);
    QVERIFY(refusalOfPickle(huge.pickle()).contains("sizes add up"));
}

void SnapshotTest::otherPicklesArePassedOver()
{
    const Folder folder;
    folder.write("rank0.json", Trace().op("a", 0, 10).json());
    folder.write("data.pkl", "\x80\x02"s + "ctorch\nFloatStorage\n.");
    folder.write("words.pickle", "\x80\x04]K\x01"
                                 "a.");
    const JobPtr job = folder.load();
    QCOMPARE(codesOf(job->diagnostics), "not-a-trace not-a-trace");
    QVERIFY(job->diagnostics.front().message.find("torch.FloatStorage") != std::string::npos);
}

void SnapshotTest::aCutSnapshotKeepsWhatIsTrue()
{
    const Snapshot snapshot = MemoryTraining{.steps = 1, .layers = 1, .marksSteps = true}.snapshot();
    for (const Pickler pickler : {Pickler::Python, Pickler::Native}) {
        const std::string whole = snapshot.pickle(pickler);
        const DeviceHistory full = importText(whole).rank->memory->devices.at(0);
        std::set<Moment> counts;
        for (std::size_t size = 2; size < whole.size(); ++size) {
            const ImportedTrace cut = importText(whole.substr(0, size));
            QVERIFY(!cut.diagnostics.empty());
            if (!cut.rank) {
                QVERIFY2(size < whole.find("device_traces") + 20, qPrintable(QString::number(size)));
                continue;
            }
            QCOMPARE(cut.diagnostics.front().code, "truncated-file");
            const DeviceHistory& own = cut.rank->memory->devices.at(0);
            counts.insert(own.lastMoment());
            if (own.lastMoment() == 0)
                QCOMPARE(own.allocated.front(), full.allocated.back());
            else if (own.reserved.empty())
                QCOMPARE(own.allocated.back(), full.allocated[own.lastMoment()] - full.allocated.front());
            else
                QCOMPARE(own.allocated, full.allocated);
        }
        QCOMPARE(counts.size(), full.times.size());
    }
}

void SnapshotTest::damageNeverCrashes()
{
    std::mt19937 random(19);
    const Snapshot snapshot = MemoryTraining{.steps = 1, .layers = 1, .marksSteps = true, .runsOut = true}.snapshot();
    for (int round = 0; round < 300; ++round) {
        std::string bytes = snapshot.pickle(Pickler(round % 3));
        for (int changes = 1 + round % 3; changes > 0; --changes)
            bytes[random() % bytes.size()] = round % 2 == 0 ? char(random()) : bytes[random() % bytes.size()];
        QVERIFY_THROWS_NO_EXCEPTION(fuzz::checkBinaryReaders(bytes));
    }
}

void SnapshotTest::filesGetTheirRanks()
{
    const auto holding = [](std::int64_t bytes, Nanos time = 0) {
        Snapshot snapshot;
        snapshot.at(time).allocate(bytes);
        return snapshot.pickle();
    };
    const Folder folder;
    folder.write("step_10/000003_step_10.pickle", holding(30));
    folder.write("step_9_exit/000003_step_9.pickle", holding(31, 5000));
    folder.write("rank0_memory_snapshot.pickle", holding(1));
    folder.write("dump_snapshot.pickle", holding(10, 2000));
    const JobPtr job = folder.load();
    QCOMPARE(rowsOf(runAnalysis("memory_peak", *job, {})), "0,0,0,1,1,0,0,\n1,0,0,10,10,0,2,\n3,0,0,31,31,0,5,\n");
    QCOMPARE(codesOf(job->diagnostics), "earlier-snapshot rank-from-order missing-ranks");
}

void SnapshotTest::aSnapshotBesideTracesChangesNoneOfTheirTables()
{
    const Folder folder;
    Trace trace(2);
    trace.member(R"("baseTimeNanoseconds": )" + std::to_string(Snapshot::epoch));
    trace.step(1, 1'000'000, 1'000'000).op("aten::mm", 1'200'000, 100'000).step(2, 2'000'000, 1'000'000);
    trace.event(memoryEvent(1'250'000, 512, 8, 512, 1024));
    folder.write("rank2.json", trace.json());
    const auto tablesOfTime = [](const Job& job) {
        return rowsOf(runAnalysis("overview", job, {})) + rowsOf(runAnalysis("step_times", job, {}));
    };
    const std::string alone = tablesOfTime(*folder.load());

    Snapshot snapshot;
    const std::uint64_t early = snapshot.allocate(900);
    snapshot.free(early).at(1'250'000).allocate(500, snapshot.inModel(5));
    snapshot.at(2'500'000).allocate(70);
    folder.write("dump_snapshot.pickle", snapshot.pickle());
    const JobPtr job = folder.load({.withLayouts = true});
    QCOMPARE(tablesOfTime(*job), alone);
    QCOMPARE(rowsOf(runAnalysis("memory_peak", *job, {})), "2,0,0,900,570,0,-1000,\n");
    QCOMPARE(rowsOf(runAnalysis("memory_peak", *job, {.steps = NumberSet{1}})), "2,0,0,500,500,0,250,\n");

    Parameters parameters;
    parameters.set(*findParameter("memory_at"), "end");
    const HighlightPtr lit = resolveHighlight(
        rowQuery(*findAnalysis("memory_by_code"), parameters, {{"name", std::string("forward")}}, ""), *job, {});
    QCOMPARE(lit->ranks.at(2).matches, PackedColumn<SliceId>{sliceNamed(*job->ranks[0].data, "aten::mm")});
    parameters.set(*findParameter("memory_from"), "trace");
    QCOMPARE(rowsOf(runAnalysis("memory_peak", *job, {}, {}, parameters)), "2,0,0,512,512,1024,250,\n");
}

void SnapshotTest::anIndexAnswersWithoutTheSnapshots()
{
    const Folder index;
    std::string expected;
    {
        const Folder folder;
        folder.write("rank0.pickle", MemoryTraining{.leak = 50'000'000}.snapshot().pickle());
        folder.write("rank1.pickle", MemoryTraining{.layers = 16, .runsOut = true}.snapshot().pickle());
        expected = memoryTablesOf(*folder.load());
        QCOMPARE(memoryTablesOf(*folder.load({.memory = 1})), expected);
        folder.load({.indexFolder = index.path("job").toStdString()});
    }
    QVERIFY(expected.find("memory_growth") != std::string::npos);
    QCOMPARE(memoryTablesOf(*loadPath(index.path("job"))), expected);
}

} // namespace traceloom::test

#include "snapshot_test.moc"
