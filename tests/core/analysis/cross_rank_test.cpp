#include "core/analysis/findings/chance.h"
#include "core/analysis/findings/verdict.h"
#include "core/analysis/ranks/late_arrival.h"
#include "core/analysis/ranks/rank_order.h"
#include "core/analysis/registry.h"
#include "core/analysis/stacks/flame_graph.h"
#include "core/base/text.h"
#include "core/explorer/job_changes.h"
#include "core/structure/rank_relations.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"

namespace traceloom::test {

class CrossRankTest : public QObject {
    Q_OBJECT

    static std::string verdictOf(const Job& job, const Scope& scope = {})
    {
        std::string text;
        for (const Finding& culprit : verdictOn(job, scope)->culprits())
            text +=
                culprit.kind + " " + std::to_string(culprit.rank.value_or(-1)) + " " + culprit.name.value_or("-") + ";";
        return text;
    }

    static Trace& allReduce(Trace& trace, Nanos start, Nanos end, std::optional<int> sequence = {})
    {
        return trace.slice("kernel", "ncclKernel", 0, 20, start, end - start,
                           "\"Collective name\": \"allreduce\", \"In msg nelems\": 1000, \"dtype\": \"Float\", "
                           "\"Process Group Name\": \"g\", \"Group size\": 2" +
                               (sequence ? ", \"Seq\": " + std::to_string(*sequence) : ""));
    }

private slots:
    void findsEachKindOfFault();
    void accusesNobodyInAHealthyJob();
    void amongManyRanksSlowStepsInARowAreChance();
    void countsTheRanksThatAreSlowByChance();
    void aVerdictStaysWhileOneStepIsInScope();
    void splitsACollectiveIntoWaitAndTransfer();
    void callsThatDoNotMeetStayUnmatched();
    void cutCapturesMatchByTheirEnds();
    void infersGroupsThatAreNotNamed();
    void correctsOffsetAndDriftButNoDuration();
    void saysWhatItCannotDecide();
    void followsTheChainOfLateRanks();
    void comparesARankWithItsPeers();
    void ordersRanks();
};

TRACELOOM_TEST(CrossRankTest)

void CrossRankTest::findsEachKindOfFault()
{
    for (unsigned seed = 1; seed <= 4; ++seed) {
        const int rank = int(seed * 3 % 8);
        const auto verdictFor = [&](Fault fault, int faulty, int stages) {
            return verdictOf(*jobOf(Simulation{
                .seed = seed, .stages = stages, .fault = fault, .faultyRank = faulty, .clockOffset = seed * 7'000'000}
                                        .traces()));
        };
        const std::string number = std::to_string(rank);
        const int stages = seed % 2 + 1;
        QCOMPARE(verdictFor(Fault::SlowDevice, rank, stages), "slow_device " + number + " -;");
        QCOMPARE(verdictFor(Fault::SlowKernel, rank, stages), "slow_kernel " + number + " attention;");
        QCOMPARE(verdictFor(Fault::SlowHost, rank, stages), "slow_host " + number + " load_batch;");
        QCOMPARE(verdictFor(Fault::Pause, rank, stages), "pause " + number + " collect_garbage;");
        QCOMPARE(verdictFor(Fault::SlowLink, rank, stages), "slow_link " + number + " -;");
        QCOMPARE(verdictFor(Fault::HeavyStage, 8, 3), "heavy_stage 8 -;");
    }
    // A stage of one rank has no peers, and still is not called heavy for another fault.
    QCOMPARE(
        verdictOf(*jobOf(Simulation{.tensorRanks = 1, .replicas = 1, .stages = 4, .fault = Fault::SlowHost}.traces())),
        "slow_host 0 load_batch;");
    QCOMPARE(verdictOf(*jobOf(
                 Simulation{.tensorRanks = 1, .replicas = 1, .stages = 2, .fault = Fault::SlowDevice, .faultyRank = 1}
                     .traces())),
             "slow_device 1 -;");
}

void CrossRankTest::accusesNobodyInAHealthyJob()
{
    for (unsigned seed = 1; seed <= 24; ++seed) {
        const Simulation job{.seed = seed,
                             .tensorRanks = int(seed % 2 + 1),
                             .replicas = int(seed / 2 % 3 + 2),
                             .stages = int(seed / 6 % 3 + 1),
                             .namesGroups = seed % 5 != 0,
                             .clockOffset = seed * 900'000};
        QCOMPARE(verdictOf(*jobOf(job.traces())), "");
    }
}

void CrossRankTest::amongManyRanksSlowStepsInARowAreChance()
{
    Simulation job{.replicas = 64, .steps = 3, .faultyRank = 77, .hiccupPercent = 12};
    QCOMPARE(verdictOf(*jobOf(job.traces())), "");
    job.fault = Fault::SlowHost;
    QCOMPARE(verdictOf(*jobOf(job.traces())), "slow_host 77 load_batch;");
}

void CrossRankTest::countsTheRanksThatAreSlowByChance()
{
    const SlowByChance chance({0, 0, 0.08, 0, 0, 0.04, 0, 0, 0, 0}, 1000);
    const auto isNear = [](double value, double expected) { return std::abs(value - expected) < 1e-9; };
    QVERIFY(isNear(chance.ranksAsSlowAs({0.05, 0.06}, 3), 1000 * (3 * 0.1 * 0.1 * 0.9 + 0.1 * 0.1 * 0.1)));
    QVERIFY(isNear(chance.ranksAsSlowAs({0.04, 0.04, 0.04}, 3), 1000 * 0.2 * 0.2 * 0.2));
    QCOMPARE(chance.ranksAsSlowAs({0.04, 0.09, 0.09}, 3), 0.0);
    QVERIFY(chance.ranksAsSlowAs(std::vector(3000, 0.04), 5000) < 1e-100);
    QCOMPARE(SlowByChance({}, 8).ranksAsSlowAs({0.04, 0.04}, 2), 0.0);
}

void CrossRankTest::aVerdictStaysWhileOneStepIsInScope()
{
    const JobPtr job = jobOf(Simulation{.fault = Fault::Pause, .faultyRank = 2}.traces());
    QCOMPARE(verdictOf(*job, {NumberSet{2, 3}, NumberSet{3}}), "pause 2 collect_garbage;");
    QCOMPARE(verdictOf(*job, {.steps = NumberSet{2}}), "");
    QCOMPARE(verdictOf(*job, {.steps = NumberSet{1, 2}}), "");
    QCOMPARE(verdictOf(*job, {NumberSet{3}}), "");
    QVERIFY(std::abs(*verdictOn(*job, {})->culprits().front().saving - 9e6 / 4) < 1e5);
}

void CrossRankTest::splitsACollectiveIntoWaitAndTransfer()
{
    Trace early(0);
    Trace late(1);
    const JobPtr job = jobOf({allReduce(early, 1000, 9000, 5), allReduce(late, 7000, 9000, 5)});
    QCOMPARE(rowsOf(runAnalysis("collectives", *job)), "g,allreduce,,2,4000,0,1,6,2,2,0\n");
    QCOMPARE(rowsOf(runAnalysis("collective_summary", *job)), "g,allreduce,4000,1,6,2,2,2\n");
    QCOMPARE(rowsOf(runAnalysis("rank_blame", *job)), "0,8,0,0,6,0,0\n1,2,0,0,0,1,6\n");
    QCOMPARE(rowsOf(runAnalysis("collectives", *job, {.range = TimeRange{9500, 9900}})), "");
}

void CrossRankTest::callsThatDoNotMeetStayUnmatched()
{
    Trace first(0);
    Trace second(1);
    const JobPtr job = jobOf({allReduce(first, 1000, 900'000), allReduce(second, 902'000, 2'000'000)});
    QVERIFY(job->collectives->list.empty());
    QCOMPARE(codesOf(job->diagnostics), "unmatched-calls");
    QCOMPARE(job->diagnostics.front().count, 2);
}

void CrossRankTest::cutCapturesMatchByTheirEnds()
{
    constexpr Nanos ms = 1'000'000;
    Trace first(0);
    Trace second(1);
    for (Nanos call = 1; call <= 5; ++call)
        allReduce(first, call * ms, (call + 1) * ms - 2000);
    for (Nanos call = 3; call <= 6; ++call)
        allReduce(second, call * ms + ms / 2, (call + 1) * ms - 1000);
    const JobPtr job = jobOf({first, second});
    QCOMPARE(job->collectives->list.size(), 3U);
    for (const Collective& collective : job->collectives->list)
        QCOMPARE(collective.wait, ms / 2);
}

void CrossRankTest::infersGroupsThatAreNotNamed()
{
    Simulation simulation{.fault = Fault::SlowDevice, .faultyRank = 5, .clockOffset = 3'000'000, .noise = 0.2};
    const auto membersOf = [](const JobPtr& job) {
        std::multiset<std::vector<std::pair<int, SliceId>>> all;
        for (const Collective& collective : job->collectives->list) {
            std::vector<std::pair<int, SliceId>> members;
            for (const CallRef member : job->collectives->membersOf(collective))
                members.emplace_back(member.rank, member.call);
            all.insert(members);
        }
        return all;
    };
    const auto named = membersOf(jobOf(simulation.traces()));
    simulation.namesGroups = false;
    QCOMPARE(named.size(), 4U * (2 * 4 + 2 + 1));
    QVERIFY(membersOf(jobOf(simulation.traces())) == named);
}

void CrossRankTest::correctsOffsetAndDriftButNoDuration()
{
    const Simulation skewed{.steps = 60, .clockOffset = -41'000'000, .clockDrift = 400e-6};
    const JobPtr job = jobOf(skewed.traces());
    const JobPtr plain = jobOf(Simulation{.steps = 60}.traces());
    const ClockOffset clock = job->collectives->clocks[7];
    QVERIFY(std::abs(clock.offset + 41'000'000) < 5000 && std::abs(clock.drift - 400e-6) < 20e-6);
    QCOMPARE(job->collectives->clocks[3].offset, 0);
    QCOMPARE(codesOf(job->diagnostics), "clock-skew");
    QCOMPARE(job->collectives->list.size(), plain->collectives->list.size());
    const JobRank& rank = job->ranks[7];
    for (const SliceId slice : rank.data->work) {
        QVERIFY(std::abs(rank.range(slice).start - plain->ranks[7].range(slice).start) < 5000);
        QVERIFY(std::abs(rank.toOwn(rank.range(slice).start) - rank.data->start[slice]) <= 1);
    }

    const JobPtr unaligned = withSettings(*job, {.alignsClocks = false});
    QCOMPARE(unaligned->ranks[7].range(0), rank.data->range(0));
    QCOMPARE(codesOf(unaligned->diagnostics), "clock-skew");
    QCOMPARE(rowsOf(runAnalysis("kernel_stats", *unaligned)), rowsOf(runAnalysis("kernel_stats", *job)));
    QCOMPARE(withSettings(*unaligned, {})->extent, job->extent);
}

void CrossRankTest::saysWhatItCannotDecide()
{
    const JobPtr oneStep = jobOf(Simulation{.steps = 1, .fault = Fault::SlowDevice, .faultyRank = 5}.traces());
    QCOMPARE(verdictOf(*oneStep), "slow_device 5 -;");
    const std::string findings = rowsOf(runAnalysis("findings", *oneStep));
    QVERIFY2(mentions(findings, "the results may not be typical") && mentions(findings, "Record three or more"),
             findings.c_str());

    const JobPtr part =
        jobOf({Trace(std::nullopt).member("\"distributedInfo\": {\"rank\": 0, \"world_size\": 128}").op("a", 1, 1)});
    QVERIFY(mentions(rowsOf(runAnalysis("findings", *part)), "Only 1 of 128 ranks"));
}

void CrossRankTest::followsTheChainOfLateRanks()
{
    // Rank 0 waits for rank 4 among its replicas, and that one had waited for its partner, rank 5.
    const JobPtr job = jobOf(Simulation{.fault = Fault::SlowDevice, .faultyRank = 5}.traces());
    const auto arrivals = arrivalsOf(*job, 0);
    SliceRef at{0, std::ranges::max(arrivals, {}, &Arrival::waited).slice};
    std::vector<int> chain;
    while (const Collective* next = nextInChain(*job, at))
        chain.push_back((at = sliceOf(*job, next->last)).rank);
    QCOMPARE(chain, (std::vector{4, 5}));
    QCOMPARE(job->ranks[5].data->name(explainLateness(*job, *collectiveOf(*job, at)).work.front().example),
             "attention");
}

void CrossRankTest::comparesARankWithItsPeers()
{
    const JobPtr job = jobOf(Simulation{.fault = Fault::SlowKernel, .faultyRank = 6}.traces());
    const Table table = runAnalysis("peer_diff", *job);
    const Row& attention = *std::ranges::find(table.rows, Cell("attention"), [](const Row& row) { return row[1]; });
    QCOMPARE(attention.back(), Cell(6));
    QVERIFY(std::abs(numberIn(attention[7]) - 8e6) < 2e5);
    const FlameGraph graph = buildFlameGraph(*job, {}, {.baseline = FlameBaseline::Peers});
    const Frame& frame = graph.frames[graph.deepestOn({"ProfilerStep", "cudaLaunchKernel", "attention"})];
    QCOMPARE(frame.change(), Nanos(numberIn(attention[7])));
}

void CrossRankTest::ordersRanks()
{
    const JobPtr job = jobOf(Simulation{.fault = Fault::SlowDevice, .faultyRank = 5}.traces());
    QCOMPARE(orderRanks(*job, {}, "blame").at(5).position, 0U);
    QCOMPARE(orderRanks(*job, {}, "group data").at(6).position, 3U);
    QCOMPARE(orderRanks(*job, {}, "group data").at(1).position, 4U);
    QCOMPARE(rankOrderings(*job).back().key, "group tensor");
}

} // namespace traceloom::test

#include "cross_rank_test.moc"
