#include "core/analysis/registry.h"
#include "core/analysis/replay/replay.h"
#include "core/analysis/what_if/what_if.h"
#include "core/base/text.h"
#include "tests/support/host_program.h"
#include "tests/support/queued_job.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"

#include <random>

namespace traceloom::test {

class ReplayTest : public QObject {
    Q_OBJECT

    static Table whatIf(const Job& job, std::string_view change, const Scope& scope = {})
    {
        Parameters parameters;
        if (!parameters.set(whatIfChange, change))
            throw std::runtime_error("no change: " + std::string(change));
        return runAnalysis("what_if", job, scope, {}, parameters);
    }
    static double valueOf(const Table& table, const char* column)
    {
        return numberIn(table.rows.at(0).at(table.columnIndex(column)));
    }
    // The error of a prediction, as a share of the step.
    static double errorOf(const QueuedJob& recorded, std::string_view change, const QueuedJob& truth)
    {
        return std::abs(valueOf(whatIf(*recorded.load(), change), "predicted_us") - truth.meanStep()) /
               recorded.meanStep();
    }
    static QueuedJob randomJob(unsigned seed)
    {
        std::mt19937 random(seed);
        const QueuedJob job{seed, int(2 + random() % 3), 3, int(2 + random() % 5), random() % 2 == 0};
        return job.with("operator", double(1 + random() % 12))
            .with("transfer", double(1 + random() % 9))
            .with("next_batch", double(1 + random() % 5));
    }

private slots:
    void readsAndWritesChanges();
    void anUnchangedReplayIsTheRecording();
    void predictsWhatASecondRunDoes();
    void anEdgeWithSlackCanBind();
    void aRankIsMendedByItsPeers();
    void aScopeSaysWhichStepsAreMeasured();
    void aFirstStepBeginsWhenEarlierWorkEnds();
    void aChangeThatFindsNothingPredictsNothing();
    void thePathAccountsForEachStepAndGoesToTheLateRank();
    void aCircleIsBrokenAndTold();
    void aMissingRankOrCounterpartIsTold();
    void theGraphDoesNotGrowWithTheKernels();
    void aGraphThatPointsOutsideItselfIsUnsound();
};

TRACELOOM_TEST(ReplayTest)

void ReplayTest::readsAndWritesChanges()
{
    for (const char* text : {"none", "rank:5=peers", "stage:2=peers", "balanced", "rank:5*1.4", "kernel:f<a*, b>*0.5",
                             "communication*0.5", "host:a;b=c*0", "host*0", "rank:1=peers;kernel:gemm*2;host*0.25"})
        QCOMPARE(changesText(parseChanges(text).value()), text);
    QCOMPARE(changesText(parseChanges(" rank: 5 = peers ; host * .5;").value()), "rank:5=peers;host*0.5");
    QCOMPARE(parseChanges("host:a;b=c*0")->front().text, "a;b=c");
    for (const char* text : {"rank:5", "rank:-1=peers", "rank:x*2", "kernel:*2", "host*-1", "host*nan", "host*1e99",
                             "stage:1*2", "balanced;what"})
        QVERIFY2(!parseChanges(text), text);
}

void ReplayTest::anUnchangedReplayIsTheRecording()
{
    for (unsigned seed = 1; seed <= 12; ++seed) {
        const Table table = whatIf(*randomJob(seed).load(), "none");
        QVERIFY(std::abs(valueOf(table, "recorded_us") - randomJob(seed).meanStep()) < 1000);
        QVERIFY(std::abs(valueOf(table, "error_pct")) < 0.05);
        QCOMPARE(codesOf(table.notes), "replay-error");
    }
    for (const char* name : {"gloo-pipeline", "gloo-subgroups", "mpi-halo-4-ranks", "jax-cpu-4-devices.xplane.pb"})
        QVERIFY2(std::abs(valueOf(whatIf(*loadPath(dataPath(name)), "none"), "error_pct")) < 0.1, name);
}

void ReplayTest::predictsWhatASecondRunDoes()
{
    for (unsigned seed = 1; seed <= 12; ++seed) {
        const QueuedJob job = randomJob(seed);
        const std::pair<const char*, QueuedJob> cases[]{
            {"rank:1*1.4", job.with("", 1.4, 1)},
            {"kernel:gemm*0.5", job.with("gemm", 0.5)},
            {"kernel:gemm*0.5;kernel:attention*2", job.with("gemm", 0.5).with("attention", 2)},
            {"communication*0.5", job.with("transfer", 0.5)},
            {"communication*3", job.with("transfer", 3)},
            {"host:next_batch*0", job.with("next_batch", 0)},
            {"host*0", job.with("next_batch", 0).with("operator", 0)},
            {"host*2", job.with("next_batch", 2).with("operator", 2)}};
        for (const auto& [change, truth] : cases) {
            const double error = errorOf(job, change, truth);
            QVERIFY2(error < 0.03, qPrintable(QString("%1, seed %2: %3").arg(change).arg(seed).arg(error)));
        }
    }
}

void ReplayTest::anEdgeWithSlackCanBind()
{
    // All transfers but the last are hidden, until the computation beside them shrinks.
    const QueuedJob job = QueuedJob().with("transfer", 5);
    const double saving = valueOf(whatIf(*job.load(), "kernel:gemm*0"), "saving_us");
    QVERIFY(saving > 600e3 && saving < 800e3);
    QVERIFY(errorOf(job, "kernel:gemm*0", job.with("gemm", 0)) < 0.01);
}

void ReplayTest::aRankIsMendedByItsPeers()
{
    for (unsigned seed = 1; seed <= 6; ++seed) {
        const QueuedJob job = randomJob(seed);
        QVERIFY(errorOf(job.with("", 1.5, 1), "rank:1=peers", job) < 0.01);
        QVERIFY(errorOf(job.with("next_batch", 9, 0), "rank:0=peers", job) < 0.01);
    }
    // Each of two slow ranks hides the other.
    const QueuedJob two = QueuedJob{.ranks = 6}.with("", 1.5, 1).with("", 1.5, 2);
    QVERIFY(errorOf(two, "rank:1=peers", two) < 0.01);
    QVERIFY(errorOf(two, "rank:1=peers;rank:2=peers", {.ranks = 6}) < 0.01);
    QVERIFY(errorOf(QueuedJob().with("", 2, 3), "balanced", QueuedJob().with("", 1.25)) < 0.01);
}

void ReplayTest::aScopeSaysWhichStepsAreMeasured()
{
    const JobPtr job =
        QueuedJob().with([](auto piece, int, int step) { return piece == "cudaFree" && step == 3 ? 8.0 : 1.0; }).load();
    const auto savingIn = [&](const Scope& scope) {
        return valueOf(whatIf(*job, "host:cudaFree*0", scope), "saving_us");
    };
    QVERIFY(std::abs(savingIn({}) - 2e6) < 5e4);
    QVERIFY(std::abs(savingIn({.steps = NumberSet{3}}) - 8e6) < 1e5);
    QCOMPARE(savingIn({.steps = NumberSet{2}}), 0.0);
}

void ReplayTest::aFirstStepBeginsWhenEarlierWorkEnds()
{
    // The GPU lags its host by 30 ms of work that was launched before the recording.
    constexpr Nanos ms = 1'000'000;
    Trace trace;
    trace.step(1, 0, ms).launch(1, ms / 2, 1000).kernel("gemm", 0, 30 * ms).kernel("gemm", 30 * ms, 10 * ms, 1);
    const Table table = whatIf(*jobOf({trace}), "kernel:gemm*0.5");
    QCOMPARE(valueOf(table, "replayed_us"), 10e6);
    QCOMPARE(valueOf(table, "predicted_us"), 5e6);
}

void ReplayTest::aChangeThatFindsNothingPredictsNothing()
{
    const JobPtr job = QueuedJob().load();
    for (const char* change : {"rank:9=peers", "stage:1=peers", "kernel:conv*0", "host:save*0", "host*0;rank:7*2"}) {
        const Table table = whatIf(*job, change);
        QCOMPARE(table.rows.at(0).at(table.columnIndex("saving_us")), Cell());
        QCOMPARE(codesOf(table.notes), "replay-error nothing-to-change");
    }
}

void ReplayTest::thePathAccountsForEachStepAndGoesToTheLateRank()
{
    const QueuedJob simulated = QueuedJob{.overlaps = false}.with("", 1.5, 2).with("next_batch", 10, 1);
    std::map<std::string, double> times;
    double sum = 0;
    for (const Row& row : runAnalysis("job_critical_path", *simulated.load()).rows) {
        times[std::to_string(std::get<std::int64_t>(row[1])) + std::get<std::string>(row[2])] += numberIn(row[3]) / 4;
        times[std::get<std::string>(row[2])] += numberIn(row[3]) / 4;
        sum += numberIn(row[3]) / 4;
    }
    QVERIFY(std::abs(sum / simulated.meanStep() - 1) < 0.002);
    // Rank 1 comes last to the first all-reduce, and rank 2 to the other three.
    for (const auto& [part, micros] : {std::pair("1host", 1030),
                                       {"1computation", 600},
                                       {"2computation", 2775},
                                       {"transfer", 400},
                                       {"unexplained", 0}})
        QVERIFY2(std::abs(times[part] / 1000 - micros) < 40, qPrintable(QString("%1 %2").arg(part).arg(times[part])));
}

void ReplayTest::aCircleIsBrokenAndTold()
{
    // Each rank's second call is the other's first, which no real job could finish.
    std::vector<Trace> traces;
    for (const int rank : {0, 1}) {
        Trace& trace = traces.emplace_back(rank).kernel("gemm", 0, 1'000'000);
        for (const int place : {0, 1})
            trace.slice("kernel", "ncclKernel", 0, 20, 1'000'000 + place * 10'000, 9000,
                        R"("Collective name": "allreduce", "Seq": 1, "Process Group Name": ")" +
                            std::to_string(place ^ rank) + '"');
    }
    const Table table = whatIf(*jobOf(traces), "communication*0");
    QCOMPARE(valueOf(table, "trusted"), 0.0);
    QVERIFY2(mentions(table.notes.at(0).message, "dependency cycle"), table.notes.at(0).message.c_str());
}

