#include "core/layout/rank_layout.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <random>
#include <set>

namespace traceloom::test {
namespace {

Lane laneOfWork(const Rank& rank)
{
    return {rank, std::vector(rank.work.begin(), rank.work.end())};
}

Nanos widestGapIn(const Rank& rank, TimeRange range)
{
    Nanos widest = 0;
    Nanos covered = range.start;
    for (const SliceId slice : rank.work) {
        widest = std::max(widest, std::min(rank.start[slice], range.end) - covered);
        covered = std::max(covered, rank.end(slice));
    }
    return widest;
}

} // namespace

class LaneTest : public QObject {
    Q_OBJECT

private slots:
    void everySliceHasOneLaneAndNoneOverlap();
    void visitAgreesWithAPlainScan();
    void clustersKeepTheBusyTimeAndAreFew();
    void findsTheNearestSlice();
    void packsTheStreamsOfAGraphReplay();
    void aRankWithoutWorkSummarisesItsHost();
    void counterExtremesAgreeWithAPlainScan();
};

TRACELOOM_TEST(LaneTest)

void LaneTest::everySliceHasOneLaneAndNoneOverlap()
{
    for (unsigned seed = 0; seed < 10; ++seed) {
        const auto rank = importText(randomTrace(seed).json()).rank;
        std::map<SliceId, std::size_t> laneOf;
        for (const LaneGroup& group : layOutLanes(*rank).groups) {
            for (std::size_t lane = 0; lane < group.lanes.size(); ++lane) {
                Nanos end = 0;
                for (const SliceId slice : group.lanes[lane].slices()) {
                    QVERIFY(rank->start[slice] >= end);
                    QVERIFY(laneOf.emplace(slice, lane).second);
                    end = rank->end(slice);
                }
            }
        }
        QCOMPARE(laneOf.size(), rank->size());
        for (const auto& [slice, lane] : laneOf) {
            if (isHostSlice(rank->role(slice)) && !rank->name(slice).starts_with("ProfilerStep#") &&
                rank->parent[slice] != noSlice)
                QVERIFY(lane > laneOf[rank->parent[slice]]);
        }
    }
}

void LaneTest::visitAgreesWithAPlainScan()
{
    const auto rank = importText(randomTrace(1, 0, 1500).json()).rank;
    const Lane lane = laneOfWork(*rank);
    std::mt19937 random(5);
    for (int round = 0; round < 60; ++round) {
        const auto from = Nanos(random() % 12'000);
        const TimeRange range{from, from + Nanos(random() % 4000)};
        const Nanos resolution = round % 3 == 0 ? 0 : Nanos(random() % 900);
        std::vector<SliceId> slices;
        std::vector<Cluster> clusters;
        lane.visit(
            *rank, range, resolution, [&](SliceId slice, TimeRange, TypeId) { slices.push_back(slice); },
            [&](const Cluster& cluster) { clusters.push_back(cluster); });
        for (const Cluster& cluster : clusters)
            QVERIFY(cluster.range.length() < 4 * resolution && widestGapIn(*rank, cluster.range) < resolution);
        for (const SliceId slice : rank->work) {
            const bool touches = rank->end(slice) >= range.start && rank->start[slice] <= range.end;
            const auto times = std::ranges::count(slices, slice);
            const bool isInCluster = std::ranges::any_of(clusters, [&](const Cluster& cluster) {
                return cluster.range.united(rank->range(slice)) == cluster.range;
            });
            QVERIFY(touches ? times == 1 || (times == 0 && isInCluster) : times == 0);
        }
    }
}

void LaneTest::clustersKeepTheBusyTimeAndAreFew()
{
    std::mt19937 random(2);
    Trace trace;
    Nanos expected = 0;
    for (Nanos time = 0, length = 0; time < 400'000; time += length + Nanos(random() % 200)) {
        expected += length = 1 + Nanos(random() % 100);
        trace.kernel("k", time, length);
    }
    const auto rank = importText(trace.json()).rank;
    Nanos busy = 0;
    int reports = 0;
    const auto add = [&](Nanos time) {
        busy += time;
        ++reports;
    };
    laneOfWork(*rank).visit(
        *rank, rank->extent, rank->extent.length() / 20, [&](SliceId, TimeRange range, TypeId) { add(range.length()); },
        [&](const Cluster& cluster) { add(Nanos(cluster.busy)); });
    QCOMPARE(busy, expected);
    QVERIFY(reports <= 20 * 8);
}

void LaneTest::findsTheNearestSlice()
{
    const auto rank = importText(Trace().kernel("a", 10, 10).kernel("b", 20, 10).kernel("c", 50, 0).json()).rank;
    const Lane lane = laneOfWork(*rank);
    QCOMPARE(rank->name(lane.sliceNear(*rank, 19, 5)), "a");
    QCOMPARE(rank->name(lane.sliceNear(*rank, 20, 5)), "b");
    QCOMPARE(rank->name(lane.sliceNear(*rank, 46, 5)), "c");
    QCOMPARE(lane.sliceNear(*rank, 40, 5), noSlice);
    QCOMPARE(lane.positionOf(*rank, sliceNamed(*rank, "c")), 2U);
}

void LaneTest::packsTheStreamsOfAGraphReplay()
{
    Trace trace;
    trace.launch(1, 1, 2).launch(2, 4, 2).kernel("usual", 5, 3, 2, 7);
    for (int stream = 0; stream < 30; ++stream)
        trace.kernel("replayed", 10 + stream / 2 * 10, 8, 1, 100 + stream);
    const auto rank = importText(trace.json()).rank;
    const LaneLayout layout = layOutLanes(*rank);
    const auto pack = std::ranges::find_if(layout.groups, &LaneGroup::isPack);
    QVERIFY(pack != layout.groups.end());
    QCOMPARE(pack->tracks.size(), 30U);
    QCOMPARE(pack->lanes.size(), 2U);
    QCOMPARE(std::ranges::count_if(layout.groups, &LaneGroup::isInPack), 30);
    QVERIFY(!layout.groups.front().isInPack);
}

void LaneTest::aRankWithoutWorkSummarisesItsHost()
{
    const auto rank = importText(Trace()
                                     .step(1, 1, 100)
                                     .op("outer", 5, 20)
                                     .op("inner", 6, 2)
                                     .host("user_annotation", "gloo:all_reduce", 40, 9)
                                     .json())
                          .rank;
    const LaneLayout layout = layOutLanes(*rank);
    QCOMPARE(layout.summary[0].slices().size(), 1U);
    QCOMPARE(rank->name(layout.summary[0].slices().front()), "outer");
    QCOMPARE(rank->name(layout.summary[1].slices().front()), "gloo:all_reduce");
}

void LaneTest::counterExtremesAgreeWithAPlainScan()
{
    std::mt19937 random(6);
    Counter counter;
    for (const std::size_t size : {0U, 1U, 16U, 17U, 64U, 129U, 700U, 9000U}) {
        while (counter.times.size() < size) {
            counter.times.push_back((counter.times.empty() ? 0 : counter.times.back()) + Nanos(random() % 4));
            counter.values.push_back(double(random() % 100'000) - 50'000);
        }
        const CounterExtremes index(counter);
        if (size > 0) {
            QCOMPARE(index.extremes().low, std::ranges::min(counter.values));
            QCOMPARE(index.extremes().high, std::ranges::max(counter.values));
        }
        for (int round = 0; round < 100; ++round) {
            std::vector<Nanos> borders(2 + random() % 12);
            std::ranges::generate(borders, [&] { return Nanos(random() % (2 * size + 9)) - 5; });
            std::ranges::sort(borders);
            std::vector<double> expected(borders.size() - 1, ValueRange().high);
            for (std::size_t i = 0; i < expected.size(); ++i) {
                for (std::size_t sample = 0; sample < size && counter.times[sample] <= borders[i + 1]; ++sample) {
                    const double value = counter.values[sample];
                    expected[i] = counter.times[sample] <= borders[i] ? value : std::max(expected[i], value);
                }
            }
            QCOMPARE(index.highestBetween(counter, borders), expected);
        }
    }
}

} // namespace traceloom::test

#include "lane_test.moc"
