#include "app/cli/launcher.h"
#include "tests/app/program_runner.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"

#include <QDir>
#include <QStandardPaths>

namespace traceloom::test {

class IndexCommandTest : public QObject {
    Q_OBJECT

    static QString tablesOf(const QString& path)
    {
        return runTraceloom({"report", "temporal_breakdown,kernel_stats,culprits", path, "--format", "json"}).out;
    }

    Folder m_job;
    Folder m_single;

private slots:
    void initTestCase();
    void aKilledRunIsResumed();
    void twoWritersAtOnce();
    void tasksOfOpenMpiShareTheFiles();
    void theLauncherTellsTheShard();
    void wrongCallsAndFailures();
    void aBudgetThatWasExceededIsNamed();
    void anIndexKeepsItsRanks();
    void aSpoiltTraceCostsTheIndexNothing();
};

TRACELOOM_TEST(IndexCommandTest)

void IndexCommandTest::initTestCase()
{
    Simulation{.replicas = 48, .fault = Fault::SlowDevice, .faultyRank = 37}.write(m_job);
    QVERIFY(runTraceloom({"index", m_job.path(), "-o", m_single.path()}).out.contains("holds 96 ranks"));
    QCOMPARE(tablesOf(m_single.path()), tablesOf(m_job.path()));
    QVERIFY(runTraceloom({"report", "findings", m_single.path()}).out.contains("Rank 37"));
}

void IndexCommandTest::aKilledRunIsResumed()
{
    const Folder out;
    for (const int entries : {1, 30}) {
        QProcess writer;
        writer.start(TRACELOOM_PROGRAM, {"index", m_job.path(), "-o", out.path(), "--threads", "1"});
        while (!writer.waitForFinished(1) && QDir(out.path()).entryList({"*-summary"}).size() < entries) {
        }
        writer.kill();
        writer.waitForFinished();
        QCOMPARE(tablesOf(out.path()), tablesOf(m_job.path()));
    }
    const qsizetype missing = 96 - QDir(out.path()).entryList({"*-summary"}).size();
    QCOMPARE(runTraceloom({"report", "overview", out.path()}).err.contains("The index is missing"), missing > 0);
    out.write("left.123.traceloom-part", "half a file");
    QVERIFY(
        runTraceloom({"index", m_job.path(), "-o", out.path()}).out.startsWith(QString("Read %1 file").arg(missing)));
    QVERIFY(contentsOf(out.path()) == contentsOf(m_single.path()));
}

void IndexCommandTest::twoWritersAtOnce()
{
    const Folder out;
    QProcess other;
    other.start(TRACELOOM_PROGRAM, {"index", m_job.path(), "-o", out.path()});
    QCOMPARE(runTraceloom({"index", m_job.path(), "-o", out.path()}).status, 0);
    other.waitForFinished(120'000);
    QCOMPARE(other.exitCode(), 0);
    QVERIFY(contentsOf(out.path()) == contentsOf(m_single.path()));
}

void IndexCommandTest::tasksOfOpenMpiShareTheFiles()
{
    if (QSysInfo::kernelType() == "winnt")
        QSKIP("Open MPI does not run on Windows.");
    const QString mpirun = QStandardPaths::findExecutable("mpirun");
    QVERIFY2(!mpirun.isEmpty(), "This test takes Open MPI's mpirun, which ./dev test installs.");
    const Folder out;
    const ProgramOutcome outcome =
        runToEnd(mpirun, {"--allow-run-as-root", "--oversubscribe", "--host", "localhost:3", "--mca", "plm_rsh_agent",
                          "false", "-n", "3", TRACELOOM_PROGRAM, "index", m_job.path(), "-o", out.path()});
    QVERIFY2(outcome.status == 0, qPrintable(outcome.err));
    for (int task = 0; task < 3; ++task)
        QVERIFY2(outcome.out.contains(QString("Task %1 of 3 read 32 files").arg(task)), qPrintable(outcome.out));
    QVERIFY(contentsOf(out.path()) == contentsOf(m_single.path()));
}

void IndexCommandTest::theLauncherTellsTheShard()
{
    const auto shardUnder = [](const QString& variables) {
        QProcessEnvironment environment;
        for (const QString& variable : variables.split(' '))
            environment.insert(variable.section('=', 0, 0), variable.section('=', 1));
        const Shard shard = shardOfLauncher(environment);
        return QString("%1/%2").arg(shard.index).arg(shard.count);
    };
    const QString batch = "SLURM_JOB_ID=7 SLURM_NTASKS=16 SLURM_PROCID=0";
    QCOMPARE(shardUnder("HOME=/"), "0/1");
    QCOMPARE(shardUnder(batch), "0/1");
    QCOMPARE(shardUnder(batch + " SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=3"), "3/4");
    QCOMPARE(shardUnder(batch + " SLURM_STEP_NUM_TASKS=2 OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8"), "5/8");
    QCOMPARE(shardUnder("PMI_RANK=1 PMI_SIZE=2"), "1/2");

    // A batch script and salloc's shell have step ids of their own, with a sign or without.
    for (const char* step : {"-5", "4294967291", "-6", "4294967290"}) {
        QCOMPARE(shardUnder(batch + " SLURM_STEP_ID=" + step), "0/1");
        QCOMPARE(shardUnder(batch + " SLURM_STEP_NUM_TASKS=16 SLURM_STEP_ID=" + step), "0/1");
    }
    QCOMPARE(shardUnder(batch + " SLURM_STEP_ID=-5 PMI_RANK=0 PMI_SIZE=16"), "0/16");

    const QString first = batch + " SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4";
    const QString shell = first + " SLURM_PTY_PORT=40000";
    QCOMPARE(shardUnder(first), "0/4");
    QCOMPARE(shardUnder(shell), "0/1");
    QCOMPARE(shardUnder(shell + " PMI_RANK=0 PMI_SIZE=4"), "0/1");
    QCOMPARE(shardUnder(shell + " PMI_RANK=0 PMI_SIZE=4 MPI_LOCALRANKID=0"), "0/4");
    QCOMPARE(shardUnder(shell + " SLURM_PROCID=2"), "2/4");
    QCOMPARE(shardUnder(shell + " SLURM_TASK_PID=" + QString::number(QCoreApplication::applicationPid())), "0/4");

    if (QSysInfo::kernelType() != "linux")
        return;
    // The process that Slurm started tells a step's task from a batch script with that step's variables.
    for (const auto& [name, expected] : {std::pair("wrapper", "0/4"), {"slurm_script", "0/1"}}) {
        const Folder spool;
        QProcess task;
        task.start("sh", {spool.write(name, "echo started; read line")});
        QVERIFY(task.waitForReadyRead());
        for (const QString& step : {first, shell})
            QCOMPARE(shardUnder(step + " SLURM_TASK_PID=" + QString::number(task.processId())), expected);
        task.closeWriteChannel();
        QVERIFY(task.waitForFinished());
    }
}

void IndexCommandTest::wrongCallsAndFailures()
{
    const Folder out;
    for (const QStringList& options :
         {QStringList{"--shard", "2/2"}, {"--shard", "1"}, {"--memory", "lots"}, {"--ranks", "1"}})
        QCOMPARE(runTraceloom(QStringList{"index", m_job.path(), "-o", out.path()} + options).status, 2);
    QCOMPARE(runTraceloom({"index"}).status, 2);
    QCOMPARE(runTraceloom({"index", out.path(), "-o", out.path("index")}).status, 1);
    QCOMPARE(runTraceloom({"index", m_job.path(), "-o", out.write("file", "text")}).status, 1);
    QCOMPARE(runTraceloom({"index", out.path("absent"), "-o", out.path("index"), "--shard", "1/2"}).status, 1);
}

void IndexCommandTest::aBudgetThatWasExceededIsNamed()
{
#ifndef __linux__
    QSKIP("Only Linux gives the peak.");
#endif
    const Folder job;
    const Folder out;
    Simulation{}.write(job);
    // The job fits into 5 MB, but the program itself does not.
    for (const QStringList& command :
         {QStringList{"index", job.path(), "-o", out.path()}, {"report", "overview", job.path()}}) {
        const auto tight = runTraceloom(command + QStringList{"--memory", "5M"});
        QCOMPARE(tight.status, 0);
        QVERIFY2(tight.err.contains("of memory, which is over the budget of 5"), qPrintable(tight.err));
        QVERIFY(!runTraceloom(command + QStringList{"--memory", "2G"}).err.contains("budget"));
    }
    QCOMPARE(runTraceloom({"check", job.path(), "--strict", "--memory", "5M"}).status, 3);
}

void IndexCommandTest::anIndexKeepsItsRanks()
{
    const Folder home;
    const QString index = home.path("job.index");
    {
        const Folder cluster;
        for (unsigned rank = 0; rank < 8; ++rank)
            cluster.write(QString("r%1.json").arg(rank), randomTrace(rank, int(rank), 20).json());
        QCOMPARE(runTraceloom({"index", cluster.path(), "-o", index}).status, 0);
        QVERIFY(QFile::copy(cluster.path("r5.json"), home.path("r5.json")));
    }
    const auto before = contentsOf(index);
    const ProgramOutcome ruled =
        runTraceloom({"index", home.path(), "-o", index, "--rules", dataPath("rules-v1.json")});
    QCOMPARE(ruled.status, 1);
    QVERIFY2(ruled.err.contains("would lose 7 ranks"), qPrintable(ruled.err));
    const ProgramOutcome other = runTraceloom({"index", m_job.path(), "-o", index});
    QCOMPARE(other.status, 1);
    QVERIFY2(other.err.contains("would lose 8 ranks"), qPrintable(other.err));
    QVERIFY(contentsOf(index) == before);
}

void IndexCommandTest::aSpoiltTraceCostsTheIndexNothing()
{
    const Folder job;
    const Folder home;
    const auto traceOf = [](int rank) { return randomTrace(1, rank, 20).json(); };
    const QStringList indexing{"index", job.path(), "-o", home.path("index")};
    job.write("a/0.json", traceOf(0));
    job.write("a/1.json", traceOf(1));
    QCOMPARE(runTraceloom(indexing).status, 0);
    const auto overview = [&] { return runTraceloom({"report", "overview", home.path("index")}).out; };
    const auto before = overview();
    for (const auto& [content, cause] : {std::pair(traceOf(0), "holds rank 1 of this file"),
                                         {traceOf(1).substr(0, 2000), "is now truncated"},
                                         {traceOf(1).substr(0, 2000) + traceOf(1), "is now truncated"}}) {
        job.write("a/1.json", content);
        const ProgramOutcome outcome = runTraceloom(indexing);
        QCOMPARE(outcome.status, 1);
        QVERIFY2(outcome.err.contains(cause), qPrintable(outcome.err));
    }
    job.write("a/1.json", "");
    job.write("b/2.json", traceOf(2)); // which gives all another common folder
    QVERIFY(runTraceloom(indexing).err.contains("would lose 1 rank"));
    QVERIFY(QDir(job.path()).removeRecursively());
    QCOMPARE(overview(), before);
}

} // namespace traceloom::test

#include "index_command_test.moc"
