#include "core/analysis/engine/table_writer.h"
#include "core/analysis/registry.h"
#include "core/layout/rank_layout.h"
#include "core/structure/calls/collectives.h"
#include "core/structure/ranks/capture_merge.h"
#include "tests/fuzz/fuzz_checks.h"
#include "tests/support/format_samples.h"
#include "tests/support/proto.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QDir>

namespace traceloom::test {

class FormatsTest : public QObject {
    Q_OBJECT

    static std::string table(const char* name, const JobPtr& job) { return rowsOf(runAnalysis(name, *job)); }
    static JobPtr loadBytes(const std::string& bytes, const LoadOptions& options = {})
    {
        const Folder folder;
        folder.write("file", bytes);
        return folder.load(options);
    }
    static std::string packet(Proto content) { return Proto().part(1, content.number(10, 2)).bytes(); }

private slots:
    void adviceOnPyTorchIsKeptForPyTorch();
    void capturesKeepTheirOps();
    void perfettoFollowsClocksStateAndLaunches();
    void perfettoReadsTracksFlowsAndLegacyEvents();
    void perfettoSaysWhatItLeavesOut();
    void xplaneGivesTheTablesOfTensorBoard();
    void xplaneFoldersCountEachCaptureOnce();
    void cutFilesKeepWhatCameBefore();
    void nsightHasARankForEachProcess();
    void nsightExplainsWhatItCannotRead();
    void otf2PairsMessagesAndCollectives();
    void otf2OpensOnceByAnyOfItsFiles();
    void foldedStacksOpenTheRightWayUp();
    void foldedStacksMayBeSavedByAnyEditor();
};

TRACELOOM_TEST(FormatsTest)

void FormatsTest::perfettoFollowsClocksStateAndLaunches()
{
    const std::string plain = perfettoSample(3);
    const QByteArray zlib = qCompress(QByteArray::fromStdString(plain)).mid(4);
    for (const std::string& bytes :
         {plain, gzipped(plain), Proto().part(1, Proto().text(50, zlib.toStdString())).bytes()}) {
        const JobPtr job = loadBytes(bytes);
        QCOMPARE(codesOf(job->diagnostics), "inferred-steps");
        QCOMPARE(table("slice_stats", job), "0,step,3,24,18,host\n0,gemm,3,6,6,device\n0,load,3,6,6,host\n");
        QCOMPARE(table("counter_stats", job), "0,bytes,3,2,6\n");
        const Rank& rank = *job->ranks[0].data;
        QCOMPARE(rank.start[rank.launch[rank.work[1]]], 5'011'000);
        QCOMPARE(rank.arg(rank.parent[rank.launch[rank.work[1]]], "round"), "1");
    }
}

void FormatsTest::perfettoReadsTracksFlowsAndLegacyEvents()
{
    const Proto nested = Proto().text(10, "a").part(11, Proto().text(10, "b").part(12, Proto().real(5, 1.5)));
    const JobPtr job = loadBytes(
        packet(Proto().number(8, 9000).part(11, Proto().number(9, 3).number(11, 5).text(23, "done").fixed(48, 1))) +
        packet(Proto().number(8, 1000).part(
            11, Proto().number(9, 1).number(11, 5).text(23, "get").fixed(47, 1).part(4, nested))) +
        packet(Proto().number(8, 3000).part(11, Proto().number(9, 2).number(11, 5))) +
        packet(Proto().part(11, Proto().number(16, 2).text(23, "old").part(
                                    6, Proto().number(2, 'X').number(3, 4).number(18, 1).number(19, 1)))) +
        packet(Proto().part(60, Proto().number(1, 5).number(5, 6).text(2, "child"))) +
        packet(Proto().part(60, Proto().number(1, 6).number(5, 5).text(2, "loop"))));
    QCOMPARE(table("slice_stats", job), "0,old,1,4,4,host\n0,get,1,2,2,host\n0,done,1,0,0,host\n");
    const Rank& rank = *job->ranks[0].data;
    const SliceId get = sliceNamed(rank, "get");
    QCOMPARE(rank.arg(get, "a.b[0]"), "1.5");
    QVERIFY(rank.tracks[rank.trackOf(get)].title.ends_with("loop › child"));
    QVERIFY(rank.flows.at(0).from == get && rank.name(rank.flows[0].to) == "done");
}

void FormatsTest::perfettoSaysWhatItLeavesOut()
{
    const Proto instant = Proto().number(9, 3);
    const JobPtr job = loadBytes(
        perfettoSample(1) + packet(Proto().text(1, "")) + packet(Proto().number(13, 2).number(8, 1).part(11, instant)) +
        packet(Proto().number(8, 1).number(58, 200).part(11, instant)) + packet(Proto().text(11, "\x0a\x7f")));
    QCOMPARE(job->sliceCount(), 3);
    QCOMPARE(codesOf(job->diagnostics), "unread-data invalid-time dropped-packets dropped-packets");
    QVERIFY(mentions(job->diagnostics[0].message, "1 packet of ftrace"));
}

void FormatsTest::xplaneGivesTheTablesOfTensorBoard()
{
    const Folder folder;
    folder.write("w-10.xplane.pb", xplaneSample(1));
    folder.write("w-2.xplane.pb", xplaneSample(2));
    const JobPtr job = folder.load();
    QCOMPARE(job->ranks.at(0).data->info.host, "w-2");
    QCOMPARE(job->extent.start, 1'700'000'000'000'000'000);
    QCOMPARE(table("dcn_collective_stats", job), "grads,recv-done.1,send.1,3.9,4.7,0.8,3,2.4,1500000,3.076923\n");
    const Table ops = runAnalysis("hlo_stats", *job);
    QVERIFY2(mentions(rowsOf(ops), "3,42,while,while.1,%while.1 = op(),,3,30,10,23.9985,7.9995,"), rowsOf(ops).c_str());
    QVERIFY2(rowsOf(ops).ends_with(",3,6.0015,2.0005,6.0015,2.0005,0.010003,4.05,0,1499.625094,1499.625094,465.544901,"
                                   "465.544901,0,0,3,HBM,false,false,false\n"),
             rowsOf(ops).c_str());
    QCOMPARE(runAnalysis("hlo_stats", *job, {.steps = NumberSet{1}}).rows.at(0)[ops.columnIndex("occurrences")],
             Cell(1));
    QCOMPARE(table("overview", job), "0,12,6,1604,1600,2\n1,6,3,802,800,1\n");
}

void FormatsTest::xplaneFoldersCountEachCaptureOnce()
{
    const Folder folder;
    QFile recorded(dataPath("jax-cpu-4-devices.xplane.pb"));
    QVERIFY(recorded.open(QIODevice::ReadOnly));
    folder.write("plugins/profile/run9/vm.xplane.pb", xplaneSample(1));
    folder.write("plugins/profile/run10/vm.xplane.pb", recorded.readAll().toStdString());
    folder.write("plugins/profile/run10/vm.trace.json.gz", gzipped(chromeSample(1)));
    const JobPtr job = folder.load();
    QCOMPARE(codesOf(job->diagnostics), "earlier-run duplicate-capture inferred-steps");
    QCOMPARE(job->ranks.size(), 4U);
    QVERIFY(table("hlo_stats", job).starts_with("1,0,all-reduce,all-reduce.2,,"));
    QCOMPARE(job->collectives->list.at(0).memberCount, 4U);
}

void FormatsTest::cutFilesKeepWhatCameBefore()
{
    for (const std::string& whole : {perfettoSample(2), xplaneSample(2)}) {
        const ImportedTrace trace = importText(whole.substr(0, whole.size() - 3));
        QVERIFY(trace.rank->size() >= 6 && mentions(codesOf(trace.diagnostics), "truncated-file"));
        for (std::size_t size = 0; size < whole.size(); size += 7)
            fuzz::checkBinaryReaders(whole.substr(0, size));
    }
    for (const char* name : {"perfetto", "xplane", "pickle"}) {
        for (const QFileInfo& input : QDir(dataPath("../fuzz/inputs/") + name).entryInfoList(QDir::Files)) {
            QFile file(input.filePath());
            QVERIFY(file.open(QIODevice::ReadOnly));
            fuzz::checkBinaryReaders(file.readAll().toStdString());
        }
    }
}

void FormatsTest::nsightHasARankForEachProcess()
{
    const Folder folder;
    writeNsightSample(folder.path("what?#.sqlite"), 1, R"(INSERT INTO StringIds VALUES (5, 'cudaLaunchKernel');
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (9, 30, (12 << 24) + 5, 5, 1);
        CREATE TABLE SCHED_EVENTS AS SELECT 1 AS start;)");
    QFile file(folder.path("what?#.sqlite"));
    QVERIFY(file.open(QIODevice::ReadOnly));
    for (const JobPtr& job : {folder.load(), loadBytes(gzipped(file.readAll().toStdString()))}) {
        QCOMPARE(table("overview", job), "0,6,2,1,0.5,2\n1,6,2,1,0.5,2\n");
        QCOMPARE(codesOf(job->diagnostics), "unread-data unread-data inferred-steps");
        for (const JobRank& rank : job->ranks)
            QCOMPARE(rank.data->duration[rank.data->launch[rank.data->work[0]]], 12 - rank.number);
        QCOMPARE(job->collectives->list.size(), 1U);
    }
    QCOMPARE(QDir(folder.path()).entryList(QDir::Files).size(), 1);
}

void FormatsTest::nsightExplainsWhatItCannotRead()
{
    const Folder folder;
    QVERIFY(mentions(loadPath(folder.write("run.nsys-rep", "closed"))->diagnostics.at(0).message,
                     "nsys export --type sqlite run.nsys-rep"));
    writeNsightSample(folder.path("nameless.sqlite"), 1, "DROP TABLE StringIds");
    QVERIFY(mentions(loadPath(folder.path("nameless.sqlite"))->diagnostics.at(0).message, "lacks the table StringIds"));
    writeNsightSample(folder.path("cut.sqlite"), 1000);
    QVERIFY(QFile::resize(folder.path("cut.sqlite"), QFileInfo(folder.path("cut.sqlite")).size() - 9000));
    const JobPtr job = loadPath(folder.path("cut.sqlite"));
    QVERIFY(mentions(job->diagnostics.at(0).message, "NVTX_EVENTS breaks off"));
    QCOMPARE(job->ranks.at(1).data->work.size(), 2000U);
}

void FormatsTest::otf2PairsMessagesAndCollectives()
{
    const Folder folder;
    const QString anchor = writeOtf2Sample(folder.path("archive"), 2);
    if (anchor.isEmpty())
        QSKIP("built without libotf2");
    const JobPtr job = loadPath(anchor);
    QCOMPARE(codesOf(job->diagnostics), "");
    QVERIFY(
        table("slice_stats", job)
            .starts_with("0,main,1,2,0.998,host\n0,MPI_Allreduce,2,0.8,0.8,host\n0,MPI_Send,2,0.202,0.202,host\n1,"));
    QVERIFY(table("temporal_breakdown", job).starts_with("0,0,0.998,1.002,2,"));
    QCOMPARE(table("counter_stats", job), "0,cycles,2,0,3000\n1,cycles,2,0,3000\n");
    QCOMPARE(job->ranks[0].layout->counter(*job->ranks[0].data, 0).values[0], 3e9);
    const std::vector<Collective>& all = job->collectives->list;
    QCOMPARE(all.size(), 4U);
    QVERIFY(all[0].isMessage && all[0].bytes == 64 && all[1].wait == 300 && all[1].last.rank == 1);

    QVERIFY(QFile::remove(folder.path("archive/run/1.evt")));
    QVERIFY(mentions(loadPath(anchor)->diagnostics.at(0).message, "location 1 are missing or damaged"));
    QVERIFY(QFile::remove(folder.path("archive/run.def")));
    QVERIFY(mentions(loadPath(anchor)->diagnostics.at(0).message, "run.def are missing or damaged"));
}

void FormatsTest::otf2OpensOnceByAnyOfItsFiles()
{
#ifndef TRACELOOM_HAS_OTF2
    QSKIP("built without libotf2");
#endif
    for (const char* part : {"", "/eztrace_log.otf2", "/eztrace_log.def", "/eztrace_log/", "/eztrace_log/0.evt"}) {
        const JobPtr job = loadPath(dataPath("mpi-halo-4-ranks") + part);
        QCOMPARE(job->ranks.size(), 4U);
        QVERIFY(mentions(table("slice_stats", job), "0,Working,1,61477.793,13609.885,host\n"));
    }
}

void FormatsTest::foldedStacksMayBeSavedByAnyEditor()
{
    const auto statsOf = [](const std::string& text, std::size_t chunkBytes) {
        const JobPtr job = loadBytes(text, {.import = {.limits = {.chunkBytes = chunkBytes, .sniffBytes = 30}}});
        return codesOf(job->diagnostics) + " " + table("slice_stats", job);
    };
    for (const std::string start : {"", "\xEF\xBB\xBF"}) {
        for (const std::string gap : {" ", "\t", " \t  "}) {
            for (const std::string end : {"\n", "\r", "\r\n", " \t\r", "\r\r\n", "  \n\n"}) {
                std::string text = start;
                text.append("main;walk").append(gap).append("5").append(end);
                text.append("main;do this").append(gap).append("2").append(end);
                text.append(start).append("main;walk").append(gap).append("1");
                const char* const expected =
                    "sample-counts 0,main,3,8,0,host\n0,walk,2,6,6,host\n0,do this,1,2,2,host\n";
                QCOMPARE(statsOf(text, 1), expected);
                QCOMPARE(statsOf(text + end, 1000), expected);
            }
        }
    }
}

void FormatsTest::foldedStacksOpenTheRightWayUp()
{
    const JobPtr samples = loadBytes("main;walk;walk 5\nmain;do this 2\nmain;walk;walk 1\n");
    QCOMPARE(table("slice_stats", samples), "0,main,3,8,0,host\n0,walk,2,6,6,host\n0,do this,1,2,2,host\n");
    QCOMPARE(codesOf(samples->diagnostics), "sample-counts");

    const std::string old = "<built-in_mm>;net.py(3):_forward 7\n";
    const auto rootOf = [](const JobPtr& job) { return std::string(job->ranks.at(0).data->name(0)); };
    QCOMPARE(rootOf(loadBytes(old)), "net.py(3):_forward");
    QCOMPARE(rootOf(loadBytes(old, {.import = {.isLeafFirst = false}})), "<built-in_mm>");
    QCOMPARE(codesOf(loadBytes("epoch 1; loss 2\nepoch 2; loss 1\n")->diagnostics), "not-a-trace no-traces");

    const Folder folder;
    folder.write("rank0.stacks.txt", old);
    folder.write("rank0.json", Trace().op("mm", 0, 7000).json());
    QCOMPARE(table("slice_stats", folder.load()), "0,mm,1,7,7,host\n");
    QCOMPARE(codesOf(folder.load()->diagnostics), "stacks-beside-trace");
}

void FormatsTest::adviceOnPyTorchIsKeptForPyTorch()
{
    const Folder folder;
    folder.write("a.json", chromeSample(2));
    const JobPtr plain = folder.load();
    for (const Analysis* view : views()) {
        const std::string advice = withAdvice(view->whenEmpty, *plain);
        QVERIFY2(!mentions(advice, "Profiler") && !mentions(advice, "torch") && !mentions(advice, "PyTorch"),
                 advice.c_str());
    }
    QVERIFY(mentions(withAdvice(noDeviceWork, *plain), "classification rules"));
    QVERIFY(mentions(withAdvice(noDeviceWork, *jobOf({randomTrace(1)})), "ProfilerActivity.CUDA"));
}

void FormatsTest::capturesKeepTheirOps()
{
    const auto rankOf = [](int rounds) { return importText(xplaneSample(rounds)).rank; };
    const auto merged = mergeCaptures({rankOf(2), rankOf(3)});
    QCOMPARE(merged->programs.runs.size(), rankOf(5)->programs.runs.size());
    for (const OpRun& run : merged->programs.runs)
        QVERIFY(run.slice == noSlice || mentions(merged->name(run.slice), merged->programs.ops[run.op].name));

    const Folder folder;
    const QString anchor = writeOtf2Sample(folder.path(), 2);
    if (anchor.isEmpty())
        return;
    const auto rank = loadPath(anchor)->ranks.at(0).data;
    QVERIFY(!rank->exchanges.empty());
    QCOMPARE(mergeCaptures({rank, rank})->exchanges.size(), 2 * rank->exchanges.size());
}

} // namespace traceloom::test

#include "formats_test.moc"
