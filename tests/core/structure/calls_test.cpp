#include "core/analysis/kernels/kernel_groups.h"
#include "core/base/text.h"
#include "core/structure/calls/collectives.h"
#include "core/structure/calls/operations.h"
#include "core/structure/steps/waiting.h"
#include "tests/support/host_program.h"
#include "tests/support/test_registry.h"

namespace traceloom::test {

class CallsTest : public QObject {
    Q_OBJECT

    static std::string record(const char* operation, const std::string& more = {})
    {
        return "\"Collective name\": \"" + std::string(operation) +
               "\", \"In msg nelems\": 256, \"dtype\": \"Float\", \"Process Group Name\": \"g\", \"Group size\": 2" +
               more;
    }
    static JobPtr pairOf(const std::function<void(HostProgram&, int)>& run, int steps = 2)
    {
        std::vector<Trace> traces;
        for (int rank = 0; rank < 2; ++rank) {
            HostProgram program({.rank = rank});
            for (int step = 0; step < steps; ++step)
                program.idle(step * Nanos(10'000) - program.now()).range("ProfilerStep#" + std::to_string(step), [&] {
                    run(program, rank);
                });
            traces.push_back(program.trace());
        }
        return jobOf(traces);
    }
    // How often each line occurs.
    static std::string tallyOf(const std::string& rows)
    {
        std::map<std::string_view, int> counts;
        for (const std::string_view row : split(rows, ' '))
            ++counts[row];
        std::string text;
        for (const auto& [row, count] : counts)
            text.append(row).append(":" + std::to_string(count) + " ");
        return text;
    }

private slots:
    void workWithinACallIsCommunication();
    void batchedSendsFindTheirPeers();
    void replayedCallsMatchBesideNamedOnes();
    void aSendMayEndBeforeItsReceiveBegins();
    void sizesAreThoseOfNcclTests();
    void glooCallsFindTheirGroups();
    void aRingIsNoPipeline();
    void aGlooScatterHasOnlyItsRootsSize();
    void glooMessagesWithoutPeersStayOutOfPairsInARing();
    void megatronWaitsInTheIdleTimeBeforeItsTransfers();
    void aHostInMpiIsWaiting();
    void theBackwardThreadWorksForTheRangeThatWaits();
    void ranksThatAreSlowInTurnAreAnImbalance();
};

TRACELOOM_TEST(CallsTest)

void CallsTest::workWithinACallIsCommunication()
{
    const JobPtr job = pairOf([](HostProgram& program, int) {
        program.range(
            "record_param_comms", [&] { program.kernel("vendor_ring", 100).kernel("vendor_tail", 10); }, "cpu_op",
            record("allreduce"));
        program.kernel("vendor_tail", 10).range("xccl:all_to_all, op_id = 3", [&] { program.copyIn(); });
    });
    QCOMPARE(columnsOf(*job, "overview", {"communication_us"}), "230 230");
    QCOMPARE(columnsOf(*job, "collectives", {"operation", "transfer_us"}),
             "allreduce,112 all_to_all,5 allreduce,112 all_to_all,5");
}

void CallsTest::batchedSendsFindTheirPeers()
{
    const JobPtr job = pairOf([](HostProgram& program, int rank) {
        program.kernel("gemm", rank == 0 ? 100 : 600);
        const std::string peer = std::to_string(1 - rank);
        program.range(
            "record_param_comms", [] {}, "cpu_op", record("send", ", \"Dst Rank\": " + peer));
        program.range(
            "record_param_comms", [] {}, "cpu_op", record("recv", ", \"Src Rank\": " + peer));
        program.range("nccl:coalesced",
                      [&] { program.kernel("ncclDevKernel_SendRecv", rank == 0 ? 550 : 50, {}, 20); });
    });
    QCOMPARE(tallyOf(columnsOf(*job, "collectives", {"operation", "bytes", "last_rank", "wait_us"})),
             "sendrecv,1024,1,500:4 ");
    QCOMPARE(columnsOf(*job, "rank_blame", {"waited_us"}), "500 0"); // once for both messages
}

void CallsTest::replayedCallsMatchBesideNamedOnes()
{
    const JobPtr job = pairOf([](HostProgram& program, int rank) {
        const Nanos start = program.now() * 1000;
        const std::string id = "\"correlation\": " + std::to_string(1000 + start);
        program.trace().slice("cuda_runtime", "cudaGraphLaunch", 100, 1, start, 500, id);
        // Each replay is on other streams.
        for (int i = 1; i <= 3; ++i)
            program.trace().slice("kernel", "ncclKernel_AllReduce", 0, 30 + i * (rank + 1),
                                  start + i * Nanos(1'000'000) + rank * Nanos(300'000), 400'000 - rank * 300'000, id);
        program.idle(5000).allReduce(program.now() + 100);
    });
    QCOMPARE(tallyOf(columnsOf(*job, "collectives", {"wait_us"})), "0:2 300:6 ");
}

void CallsTest::aSendMayEndBeforeItsReceiveBegins()
{
    const JobPtr job = pairOf([](HostProgram& program, int rank) {
        program.idle(rank * Nanos(900))
            .kernel("ncclDevKernel_SendRecv", 10,
                    rank == 0 ? record("send", ", \"Dst Rank\": 1") : record("recv", ", \"Src Rank\": 0"));
    });
    QCOMPARE(columnsOf(*job, "collectives", {"step", "last_rank"}), "0,1 1,1");
    QCOMPARE(columnsOf(*job, "rank_blame", {"waited_us"}), "0 0");
}

void CallsTest::sizesAreThoseOfNcclTests()
{
    const JobPtr job = pairOf(
        [](HostProgram& program, int) {
            const std::string input = "\"Input Dims\": [[10, 25]], \"Input type\": [\"float\"]";
            program.range(
                "nccl:_all_gather_base", [&] { program.kernel("ncclKernel_AllGather", 1); }, "user_annotation", input);
            program.range(
                "nccl:all_reduce", [&] { program.kernel("ncclKernel_AllReduce", 1); }, "user_annotation", input);
        },
        1);
    QCOMPARE(columnsOf(*job, "collectives", {"operation", "bytes", "bus_gbps"}), "all_gather,2000,1 allreduce,1000,1");
    QCOMPARE(busFactor("gather", 4), 0.75);
    QCOMPARE(busFactor("scatter", 4), 0.75);
    QCOMPARE(busFactor("broadcast", 4), 1.0);
    QVERIFY(!busFactor("iallreduce", 4) && !endsTogether("iallreduce"));
}

// Recorded with PyTorch 2.13 on CPUs. Every rank is in the group of all and in two pairs.
void CallsTest::glooCallsFindTheirGroups()
{
    const auto groupsOf = [](const char* name) {
        return tallyOf(columnsOf(*loadPath(dataPath(name)), "collectives", {"group", "operation", "ranks"}));
    };
    QCOMPARE(groupsOf("gloo-subgroups"),
             "1,all_reduce,2:10 2,all_reduce,2:10 3,all_reduce,2:5 4,all_reduce,2:5 all,all_reduce,4:5 ");
    QCOMPARE(groupsOf("gloo-ring"), "all,sendrecv,2:20 ");
    QCOMPARE(groupsOf("gloo-pipeline"), "1,all_reduce,2:16 2,all_reduce,2:16 3,sendrecv,2:32 4,sendrecv,2:32 ");
    // Its second stage takes 80 ms longer for each of four microbatches.
    QCOMPARE(columnsOf(*loadPath(dataPath("gloo-pipeline")), "culprits", {"kind", "rank"}), "heavy_stage,1");
}

void CallsTest::aRingIsNoPipeline()
{
    QCOMPARE(columnsOf(*loadPath(dataPath("gloo-ring")), "rank_layout", {"rank", "pp"}), "0, 1, 2, 3,");
}

void CallsTest::aGlooScatterHasOnlyItsRootsSize()
{
    const JobPtr job = pairOf([](HostProgram& program, int rank) {
        const auto input = [](int count) {
            return "\"Input Dims\": [[" + std::to_string(count) + "]], \"Input type\": [\"float\"]";
        };
        program.range(
            "gloo:scatter", [&] { program.idle(99); }, "user_annotation", rank == 1 ? input(250) : "");
        program.range(
            "gloo:all_to_all", [&] { program.idle(99); }, "user_annotation", input(100 + rank));
    });
    QCOMPARE(tallyOf(columnsOf(*job, "collectives", {"operation", "ranks"})), "all_to_all,2:2 scatter,2:2 ");
}

void CallsTest::glooMessagesWithoutPeersStayOutOfPairsInARing()
{
    const auto load = [](bool isRing) {
        const Folder folder;
        for (int rank = 0; rank < 4; ++rank) {
            Trace trace(std::nullopt);
            trace.member(QString(R"("distributedInfo": {"rank": %1, "world_size": 4, "pg_config": [)"
                                 R"({"pg_name": "%2", "pg_size": 2, "ranks": [%2, %3]}]})")
                             .arg(rank)
                             .arg(rank / 2 * 2)
                             .arg(rank / 2 * 2 + 1)
                             .toStdString());
            trace.step(1, 0, 9000);
            for (const bool sends : {true, false}) {
                if (isRing || sends == (rank % 2 == 0))
                    trace.host("user_annotation", sends ? "gloo:send" : "gloo:recv", 1000, 1000);
            }
            folder.write(QString("%1.json").arg(rank), trace.json());
        }
        return folder.load();
    };
    QCOMPARE(columnsOf(*load(false), "collectives", {"group"}), "0 2");
    QCOMPARE(columnsOf(*load(true), "collectives", {"group"}), "");
    QVERIFY(columnsOf(*load(true), "diagnostics", {"message"}).find("record_shapes") != std::string::npos);
}

void CallsTest::megatronWaitsInTheIdleTimeBeforeItsTransfers()
{
    Trace trace(std::nullopt);
    for (int rank = 0; rank < 4; ++rank) {
        const int stage = rank / 2;
        const int replica = rank % 2;
        const auto name = [&](const char* kind, int thread, const QString& text) {
            trace.event(
                QString(
                    "{\"ph\": \"M\", \"name\": \"%1_name\", \"pid\": %2, \"tid\": %3, \"args\": {\"name\": \"%4\"}}")
                    .arg(kind)
                    .arg(replica)
                    .arg(thread)
                    .arg(text)
                    .toStdString());
        };
        name("process", 0, QString("DP rank [%1]").arg(replica));
        name("thread", 2 * stage, QString("PP rank %1, TP rank 0, compute").arg(stage));
        name("thread", 2 * stage + 1, QString("PP rank %1, TP rank 0, pp-comm").arg(stage));
        for (const int step : {33, 34}) {
            const auto add = [&](const char* slice, int thread, Nanos start, Nanos end) {
                trace.slice("", slice, replica, 2 * stage + thread, (step * 10'000 + start) * 1000,
                            (end - start) * 1000, "\"step\": " + std::to_string(step) + ", \"seq_id\": 0");
            };
            add("params-all-gather", 1, 0, 10);
            add("forward-compute", 0, stage == 0 ? 10 : 520, stage == 0 ? 500 : 2000);
            add(stage == 0 ? "forward-send" : "forward-recv", 1, 500, 520);
        }
    }
    const Folder folder;
    folder.write("timeline.json", trace.json());
    const JobPtr loaded = folder.load();
    QCOMPARE(columnsOf(*loaded, "rank_layout", {"dp", "pp", "tp"}), "0,0,0 1,0,0 0,1,0 1,1,0");
    QCOMPARE(tallyOf(columnsOf(*loaded, "collectives", {"operation", "last_rank", "wait_us", "transfer_us"})),
             "all_gather,0,0,10:2 all_gather,2,0,10:2 sendrecv,0,490,20:2 "
             "sendrecv,1,490,20:2 ");
    // The padding between two samples is in no step.
    QCOMPARE(columnsOf(*loaded, "rank_blame", {"step_us", "own_us"}), "520,490 520,490 2000,1480 2000,1480");
    QCOMPARE(columnsOf(*loaded, "culprits", {"kind", "rank"}), "heavy_stage,2");
}

void CallsTest::aHostInMpiIsWaiting()
{
    const JobPtr job = pairOf(
        [](HostProgram& program, int rank) {
            program.kernel("stencil", rank == 0 ? 1000 : 5000).range("MPI_Waitall", [&] {
                program.idle(rank == 0 ? 4000 : 0);
            });
            program.kernel("boundary", 4900);
        },
        3);
    QCOMPARE(hostWaitsOf(*job->ranks.front().data).lengthWithin(TimeRange::everything()), 3 * 4'001'000);
    QCOMPARE(columnsOf(*job, "culprits", {"kind", "rank", "name"}), "slow_kernel,1,stencil");
    QCOMPARE(job->ranks.front().digest->steps[1].stalls[std::size_t(Stall::OtherHost)] / 200'000, 0);
}

void CallsTest::theBackwardThreadWorksForTheRangeThatWaits()
{
    Trace trace;
    trace.op("aten::mm", 0, 50).host("user_annotation", "my backward", 100, 900);
    trace.slice("cpu_op", "autograd::engine::evaluate_function: MmBackward0", Trace::hostProcess, 101, 200, 100);
    const JobPtr job = jobOf({trace.launch(1, 210, 10, 101).kernel("gemm", 300, 50, 1)});
    QCOMPARE(kernelGroups(ScopedRank(job->ranks.front(), {}), {KernelGrouping::Annotation}, nullptr,
                          AnnotationSource::Launch)
                 .front()
                 .name,
             "my backward");
}

void CallsTest::ranksThatAreSlowInTurnAreAnImbalance()
{
    std::vector<Trace> traces;
    for (int rank = 0; rank < 4; ++rank) {
        HostProgram program({.rank = rank});
        for (int step = 0; step < 4; ++step)
            program.kernel("attention", step == rank ? 4000 : 1000).allReduce(Nanos(step + 1) * 4200).optimise();
        traces.push_back(program.trace());
    }
    const JobPtr job = jobOf(traces);
    QCOMPARE(columnsOf(*job, "culprits", {"rank"}), "");
    QVERIFY(columnsOf(*job, "findings", {"kind", "name"}).starts_with("imbalance,attention"));
}

} // namespace traceloom::test

#include "calls_test.moc"
