#include "core/analysis/ranks/rank_order.h"
#include "core/explorer/job_changes.h"
#include "tests/support/host_program.h"
#include "tests/support/test_registry.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace traceloom::test {

class RanksTest : public QObject {
    Q_OBJECT

    // Two steps, each with a kernel and an all-reduce.
    static HostProgram worker(const HostProgram::Setup& setup, Nanos kernel = 500, int firstStep = 1)
    {
        HostProgram program(setup);
        for (int i = 0; i < 2; ++i)
            program.range("ProfilerStep#" + std::to_string(firstStep + i), [&] {
                program.kernel("gemm", kernel).allReduce(setup.start + 1000 * Nanos(i + 1), firstStep + i);
            });
        return program;
    }
    // The events of both, one after the other or by time.
    static std::string merged(const HostProgram& a, const HostProgram& b, bool isByTime)
    {
        QStringList events;
        for (const HostProgram* program : {&a, &b})
            events += QString::fromStdString(program->json()).replace("},\n", "}\n").split('\n').filter("\"ph\"");
        const auto timeOf = [](const QString& event) {
            return event.section("\"ts\": ", 1).section(',', 0, 0).toDouble();
        };
        if (isByTime)
            std::stable_sort(events.begin(), events.end(),
                             [&](const auto& x, const auto& y) { return timeOf(x) < timeOf(y); });
        return "{\"distributedInfo\": {\"rank\": 0}, \"traceEvents\": [" + events.join(",\n").toStdString() + "]}";
    }
    static std::string runsOf(const Job& job)
    {
        std::string names;
        for (const Run& run : job.runs)
            names += run.name + " " + std::to_string(run.traceCount) + ";";
        return names;
    }

private slots:
    void aMergedFileHasARankForEachProcess();
    void aMergedFilesRanksKeepTheirNumbers();
    void processesThatShareAGpuAreToldApartOrNamed();
    void aMergedFileOfGlooRanksHasTheirGroups();
    void aProcessHasARankForEachOfItsGpus();
    void aMergedCopyCountsOnce();
    void aRoundedMergedCopyCountsOnce();
    void placesInNamesNumberTheRanks();
    void replicasThatRepeatNumbersAreOtherRanks();
    void fileNamesOverruleOneWrongNumber();
    void foldersWithRisingStepsAreOneJob();
    void foldersOfOneSeriesAreOneJobWithoutStepNumbers();
    void aStrayFillMakesNoOtherProcess();
    void runsInOneFolderNeverFuse();
    void aPlaceThatComesAgainIsAnotherRun();
    void aServersGraphRecordingsAreNoRun();
    void coordinatesComeFromGroupsNamesAndTheSetting();
};

TRACELOOM_TEST(RanksTest)

void RanksTest::aMergedFileHasARankForEachProcess()
{
    // Both count their correlations from 1. In the last case they even call their GPU the same.
    for (const auto& [isByTime, device] : {std::pair(false, 1), {true, 1}, {false, 0}}) {
        const Folder folder;
        folder.write("all.json", merged(worker({}, 100), worker({.process = 101, .device = device}, 900), isByTime));
        const JobPtr job = folder.load();
        QCOMPARE(columnsOf(*job, "launch_summary", {"rank", "launches"}), "0,4 1,4");
        QCOMPARE(columnsOf(*job, "temporal_breakdown", {"compute_us"}), "200 1800");
        QCOMPARE(columnsOf(*job, "collectives", {"last_rank"}), "1 1");
        QCOMPARE(folder.load({.import = {.hasRankPerProcess = true}})->ranks.size(), 2U);
        QCOMPARE(folder.load({.import = {.keepsFilesWhole = true}})->ranks.size(), 1U);
    }
}

void RanksTest::aMergedFilesRanksKeepTheirNumbers()
{
    const auto layoutOf = [](const std::string& firstGroup, const std::string& secondGroup) {
        HostProgram first({.process = 900, .device = 0});
        HostProgram second({.process = 100, .device = 1});
        for (const auto& [program, group] : {std::pair(&first, firstGroup), {&second, secondGroup}}) {
            for (const std::string& members : {group, std::string("[0, 1, 6, 7]")})
                program->kernel("ncclKernel_AllReduce", 9, "\"Process Group Ranks\": \"" + members + '"');
        }
        const Folder folder;
        folder.write("all.json", merged(first, second, false));
        return columnsOf(*folder.load(), "rank_layout", {"rank", "device"});
    };
    QCOMPARE(layoutOf("[0, 1]", "[0, 1]"), "0,0 1,1"); // as they were joined, whatever their ids
    QCOMPARE(layoutOf("[5, 7]", "[4, 6]"), "6,1 7,0");
}

