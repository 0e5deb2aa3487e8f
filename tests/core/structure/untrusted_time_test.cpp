#include "tests/support/host_program.h"
#include "tests/support/test_registry.h"

namespace traceloom::test {

class UntrustedTimeTest : public QObject {
    Q_OBJECT

    // Four steps of 10 ms. change(program, rank, step) runs at the start of each.
    static JobPtr jobWith(const std::function<void(HostProgram&, int, int)>& change, int ranks = 3)
    {
        std::vector<Trace> traces;
        for (int rank = 0; rank < ranks; ++rank) {
            HostProgram program({.rank = rank});
            for (int step = 0; step < 4; ++step)
                program.range("ProfilerStep#" + std::to_string(step), [&] {
                    change(program, rank, step);
                    program.pass(2).allReduce(Nanos(step + 1) * 10'000);
                });
            traces.push_back(program.trace());
        }
        return jobOf(traces);
    }
    static std::string idOf(int step) { return "\"correlation\": " + std::to_string(9000 + step); }

private slots:
    void aKernelThatOutlastsLaterWorkAccusesNobody();
    void oneOvertakingKernelIsEnoughIfTheHostWaitedForIt();
    void aLateStartOnAnEmptyGpuIsNotTheHosts();
    void aGraphWithoutKernelsIsNotIdleTime();
    void theWaitForALateProfilerIsLeftOut();
    void everyCaptureHasItsOwnLateProfilers();
    void aRankThatIsAlwaysLateIsNoLateProfiler();
};

TRACELOOM_TEST(UntrustedTimeTest)

void UntrustedTimeTest::aKernelThatOutlastsLaterWorkAccusesNobody()
{
    const JobPtr job = jobWith([](HostProgram& program, int rank, int step) {
        const Nanos now = program.now() * 1000;
        program.trace().slice("cuda_runtime", "cudaLaunchKernel", 100, 1, now, 500, idOf(step));
        program.trace().slice("kernel", "conv", 0, 7, now + 1000, rank == 1 && step == 1 ? 15'000'000 : 90'000,
                              idOf(step));
        program.idle(100);
    });
    QCOMPARE(codesOf(job->diagnostics), "wrong-kernel-end");
    QCOMPARE(job->diagnostics.front().rank, 1);
    QCOMPARE(columnsOf(*job, "culprits", {"rank"}), "");
}

void UntrustedTimeTest::oneOvertakingKernelIsEnoughIfTheHostWaitedForIt()
{
    for (const Nanos waitEnd : {310'000, 9'010'000}) {
        Trace trace;
        trace.launch(1, 0, 1000).launch(2, 2000, 1000).kernel("conv", 5000, 9'000'000, 1);
        trace.kernel("add", 200'000, 100'000, 2).host("cuda_runtime", "cudaStreamSynchronize", 4000, waitEnd - 4000);
        QCOMPARE(hasCode(*jobOf({trace}), "wrong-kernel-end"), waitEnd < 9'000'000);
    }
}

void UntrustedTimeTest::aLateStartOnAnEmptyGpuIsNotTheHosts()
{
    const JobPtr job = jobWith(
        [](HostProgram& program, int, int step) {
            const Nanos now = program.now() * 1000;
            program.trace().slice("cuda_runtime", "cudaLaunchKernel", 100, 1, now, 500, idOf(step));
            program.trace().slice("kernel", "conv", 0, 7, now + 8'000'000, 90'000, idOf(step));
            program.idle(8100);
        },
        1);
    QCOMPARE(codesOf(job->diagnostics), "unrecorded-work");
    QCOMPARE(columnsOf(*job, "findings", {"kind"}), "exposed_communication unrecorded_work");
}

void UntrustedTimeTest::aGraphWithoutKernelsIsNotIdleTime()
{
    const JobPtr job = jobWith(
        [](HostProgram& program, int, int step) {
            program.range(
                "cudaGraphLaunch", [] {}, "cuda_runtime", idOf(step));
            program.range(
                "cuStreamSynchronize", [&] { program.idle(8000); }, "cuda_driver");
        },
        2);
    QVERIFY(hasCode(*job, "unrecorded-graphs"));
    QCOMPARE(columnsOf(*job, "findings", {"kind"}), "exposed_communication unrecorded_work undecided");
    QVERIFY(columnsOf(*job, "findings", {"message"}).find("are unreliable in the recorded steps") != std::string::npos);
}

void UntrustedTimeTest::theWaitForALateProfilerIsLeftOut()
{
    std::vector<Trace> traces;
    for (int rank = 0; rank < 3; ++rank) {
        HostProgram program({.rank = rank, .start = rank * Nanos(400'000)});
        for (int step = 0; step < 3; ++step)
            program.kernel("gemm", 9950).allReduce(800'000 + Nanos(step + 1) * 10'000).optimise();
        traces.push_back(program.trace());
    }
    const JobPtr job = jobOf(traces);
    QVERIFY(hasCode(*job, "late-profilers"));
    QCOMPARE(columnsOf(*job, "findings", {"kind"}), "late_profiler");
    QCOMPARE(columnsOf(*job, "rank_blame", {"caused_wait_us"}), "0 0 0");
    QCOMPARE(columnsOf(*job, "collectives", {"wait_us"}), "800000 0 0");
}

void UntrustedTimeTest::everyCaptureHasItsOwnLateProfilers()
{
    const Folder folder;
    for (int capture = 0; capture < 2; ++capture) {
        for (int rank = 0; rank < 3; ++rank) {
            const Nanos base = capture * Nanos(60'000'000);
            HostProgram program({.rank = rank, .start = base + (rank + capture) % 3 * Nanos(400'000)});
            for (int step = 0; step < 3; ++step)
                program.range("ProfilerStep#" + std::to_string(10 * capture + step), [&] {
                    program.kernel("gemm", 9950).allReduce(base + 800'000 + Nanos(step + 1) * 10'000);
                });
            folder.write(QString("%1/rank%2.json").arg(capture).arg(rank), program.json());
        }
    }
    const JobPtr job = folder.load();
    QVERIFY(hasCode(*job, "late-profilers"));
    QCOMPARE(columnsOf(*job, "findings", {"kind"}), "late_profiler");
    QCOMPARE(columnsOf(*job, "rank_blame", {"caused_wait_us"}), "0 0 0");
}

void UntrustedTimeTest::aRankThatIsAlwaysLateIsNoLateProfiler()
{
    std::vector<Trace> traces;
    for (int rank = 0; rank < 3; ++rank) {
        const Nanos delay = rank == 2 ? 4000 : 0;
        HostProgram program({.rank = rank, .start = delay});
        for (int step = 0; step < 4; ++step)
            program.kernel("gemm", 5000).allReduce(Nanos(step + 1) * 10'000).optimise().range("log", [&] {
                program.idle(delay);
            });
        traces.push_back(program.trace());
    }
    const JobPtr job = jobOf(traces);
    QVERIFY(!hasCode(*job, "late-profilers"));
    QCOMPARE(columnsOf(*job, "culprits", {"kind", "rank", "name"}), "slow_host,2,log");
}

} // namespace traceloom::test

#include "untrusted_time_test.moc"
