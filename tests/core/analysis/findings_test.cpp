#include "core/analysis/findings/verdict.h"
#include "core/analysis/registry.h"
#include "core/analysis/replay/code_place.h"
#include "core/analysis/what_if/what_if.h"
#include "core/base/text.h"
#include "core/producers/advice.h"
#include "core/producers/python/frames.h"
#include "tests/support/host_program.h"
#include "tests/support/queued_job.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"

namespace traceloom::test {

class FindingsTest : public QObject {
    Q_OBJECT

    static Finding firstOf(const JobPtr& job) { return verdictOn(*job, {})->findings.at(0); }
    // Kind, rank, name and place.
    static std::string gistOf(const Finding& finding)
    {
        return finding.kind + "|" + (finding.rank ? std::to_string(*finding.rank) : "") + "|" +
               finding.name.value_or("") + "|" + finding.where.value_or("");
    }
    static bool savesAbout(const Finding& finding, double truth)
    {
        return std::abs(*finding.saving / truth - 1) < 0.05;
    }
    static std::uint64_t bitsOf(std::initializer_list<Trait> traits)
    {
        SliceType type;
        for (const Trait trait : traits)
            type.add(trait);
        return type.traits;
    }

private slots:
    void aCulpritHasItsPlaceAndItsTrueSaving();
    void halfOfTheRanksCanBeSlow();
    void aCulpritOutOfScopeIsStillTold();
    void aNameWithinOthersCountsOnlyItself();
    void waitingIsNotExposedCommunication();
    void aSlowRankThatHoldsNobodyUpIsNotNamed();
    void ranksThatTakeTurnsAreAnImbalance();
    void ranksThatPauseInTurnAreNoCulprits();
    void namesASlowCallOfAllRanks();
    void namesASlowHostAndExposedWork();
    void saysWhenOneStepHasMostOfALoss();
    void namesBubbles();
    void anMpiRankIsFoundWithoutItsMessages();
    void aHostWaitsForEachCallThatItHandedOver();
    void eachSavingIsThatOfItsChange();
    void theLossesAndTheWorkMakeUpTheStep();
    void everyViewNamesTheSameRank();
    void aGapThatNothingExplainsIsNamed();
    void adviceFitsTheProducerAndWhatIsDoneAlready();
    void tellsTheUsersFramesFromLibraries();
};

TRACELOOM_TEST(FindingsTest)

void FindingsTest::aCulpritHasItsPlaceAndItsTrueSaving()
{
    for (const bool overlaps : {false, true}) {
        const QueuedJob healthy{.overlaps = overlaps};
        const auto collects = [](auto piece, int rank, int step) {
            return piece == "collect" && rank == 3 && step == 2 ? 6.0 : 1.0;
        };
        const std::pair<QueuedJob, const char*> cases[]{
            {healthy.with("", 1.3, 2), "slow_device|2||"},
            {healthy.with("attention", 2, 1), "slow_kernel|1|attention|model.py(20): layer"},
            {healthy.with("next_batch", 9, 0), "slow_host|0|data.py(5): next_batch|data.py(5): next_batch"},
            {healthy.with(collects), "pause|3|<built-in function collect>|train.py(10): train_step"}};
        for (const auto& [job, gist] : cases) {
            const std::vector<Finding> culprits = verdictOn(*job.load(), {})->culprits();
            QCOMPARE(culprits.size(), 1U);
            QCOMPARE(gistOf(culprits[0]), gist);
            QCOMPARE(culprits[0].change, "rank:" + std::to_string(*culprits[0].rank) + "=peers");
            QVERIFY2(savesAbout(culprits[0], job.meanStep() - healthy.meanStep()), gist);
        }
        QVERIFY(verdictOn(*healthy.load(), {})->culprits().empty());
    }
}

void FindingsTest::halfOfTheRanksCanBeSlow()
{
    const JobPtr job = QueuedJob().with("", 1.3, 1).with("", 1.6, 2).load();
    QCOMPARE(columnsOf(*job, "culprits", {"kind", "rank"}), "slow_device,2 slow_device,1");
    QVERIFY(!mentions(columnsOf(*job, "findings", {"kind"}), "imbalance"));
}

void FindingsTest::aCulpritOutOfScopeIsStillTold()
{
    const JobPtr job = QueuedJob().with("", 1.5, 3).load();
    const Table culprits = runAnalysis("culprits", *job, {NumberSet{0, 1}});
    QVERIFY(culprits.rows.empty() && culprits.notes.at(1).message.starts_with("Outside the scope: Rank 3"));
    QCOMPARE(runAnalysis("rank_blame", *job, {NumberSet{0, 1}}).notes.back().message, "The findings point to rank 3.");
}

void FindingsTest::aNameWithinOthersCountsOnlyItself()
{
    for (const auto& [name, hasChange] : {std::pair("save", true), {"Step", false}, {"x*0;y", false}}) {
        HostProgram program;
        for (int step = 0; step < 3; ++step)
            program.range("ProfilerStep#" + std::to_string(step), [&, own = name] {
                program.range(own, [&] { program.idle(3000); }).idle(500).kernel("gemm", 4000);
            });
        const Finding finding = firstOf(jobOf({program.trace()}));
        QVERIFY2(finding.name == name && savesAbout(finding, 3e6), finding.message.c_str());
        QCOMPARE(finding.change.has_value(), hasChange);
    }
}

void FindingsTest::waitingIsNotExposedCommunication()
{
    const JobPtr job = QueuedJob{.overlaps = false}.with("", 2, 1).load();
    const auto verdict = verdictOn(*job, {});
    const auto exposed = std::ranges::find(verdict->findings, "exposed_communication", &Finding::kind);
    QVERIFY(exposed != verdict->findings.end() && savesAbout(*exposed, 400e3));
}

void FindingsTest::aSlowRankThatHoldsNobodyUpIsNotNamed()
{
    // Its host needs three times as long for each operator, and is still far ahead of its GPU.
    const JobPtr job = QueuedJob().with("", 8).with("operator", 3, 2).load();
    QVERIFY(verdictOn(*job, {})->culprits().empty());
}

void FindingsTest::ranksThatTakeTurnsAreAnImbalance()
{
    const auto inTurn = [](auto piece, int rank, int step) {
        return piece == "attention" && rank == step % 4 ? 4.0 : 1.0;
    };
    const QueuedJob job = QueuedJob{.steps = 8}.with(inTurn);
    const Finding finding = firstOf(job.load());
    QCOMPARE(gistOf(finding), "imbalance||attention|model.py(20): layer");
    QVERIFY(savesAbout(finding, job.meanStep() - QueuedJob{.steps = 8}.with("attention", 1.75).meanStep()));
    QVERIFY(verdictOn(*job.load(), {})->culprits().empty());
}

void FindingsTest::ranksThatPauseInTurnAreNoCulprits()
{
    const auto inTurn = [](auto piece, int rank, int step) {
        return piece == "collect" && step == 2 * rank + 1 ? 5.0 : 1.0;
    };
    const JobPtr job = QueuedJob{.steps = 8}.with(inTurn).load();
    QCOMPARE(gistOf(firstOf(job)), "pause||<built-in function collect>|train.py(10): train_step");
    QVERIFY(savesAbout(firstOf(job), 2500e3) && mentions(firstOf(job).message, "gc.collect()"));
    QVERIFY(verdictOn(*job, {})->culprits().empty());
}

void FindingsTest::namesASlowCallOfAllRanks()
{
    const Finding finding = firstOf(QueuedJob().with("cudaFree", 3).load());
    QCOMPARE(gistOf(finding), "slow_call||cudaFree|train.py(10): train_step");
    QCOMPARE(finding.change, "host:cudaFree*0");
    QVERIFY(savesAbout(finding, 3000e3) && mentions(finding.message, "allocator"));
}

void FindingsTest::namesASlowHostAndExposedWork()
{
    const Finding host = firstOf(QueuedJob{.layers = 40}.with("", 0.05).with("transfer", 0.1).load());
    QVERIFY2(host.kind == "host_bound", host.message.c_str());
    QVERIFY2(mentions(host.message, "Removing all CPU overhead would save"), host.message.c_str());
    const Finding transfers = firstOf(QueuedJob{.overlaps = false}.with("transfer", 10).load());
    QCOMPARE(gistOf(transfers), "exposed_communication||ncclKernel_AllReduce|model.py(20): layer");
    QVERIFY(savesAbout(transfers, 4000e3));

    QueuedJob copying = QueuedJob().with("copy", 200);
    const Finding pinned = firstOf(copying.load());
    QCOMPARE(gistOf(pinned), "exposed_copies||Memcpy HtoD (Pinned -> Device)|train.py(10): train_step");
    QVERIFY(savesAbout(pinned, 4000e3) && !mentions(pinned.message, "Pin the"));
    copying.copyName = "Memcpy HtoD (Pageable -> Device)";
    QVERIFY(mentions(firstOf(copying.load()).message, "Pin the"));
}

void FindingsTest::saysWhenOneStepHasMostOfALoss()
{
    const auto atFirst = [](auto piece, int, int step) { return piece == "cudaFree" && step == 1 ? 9.0 : 1.0; };
    const Finding finding = firstOf(QueuedJob{.ranks = 1}.with(atFirst).load());
    QCOMPARE(finding.shownStep, 1);
    QVERIFY2(mentions(finding.message, "first step") && mentions(finding.message, "warm-up"), finding.message.c_str());
}

void FindingsTest::namesBubbles()
{
    // Each of three stages computes for 4 ms, and one after the other.
    const JobPtr job = jobOf(Simulation{.stages = 3}.traces());
    QCOMPARE(firstOf(job).kind, "bubbles");
    QVERIFY(std::abs(firstOf(job).loss / 8e6 - 1) < 0.05);
}

// The tracer did not record which message each MPI_Waitall ends. Rank 2 computes for 11 ms, and the others for 2.
void FindingsTest::anMpiRankIsFoundWithoutItsMessages()
{
    const auto verdict = verdictOn(*loadPath(dataPath("mpi-halo-4-ranks")), {});
    QCOMPARE(verdict->culprits().size(), 1U);
    QCOMPARE(gistOf(verdict->findings.at(0)), "slow_kernel|2|Working|");
    QVERIFY(mentions(verdict->notes.at(0).message, "estimated from their timing"));
}

void FindingsTest::aHostWaitsForEachCallThatItHandedOver()
{
    // Rank 1 loads for 50 ms instead of 10. Its threads begin both of a step's calls only after the second operator,
    // and rank 0's close their slices only after the host has gone on.
    constexpr Nanos ms = 1'000'000;
    std::vector<Trace> traces;
    for (const int rank : {0, 1}) {
        Trace& trace = traces.emplace_back(rank).member(R"("host_name": "a")");
        for (int step = 0; step < 3; ++step) {
            const Nanos start = step * 100 * ms;
            const Nanos loaded = start + (rank == 1 ? 50 : 10) * ms;
            trace.step(step, start, 100 * ms).host("user_annotation", "load", start + 1, loaded - start - 2);
            for (const int call : {0, 1}) {
                const Nanos begin = loaded + (rank == 1 ? 300'000 + call * 1000 : 50'000 + call * 200'000);
                trace.op("c10d::allreduce_", loaded + call * 200'000, 40'000)
                    .slice("user_annotation", "gloo:all_reduce", Trace::hostProcess, 7 + call, begin,
                           start + 51 * ms + (rank == 0 ? ms / 2 : 0) - begin,
                           R"("Input Dims": [[)" + std::to_string(8 + call) + R"(]], "Input type": ["float"])");
            }
            trace.op("aten::mm", start + 51 * ms + 20'000, 48 * ms);
        }
    }
    const Finding finding = firstOf(jobOf(traces));
    QCOMPARE(gistOf(finding), "slow_host|1|load|load");
    QVERIFY2(savesAbout(finding, 40e6), finding.message.c_str());
}

void FindingsTest::eachSavingIsThatOfItsChange()
{
    const JobPtr job = QueuedJob{.overlaps = false}.with("", 1.5, 1).with("cudaFree", 2).with("transfer", 4).load();
    const auto verdict = verdictOn(*job, {});
    QVERIFY(std::ranges::count_if(verdict->findings, [](const Finding& own) { return own.change.has_value(); }) >= 3);
    QVERIFY(std::ranges::is_sorted(verdict->findings, std::greater(), &Finding::saving));
    for (const Finding& finding : verdict->findings) {
        Parameters parameters;
        parameters.set(whatIfChange, finding.change.value_or("none"));
        const Table table = runAnalysis("what_if", *job, {}, {}, parameters);
        QVERIFY(!finding.change ||
                std::abs(numberIn(table.rows.at(0).at(table.columnIndex("saving_us"))) - *finding.saving) < 2);
    }
}

void FindingsTest::theLossesAndTheWorkMakeUpTheStep()
{
    const QueuedJob simulated = QueuedJob{.overlaps = false}.with("", 1.5, 1).with("cudaFree", 2).with("transfer", 4);
    const auto verdict = verdictOn(*simulated.load(), {});
    double sum = verdict->usefulWork;
    for (const Finding& finding : verdict->findings)
        sum += finding.loss;
    QVERIFY(std::abs(verdict->usefulWork - 2450e3) < 30e3);
    QVERIFY(sum <= verdict->step && sum > 0.97 * simulated.meanStep());
}

void FindingsTest::everyViewNamesTheSameRank()
{
    const JobPtr job = QueuedJob().with("attention", 3, 2).load();
    for (const char* name : {"rank_blame", "stragglers", "peer_diff"})
        QCOMPARE(runAnalysis(name, *job).notes.back().message, "The findings point to rank 2.");
    QCOMPARE(runAnalysis("peer_diff", *job).rows.at(0).back(), Cell(2));
    QVERIFY(runAnalysis("rank_blame", *QueuedJob().load()).notes.back().message.starts_with("There is no straggler"));
}

void FindingsTest::aGapThatNothingExplainsIsNamed()
{
    // With no record of the host.
    Trace trace;
    for (Nanos kernel = 0; kernel < 5; ++kernel)
        trace.kernel("gemm", kernel * 3'000'000, 1'000'000);
    const Finding finding = firstOf(jobOf({trace}));
    QCOMPARE(finding.kind, "unexplained");
    QVERIFY2(mentions(finding.message, "8.0 ms") && mentions(finding.message, "Record CPU activity"),
             finding.message.c_str());
}

void FindingsTest::adviceFitsTheProducerAndWhatIsDoneAlready()
{
    const auto advice = [](const char* producer, std::initializer_list<Trait> traits) {
        return remedyFor("host_bound", "", producer, bitsOf(traits));
    };
    QVERIFY(mentions(advice("PyTorch", {Trait::Launch}), "torch.compile"));
    QVERIFY(mentions(advice("PyTorch", {Trait::Launch, Trait::Compiled}), "reduce-overhead"));
    QVERIFY(mentions(advice("PyTorch", {Trait::Launch, Trait::GraphLaunch}), "only part of the step"));
    for (const char* name : {"mpi-halo-4-ranks", "jax-cpu-4-devices.xplane.pb"}) {
        const std::string findings = rowsOf(runAnalysis("findings", *loadPath(dataPath(name))));
        for (const char* word : {"torch", "DataLoader", "GPU", "Record CPU activity"})
            QVERIFY2(!mentions(findings, word), findings.c_str());
    }
}

void FindingsTest::tellsTheUsersFramesFromLibraries()
{
    for (const char* frame : {"train.py(1): main", "/home/u/torchtitan/train.py(9): f", "transformers/trainer.py(5): g",
                              "/env/lib/python3.11/site-packages/vllm/worker.py(7): run"})
        QVERIFY2(python::isUsersFrame(frame), frame);
    for (const char* frame : {"torch/nn/modules/module.py(1): _call_impl", "threading.py(2): wait", "aten::mm",
                              "/usr/lib/python3.11/queue.py(3): get", "<built-in function sleep>", "<string>(1): f",
                              "/env/lib/python3.11/site-packages/torch/optim/sgd.py(4): step"})
        QVERIFY2(!python::isUsersFrame(frame), frame);
    const std::string_view stack[]{"aten::mm", "torch/nn/functional.py(1): linear", "net.py(3): f", "main.py(9): g"};
    QCOMPARE(placeAmong(stack), "net.py(3): f");
    const std::string_view unstacked[]{"aten::mm", "aten::linear", "forward"};
    QCOMPARE(placeAmong(unstacked), "forward > aten::linear > aten::mm");
}

} // namespace traceloom::test

#include "findings_test.moc"