void RanksTest::processesThatShareAGpuAreToldApartOrNamed()
{
    const Folder folder;
    folder.write("all.json", merged(worker({}, 100), worker({.process = 101}, 900), true));
    QVERIFY(hasCode(*folder.load(), "mixed-processes"));
    folder.write("all.json", merged(worker({}, 100), worker({.process = 101, .firstCorrelation = 50}, 900), true));
    QCOMPARE(columnsOf(*folder.load(), "temporal_breakdown", {"compute_us"}), "200 1800");
    QCOMPARE(codesOf(folder.load()->diagnostics), "several-processes");
}

void RanksTest::aMergedFileOfGlooRanksHasTheirGroups()
{
    QJsonObject whole;
    QJsonArray events;
    for (const QFileInfo& file : QDir(dataPath("gloo-subgroups")).entryInfoList({"*.json.gz"})) {
        const ByteSourcePtr source = decoded(openFile(file.filesystemFilePath()));
        QByteArray text;
        std::array<char, 4096> piece{};
        for (std::size_t size = source->read(piece); size > 0; size = source->read(piece))
            text.append(piece.data(), qsizetype(size));
        const QJsonObject own = QJsonDocument::fromJson(text).object();
        whole = whole.isEmpty() ? own : whole;
        for (const QJsonValueConstRef event : own["traceEvents"].toArray())
            events.append(event);
    }
    whole["traceEvents"] = events;
    const Folder folder;
    folder.write("all.json", QJsonDocument(whole).toJson().toStdString());
    const auto collectivesOf = [](const JobPtr& job) { return columnsOf(*job, "collectives", {"ranks", "last_rank"}); };
    QCOMPARE(collectivesOf(folder.load()), collectivesOf(loadPath(dataPath("gloo-subgroups"))));
}

