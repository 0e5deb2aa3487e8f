#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

namespace traceloom::test {

class SuspectDataTest : public QObject {
    Q_OBJECT

    static constexpr Nanos ms = 1000000;

    static Trace withAllReduces(int rank, const std::vector<Nanos>& endOffsets,
                                const std::string& kernel = "ncclKernel_AllReduce")
    {
        Trace trace(rank);
        for (std::size_t i = 0; i < endOffsets.size(); ++i)
            trace.kernel(kernel, Nanos(i + 1) * 100 * ms + endOffsets[i] - ms * (1 + rank), ms * (1 + rank));
        return trace;
    }

private slots:
    void anImpossiblyLongKernelIsKeptAndNamed();
    void aKernelAtTimeZeroIsNamed();
    void lostKernelsAreCounted();
    void onlyASteadyOffsetOfEndsIsClockSkew();
    void idsBeyond32BitsStayApart();
};

} // namespace traceloom::test

namespace traceloom::test {

TRACELOOM_TEST(SuspectDataTest)

void SuspectDataTest::anImpossiblyLongKernelIsKeptAndNamed()
{
    const auto with = [](Nanos duration) {
        return importText(Trace().op("op", ms, ms).kernel("long", ms, duration).kernel("later", 2 * ms, 10).json());
    };
    QCOMPARE(codesOf(with(ms * 3 / 2).diagnostics), "");
    const ImportedTrace trace = with(2500 * ms);
    QCOMPARE(codesOf(trace.diagnostics), "impossibly-long-kernel");
    QCOMPARE(trace.diagnostics.front().first.excerpt, "long");
    QCOMPARE(trace.rank->work.size(), 2U);
}

void SuspectDataTest::aKernelAtTimeZeroIsNamed()
{
    QCOMPARE(codesOf(importText(Trace().op("op", 9000 * ms, ms).kernel("k", 0, 5).json()).diagnostics),
             "kernel-at-zero");
    QCOMPARE(codesOf(importText(Trace().op("op", 90000 * ms, ms).kernel("k", 12500, 5).json()).diagnostics),
             "kernel-outside-recording");
    QCOMPARE(codesOf(importText(Trace().op("op", 1, ms).kernel("k", 0, 5).json()).diagnostics), "");
}

void SuspectDataTest::lostKernelsAreCounted()
{
    Trace trace;
    trace.launch(1, 10, 5).kernel("k", 20, 5, 1).launch(2, 30, 5).launch(3, 40, 5);
    const Diagnostic lost = importText(trace.json()).diagnostics.at(0);
    QCOMPARE(lost.code, "lost-kernels");
    QCOMPARE(lost.count, 2);
    QCOMPARE(lost.severity, Severity::Warning);
    QCOMPARE(lost.first.time, (TimeRange{30, 35}));
    QCOMPARE(importText(Trace(trace).host("cuda_runtime", "cudaStreamBeginCapture", 25, 1).json())
                 .diagnostics.at(0)
                 .severity,
             Severity::Info);
    QCOMPARE(importText(Trace().launch(1, 10, 5).launch(2, 30, 5).kernel("still running", 20, 50, 1).json())
                 .diagnostics.at(0)
                 .severity,
             Severity::Info);
    QCOMPARE(codesOf(importText(trace.kernel("rccl", 50, 1, 0).kernel("rccl", 60, 1, 0).json()).diagnostics), "");
}

void SuspectDataTest::onlyASteadyOffsetOfEndsIsClockSkew()
{
    const auto codesWith = [](const Trace& second, const Trace& first = withAllReduces(0, {0, 0, 0})) {
        std::vector<Diagnostic> diagnostics = jobOf({first, second})->diagnostics;
        std::erase_if(diagnostics, [](const Diagnostic& entry) { return entry.code == "unmatched-calls"; });
        return codesOf(diagnostics);
    };
    const std::vector<Nanos> ahead{37 * ms, 37 * ms + 2000, 37 * ms - 3000};
    QCOMPARE(codesWith(withAllReduces(1, ahead)), "clock-skew");
    QCOMPARE(codesWith(withAllReduces(1, {1000, 2000, 1500})), "");
    QCOMPARE(codesWith(withAllReduces(1, {ms, 9 * ms, 4 * ms})), "");
    QCOMPARE(codesWith(withAllReduces(1, ahead, "ncclKernel_Broadcast"),
                       withAllReduces(0, {0, 0, 0}, "ncclKernel_Broadcast")),
             "");
    const std::string sameHost = "\"host_name\": \"a\"";
    QCOMPARE(codesWith(withAllReduces(1, ahead).member(sameHost), withAllReduces(0, {0, 0, 0}).member(sameHost)), "");
}

void SuspectDataTest::idsBeyond32BitsStayApart()
{
    Trace trace;
    for (const char* id : {"7", "4294967303", "-7"}) {
        const std::string rest =
            QString(", \"tid\": %1, \"ts\": 1, \"dur\": 1, \"name\": \"n\", \"args\": {\"correlation\": %1}}")
                .arg(id)
                .toStdString();
        trace.event("{\"ph\": \"X\", \"cat\": \"kernel\", \"pid\": 0" + rest)
            .event("{\"ph\": \"X\", \"cat\": \"cuda_runtime\", \"pid\": 1" + rest);
    }
    const auto rank = importText(trace.json()).rank;
    QCOMPARE(rank->tracks.size(), 6U);
    for (const SliceId work : rank->work)
        QCOMPARE(rank->tracks[rank->trackOf(rank->launch[work])].thread, rank->tracks[rank->trackOf(work)].thread);
}

} // namespace traceloom::test

#include "suspect_data_test.moc"
