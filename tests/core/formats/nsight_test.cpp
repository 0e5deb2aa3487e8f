#include "core/analysis/registry.h"
#include "tests/support/format_samples.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QDir>

namespace traceloom::test {

class NsightTest : public QObject {
    Q_OBJECT

    static std::string exportWith(const std::string& rows);
    static JobPtr load(const std::string& rows)
    {
        const Folder folder;
        writeDatabase(folder.path("a.sqlite"), exportWith(rows));
        return folder.load();
    }
    static std::string table(const char* name, const JobPtr& job) { return rowsOf(runAnalysis(name, *job)); }

private slots:
    void aWholeGraphIsOnePieceOfWork();
    void timesMayCountFrom1970();
    void aStreamWaitsForTheRightRecord();
    void waitsLieOnTheGpuOfTheirContext();
    void rowsInAWriteAheadLogAreRead();
    void aLogThatCannotBeReadIsReported();
};

TRACELOOM_TEST(NsightTest)

// `rows` may write KERNELS, CALLS, GRAPHS, RECORDS and WAITS for the start of an INSERT. All are of the process 0.
std::string NsightTest::exportWith(const std::string& rows)
{
    QString sql = "CREATE TABLE StringIds (id, value);"
                  "INSERT INTO StringIds VALUES (1, 'gemm'), (2, 'cudaLaunchKernel'), (3, 'cudaGraphLaunch'),"
                  "  (4, 'cudaEventRecord'), (5, 'cudaStreamWaitEvent'), (6, 'ncclAllReduce');";
    QString inserts = QString::fromStdString(rows);
    const std::tuple<const char*, QString, const char*> tables[] = {
        {"KERNELS", "KERNEL", "start, end, deviceId, contextId, streamId, correlationId, demangledName"},
        {"CALLS", "RUNTIME", "start, end, correlationId, nameId"},
        {"GRAPHS", "GRAPH_TRACE", "start, end, deviceId, streamId, correlationId, graphId"},
        {"RECORDS", "CUDA_EVENT", "contextId, streamId, correlationId, eventId, eventSyncId"},
        {"WAITS", "SYNCHRONIZATION",
         "start, end, deviceId, contextId, streamId, correlationId, syncType, eventId, eventSyncId"}};
    for (const auto& [word, kind, columns] : tables) {
        sql += "CREATE TABLE CUPTI_ACTIVITY_KIND_" + kind + " (" + columns + ");";
        inserts.replace(word, "INSERT INTO CUPTI_ACTIVITY_KIND_" + kind + " VALUES");
    }
    return (sql + inserts).toStdString();
}

void NsightTest::aWholeGraphIsOnePieceOfWork()
{
    // The second has its nodes too, the third begins on the host, and the fourth has no times.
    const JobPtr job = load("CALLS (0, 500, 1, 3), (600, 700, 2, 3), (800, 900, 3, 3);"
                            "GRAPHS (1000, 5000, 2, 7, 1, 9), (6000, 9000, 2, 7, 2, 9), (10000, 11000, 2147483647, 7, "
                            "3, 9), (0, 0, 2, 7, 4, 9);"
                            "KERNELS (6000, 8000, 2, 1, 7, 2, 1);");
    QCOMPARE(table("kernel_stats", job),
             "0,COMPUTATION,CUDA graph 9,2,5,1,4,2.5,2.12132\n0,COMPUTATION,gemm,1,2,2,2,2,0\n");
    QCOMPARE(codesOf(job->diagnostics), "whole-graphs untimed-events unread-data");
    const Rank& rank = *job->ranks[0].data;
    QCOMPARE(rank.meaning.streams.size(), 1U);
    QCOMPARE(rank.start[rank.launch[rank.work[2]]], 800);
}

void NsightTest::timesMayCountFrom1970()
{
    const std::string session =
        "CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT 1800000000000000000 AS utcEpochNs;";
    const std::string normalized = "KERNELS (1800000000000001000, 1800000000000003000, 0, 1, 7, 0, 1);";
    for (const std::string& rows :
         {session + "KERNELS (1000, 3000, 0, 1, 7, 0, 1);", session + normalized, normalized}) {
        const JobPtr job =
            load(rows + "CREATE TABLE TARGET_INFO_SYSTEM_ENV AS SELECT 'Hostname' AS name, 'n7' AS value;");
        QCOMPARE(codesOf(job->diagnostics), "");
        QCOMPARE(job->extent.start, 1'800'000'000'000'001'000);
        QCOMPARE(job->extent.length(), 2000);
        QCOMPARE(job->ranks[0].data->info.host, "n7");
    }
}

void NsightTest::aStreamWaitsForTheRightRecord()
{
    // One event is recorded on stream 8, on 7 and on 8 again. The wait lies between the last two.
    const std::string work = "CALLS (0, 100, 1, 4), (200, 300, 2, 2), (400, 500, 3, 4), (600, 700, 4, 5), (800, 900, "
                             "5, 4), (1000, 1100, 6, 2);"
                             "KERNELS (2000, 52000, 0, 1, 7, 2, 1), (53000, 63000, 0, 1, 20, 6, 6);";
    for (const char* waits :
         {"RECORDS (1, 8, 1, 5, NULL), (1, 7, 3, 5, NULL), (1, 8, 5, 5, NULL); WAITS (610, 690, 0, 1, 20, 4, 2, 5, "
          "NULL);",
          "RECORDS (1, 8, 1, 5, 31), (1, 7, 3, 5, 32), (1, 8, 5, 5, 33); WAITS (610, 690, 0, 1, 20, 4, 2, 5, 32);"}) {
        const JobPtr job = load(work + waits);
        const Rank& rank = *job->ranks[0].data;
        const Synchronisation& wait = rank.meaning.synchronisations.at(0);
        QCOMPARE(rank.start[wait.eventRecord], 400);
        QCOMPARE(rank.meaning.streams[wait.eventStream].name, "7");
        const std::string path = table("critical_path_bound_by", job);
        QVERIFY2(mentions(path, "gpu_compute_bound,50,") && mentions(path, "gpu_communication_bound,10,"),
                 path.c_str());
    }
}

void NsightTest::waitsLieOnTheGpuOfTheirContext()
{
    const auto devicesOfWaits = [](const JobPtr& job) {
        std::map<Nanos, std::string> byStart;
        for (const JobRank& own : job->ranks) {
            for (const Synchronisation& wait : own.data->meaning.synchronisations)
                byStart[own.data->start[wait.marker]] = own.data->tracks[own.data->trackOf(wait.marker)].process;
        }
        std::string devices;
        for (const auto& [start, device] : byStart)
            devices += device;
        return devices;
    };
    // By the context, by the stream, and by nothing.
    const JobPtr two = load(
        "KERNELS (0, 10, 2, 1, 7, 0, 1), (0, 10, 3, 2, 15, 0, 1);"
        "WAITS (1, 2, 0, 2, 4294967295, 0, 4, 0, 0), (3, 4, 0, NULL, 7, 0, 3, 0, 0), (5, 6, 0, 9, 99, 0, 3, 0, 0);");
    QCOMPARE(devicesOfWaits(two), "32");
    QVERIFY(mentions(codesOf(two->diagnostics), "unread-data"));
    QCOMPARE(devicesOfWaits(load("KERNELS (0, 10, 5, NULL, 7, 0, 1); WAITS (1, 2, 0, NULL, 99, 0, 4, 0, 0);")), "5");
}

void NsightTest::rowsInAWriteAheadLogAreRead()
{
    const Folder folder;
    writeDatabase(folder.path("a.sqlite"), exportWith("KERNELS (0, 1000, 0, 1, 7, 0, 1);"));
    writeDatabase(folder.path("a.sqlite"), "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (2000, 3000, 0, 1, 7, 0, 1)",
                  true);
    QFile::remove(folder.path("a.sqlite-shm"));
    QVERIFY(QFileInfo(folder.path("a.sqlite-wal")).size() > 0);
    const auto before = contentsOf(folder.path());
    const QFile::Permissions usual = QFile::permissions(folder.path());
    for (const QFile::Permissions permissions : {QFile::ReadOwner | QFile::ExeOwner, usual}) {
        QFile::setPermissions(folder.path(), permissions);
        const JobPtr job = folder.load();
        QFile::setPermissions(folder.path(), usual);
        QCOMPARE(job->ranks.at(0).data->work.size(), 2U);
        QCOMPARE(codesOf(job->diagnostics), "not-a-trace");
        QVERIFY(contentsOf(folder.path()) == before);
    }
}

void NsightTest::aLogThatCannotBeReadIsReported()
{
    const Folder plain;
    writeDatabase(plain.path("a.sqlite"), exportWith("KERNELS (0, 1000, 0, 1, 7, 0, 1);"));
    writeDatabase(plain.path("a.sqlite"), "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (2000, 3000, 0, 1, 7, 0, 1)",
                  true);
    const auto bytesOf = [&](const char* name) {
        QFile file(plain.path(name));
        return file.open(QIODevice::ReadOnly) ? file.readAll().toStdString() : std::string();
    };
    const Folder packed;
    const QString database = packed.write("a.sqlite.gz", gzipped(bytesOf("a.sqlite")));
    QCOMPARE(loadPath(database)->ranks.at(0).data->work.size(), 1U);
    packed.write("a.sqlite-wal", bytesOf("a.sqlite-wal"));
    QCOMPARE(codesOf(loadPath(database)->diagnostics), "unread-log");
    QVERIFY(mentions(codesOf(packed.load()->diagnostics), "unreadable-file"));
}

} // namespace traceloom::test

#include "nsight_test.moc"