void RanksTest::aProcessHasARankForEachOfItsGpus()
{
    const auto load = [](Nanos onSecond) {
        Trace trace;
        trace.step(1, 0, 2'000'000).launch(1, 10, 5).launch(2, 20, 5).kernel("ncclKernel_AllReduce", 100, 1'000'000, 1);
        const Folder folder;
        folder.write("t.json", trace.slice("kernel", "gemm", 1, 7, 100, onSecond, "\"correlation\": 2").json());
        return folder.load();
    };
    const JobPtr job = load(900'000);
    QCOMPARE(columnsOf(*job, "rank_layout", {"rank", "device"}), "0,0 1,1");
    QCOMPARE(columnsOf(*job, "overview", {"slices", "kernels", "steps"}), "3,1,1 3,1,1");
    QCOMPARE(columnsOf(*job, "comm_comp_overlap", {"exposed_us"}), "1000 0");
    QCOMPARE(codesOf(job->diagnostics), "several-devices rank-from-order unmatched-calls");
    QCOMPARE(codesOf(load(2000)->diagnostics), "stray-devices");
}

void RanksTest::aMergedCopyCountsOnce()
{
    const Folder folder;
    const HostProgram first = worker({}, 100);
    const HostProgram second = worker({.rank = 1, .process = 101, .device = 1}, 900);
    folder.write("a.json", first.json());
    folder.write("b.json", second.json());
    folder.write("merged.json", merged(first, second, false));
    const JobPtr job = folder.load();
    QCOMPARE(columnsOf(*job, "overview", {"rank", "kernels"}), "0,4 1,4");
    QCOMPARE(codesOf(job->diagnostics), "merged-copy merged-copy");
}

void RanksTest::aRoundedMergedCopyCountsOnce()
{
    const auto run = [](int rank, Nanos extra) {
        HostProgram program({.rank = rank, .process = 100 + rank, .device = rank});
        for (int step = 1; step <= 4; ++step) {
            program.kernel("gemm", 100 * Nanos(rank + 1));
            program.trace().slice("kernel", "ncclKernel_AllReduce", rank, 20, program.now() * 1000,
                                  (step * 1000 - program.now()) * 1000 + extra);
            program.idle(step * 1000 - program.now());
        }
        return program;
    };
    for (const auto& [extra, count] : {std::pair(400, 2U), {4000, 4U}}) {
        const Folder folder;
        folder.write("a.json", run(0, extra).json());
        folder.write("b.json", run(1, extra).json());
        folder.write("merged.json", QString::fromStdString(merged(run(0, 0), run(1, 0), false))
                                        .replace("distributedInfo", "other")
                                        .toStdString());
        QCOMPARE(folder.load()->ranks.size(), count);
    }
}

void RanksTest::placesInNamesNumberTheRanks()
{
    const auto load = [](const std::function<QString(int)>& name) {
        const Folder folder;
        for (int i = 0; i < 4; ++i)
            folder.write(name(i) + ".json", worker({.rank = {}, .process = 100 + i, .device = i}).json());
        return folder.load();
    };
    const auto layoutOf = [](const JobPtr& job) { return columnsOf(*job, "rank_layout", {"rank", "device", "dp"}); };
    const JobPtr replicas = load([](int i) { return QString("TP-%1-DP-%2").arg(i % 2).arg(i / 2); });
    QCOMPARE(layoutOf(replicas), "0,0,0 1,1,0 2,2,1 3,3,1");
    QVERIFY(hasCode(*replicas, "ranks-renumbered"));
    QCOMPARE(layoutOf(load([](int i) { return QString("TP-%1-DP-%2").arg(i).arg(i / 2); })), layoutOf(replicas));
    QCOMPARE(layoutOf(load([](int i) { return QString("qwen-tp4-dp1-TP-%1").arg(i); })), "0,0, 1,1, 2,2, 3,3,");
    QCOMPARE(layoutOf(load([](int i) { return QString("lora_rank16_gpu%1").arg(i); })), "0,0, 1,1, 2,2, 3,3,");
}

void RanksTest::replicasThatRepeatNumbersAreOtherRanks()
{
    const Folder folder;
    for (int i = 0; i < 4; ++i)
        folder.write(QString("7-TP-%1-DP-%2.trace.json").arg(i % 2).arg(i / 2),
                     worker({.rank = i % 2, .process = 100 + i, .device = i, .start = i / 2 * Nanos(300)},
                            i % 2 == 0 ? 100 : 500)
                         .json());
    const JobPtr job = folder.load();
    QCOMPARE(columnsOf(*job, "rank_layout", {"rank", "device", "dp", "tp"}), "0,0,0,0 1,1,0,1 2,2,1,0 3,3,1,1");
    QCOMPARE(columnsOf(*job, "collectives", {"ranks", "last_rank"}), "2,1 2,3 2,1 2,3");
    QCOMPARE(codesOf(job->diagnostics), "ranks-renumbered");
}

void RanksTest::fileNamesOverruleOneWrongNumber()
{
    const Folder folder;
    for (int i = 0; i < 3; ++i)
        folder.write(QString("rank%1.json").arg(i), worker({.host = "h" + std::to_string(2 - i)}).json());
    const JobPtr job = folder.load();
    QCOMPARE(columnsOf(*job, "rank_layout", {"rank", "host"}), "0,h2 1,h1 2,h0");
    QVERIFY(job->runs.empty() && hasCode(*job, "ranks-renumbered"));
}

void RanksTest::foldersWithRisingStepsAreOneJob()
{
    for (const bool claimsRanks : {true, false}) {
        const Folder folder;
        for (const int step : {10, 20}) {
            for (int rank = 0; rank < 2; ++rank)
                folder.write(QString("iteration_%1/%2.json").arg(step).arg(rank),
                             worker({.rank = claimsRanks ? std::optional(rank) : std::nullopt,
                                     .process = 100 + rank,
                                     .start = step * Nanos(9'000'000)},
                                    500, step)
                                 .json());
        }
        const JobPtr job = folder.load();
        QCOMPARE(runsOf(*job), "");
        QCOMPARE(columnsOf(*job, "collectives", {"step", "ranks"}), "10,2 11,2 20,2 21,2");
    }
}

void RanksTest::foldersOfOneSeriesAreOneJobWithoutStepNumbers()
{
    for (const auto& [name, runs] : {std::pair("iteration_%1", 0U), {"2026-12-01_10.%1", 0U}, {"run%1", 2U}}) {
        const Folder folder;
        for (const int second : {10, 40})
            folder.write(QString(name).arg(second) + "/t.json",
                         HostProgram({.start = second * Nanos(1'000'000)}).pass().optimise().json());
        QCOMPARE(folder.load()->runs.size(), runs);
    }
}

void RanksTest::aStrayFillMakesNoOtherProcess()
{
    const Folder folder;
    folder.write("a/t.json", worker({.device = 2}).json());
    HostProgram later = worker({.device = 2, .start = 9'000'000}, 500, 10);
    later.trace().slice("gpu_memset", "Memset (Device)", 0, 7, later.now() * 1000, 1000);
    folder.write("b/t.json", later.json());
    QCOMPARE(runsOf(*folder.load()), "");
    QCOMPARE(columnsOf(*loadPath(folder.path("b")), "rank_layout", {"device"}), "2");
}

void RanksTest::aPlaceThatComesAgainIsAnotherRun()
{
    const Folder folder;
    for (int i = 0; i < 4; ++i)
        folder.write(QString("%1-TP-%2.json").arg(i / 2).arg(i % 2),
                     HostProgram({.rank = {}, .process = 100 + i, .start = i / 2 * Nanos(40'000'000)}).pass().json());
    QCOMPARE(runsOf(*folder.load()), "0-TP-0.json, … 2;1-TP-0.json, … 2;");
}

void RanksTest::runsInOneFolderNeverFuse()
{
    for (const int laterProcess : {100, 500}) {
        const Folder folder;
        for (int rank = 0; rank < 2; ++rank) {
            folder.write(QString("z%1.json").arg(rank), worker({.rank = rank, .process = 100 + rank}).json());
            folder.write(QString("a%1.json").arg(rank),
                         worker({.rank = rank, .process = laterProcess + rank, .start = 60'000'000}).json());
        }
        const JobPtr job = folder.load();
        QCOMPARE(runsOf(*job), "z0.json, … 2;a0.json, … 2;");
        QCOMPARE(job->runs.back().paths,
                 (std::vector{folder.path("a0.json").toStdString(), folder.path("a1.json").toStdString()}));
        QCOMPARE(job->steps.size(), 4U);
        QVERIFY(std::ranges::all_of(job->steps, [](const Step& step) { return step.extent.length() < 1'100'000; }));
        QVERIFY(hasCode(*job, "several-runs") && !job->collectives);
        QCOMPARE(runsOf(*folder.load({.settings = {.isOneRun = true}})), "");
    }
}

void RanksTest::aServersGraphRecordingsAreNoRun()
{
    const Folder folder;
    const QString capture = folder.write("capture_traces/graph_capture_rank_0.1.pt.trace.json", worker({}).json());
    folder.write("rank0.json", worker({.start = 60'000'000}).json());
    QCOMPARE(codesOf(folder.load()->diagnostics), "graph-recording");
    QCOMPARE(loadPath(capture)->ranks.size(), 1U);
}

void RanksTest::coordinatesComeFromGroupsNamesAndTheSetting()
{
    const JobPtr pipeline = loadPath(dataPath("gloo-pipeline"));
    QCOMPARE(columnsOf(*pipeline, "rank_layout", {"dp", "pp", "tp"}), "0,0, 0,1, 1,0, 1,1,");
    const RankOrder order = orderRanks(*pipeline, {}, "stage");
    QCOMPARE(order.at(2).position, 1U);
    QCOMPARE(order.at(1).note, "stage 1 · replica 0");
    QVERIFY(order.at(1).startsGroup && !order.at(2).startsGroup && !order.at(3).startsGroup);
    QCOMPARE(columnsOf(*withSettings(*pipeline, {.layout = "dp2,pp2"}), "rank_layout", {"dp", "pp"}),
             "0,0 1,0 0,1 1,1");
    QVERIFY(hasCode(*withSettings(*pipeline, {.layout = "tp2"}), "layout-too-small"));
    QVERIFY(!parallelLayout.accepts("tp2,tp2") && !parallelLayout.accepts("tp0") && !parallelLayout.accepts("cp2"));

    const auto placesOf = [](const QString& pattern) {
        const Folder folder;
        for (int rank = 0; rank < 2; ++rank)
            folder.write(pattern.arg(rank), worker({.rank = rank}).json());
        return columnsOf(*folder.load(), "rank_layout", {"dp", "pp", "tp"});
    };
    QCOMPARE(placesOf("dp0_pp1_tp%1_rank%1.json"), "0,1,0 0,1,1");
    QCOMPARE(placesOf("llama_tp2_step%1.json"), ",, ,,"); // a size
}

} // namespace traceloom::test

#include "ranks_test.moc"