void ReplayTest::aMissingRankOrCounterpartIsTold()
{
    std::vector<Trace> traces = QueuedJob{.overlaps = false}.with("", 2, 3).traces();
    traces.back() = Trace(3).step(1, 1'000'000'000, 5'000'000).op("aten::mm", 1'000'001'000, 1000);
    for (const std::size_t count : {4U, 3U, 1U}) {
        traces.resize(count);
        const JobPtr job = jobOf(traces);
        const Table table = whatIf(*job, "communication*0");
        QCOMPARE(codesOf(table.notes), "replay-untrusted");
        const std::string findings = rowsOf(runAnalysis("findings", *job));
        QVERIFY2(mentions(findings, "might save") && !mentions(findings, " would save "), findings.c_str());
    }
}

void ReplayTest::theGraphDoesNotGrowWithTheKernels()
{
    const auto tasksOf = [](int kernels) {
        HostProgram program;
        for (int step = 0; step < 3; ++step)
            program.range("ProfilerStep#" + std::to_string(step), [&] { program.pass(kernels / 3, 20); });
        return jobGraphOf(*jobOf({program.trace()}), {})->tasks.size();
    };
    QVERIFY(tasksOf(9000) < 1200 && tasksOf(9000) < tasksOf(900) * 3 / 2);
}

void ReplayTest::aGraphThatPointsOutsideItselfIsUnsound()
{
    const JobPtr job = QueuedJob().load();
    const RankGraph graph = replayPartial(ScopedRank(job->ranks[0], {})).graph;
    QVERIFY(isSound(graph));
    const std::function<void(RankGraph&)> damages[]{
        [](RankGraph& own) { own.edges.back().to = TaskId(own.tasks.size()); },
        [](RankGraph& own) { own.parts.pop_back(); },
        [](RankGraph& own) { own.kinds.pop_back(); },
        [](RankGraph& own) { own.names.clear(); },
        [](RankGraph& own) { own.sites.clear(); },
        [](RankGraph& own) { own.tasks.front().kind = TaskKind::Transfer; },
        [](RankGraph& own) { own.tasks.back().rest = -1; }};
    for (const auto& damage : damages) {
        RankGraph damaged = graph;
        damage(damaged);
        QVERIFY(!isSound(damaged));
    }
}

} // namespace traceloom::test

#include "replay_test.moc"
