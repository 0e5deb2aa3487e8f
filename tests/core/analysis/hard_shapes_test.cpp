#include "core/analysis/kernels/stream_annotations.h"
#include "core/analysis/registry.h"
#include "core/model/enclosing.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <random>

namespace traceloom::test {

// What keeps the cost of awkward traces linear must not change an answer.
class HardShapesTest : public QObject {
    Q_OBJECT

private slots:
    void overlappingAnnotationsAgreeWithAPlainScan();
    void deepAncestorsAgreeWithAPlainWalk();
    void aWaitForTheDeviceFollowsItsLastWorkAmongManyStreams();
};

TRACELOOM_TEST(HardShapesTest)

void HardShapesTest::overlappingAnnotationsAgreeWithAPlainScan()
{
    std::mt19937 random(1);
    Trace trace;
    for (int i = 0; i < 300; ++i) {
        trace.kernel("k", 10 + Nanos(random() % 2000), Nanos(random() % (i % 20 == 0 ? 900 : 8)));
        if (i % 3 == 0)
            trace.slice("gpu_user_annotation", "range", 0, 7, 10 + Nanos(random() % 2000), Nanos(random() % 60));
    }
    const auto rank = importText(trace.json()).rank;
    const std::vector<SliceId> found = streamAnnotationsOf(*rank);
    for (const SliceId work : rank->work) {
        SliceId shortest = noSlice;
        for (SliceId other = 0; other < rank->size(); ++other) {
            if (rank->role(other) == Role::DeviceAnnotation && rank->range(other).isReachedBy(rank->range(work)) &&
                (shortest == noSlice || rank->duration[other] < rank->duration[shortest]))
                shortest = other;
        }
        QCOMPARE(found[work], shortest);
    }
}

void HardShapesTest::deepAncestorsAgreeWithAPlainWalk()
{
    std::mt19937 random(2);
    Trace trace;
    for (Nanos depth = 0; depth < 1000; ++depth)
        trace.op(random() % 150 == 0 ? "marked" : "plain", 10 * depth, 20'000 - 20 * depth)
            .op("leaf", 10 * depth + 1, 2);
    const auto rank = importText(trace.json()).rank;
    MarkedAncestors ancestors(*rank, rank->typesWhere([](const SliceType&, auto name) { return name == "marked"; }));
    for (int round = 0; round < 3000; ++round) {
        const auto asked = SliceId(random() % rank->size());
        SliceId expected = asked;
        while (expected != noSlice && rank->name(expected) != "marked")
            expected = rank->parent[expected];
        QCOMPARE(ancestors.innermostOf(asked), expected);
    }
}

void HardShapesTest::aWaitForTheDeviceFollowsItsLastWorkAmongManyStreams()
{
    // Each kernel has a stream of its own, and the host waits for it before it launches the next.
    constexpr int count = 100;
    Trace trace;
    trace.step(1, 0, Nanos(count) * 100'000);
    for (int i = 0; i < count; ++i) {
        const Nanos at = Nanos(i) * 100'000;
        const std::string wait = "\"correlation\": " + std::to_string(1000 + i);
        trace.launch(i + 1, at + 1000, 2000).kernel("k", at + 5000, 80'000, i + 1, i + 1);
        trace.host("cuda_runtime", "cudaDeviceSynchronize", at + 4000, 90'000, wait);
        trace.slice("cuda_sync", "Context Sync", 0, -1, at + 4000, 90'000, wait + ", \"stream\": -1");
    }
    // Each round has 4 µs from the launch to its kernel, and the kernel's 80.
    QCOMPARE(rowsOf(runAnalysis("critical_path", *jobOf({trace}))), "0,10000,8400\n");
}

} // namespace traceloom::test

#include "hard_shapes_test.moc"
