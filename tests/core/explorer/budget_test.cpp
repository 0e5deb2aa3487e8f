#include "core/analysis/engine/duration_stats.h"
#include "core/analysis/engine/spread.h"
#include "core/analysis/registry.h"
#include "core/analysis/stacks/flame_graph.h"
#include "core/analysis/stacks/folded_stacks.h"
#include "core/explorer/residency.h"
#include "core/layout/rank_layout.h"
#include "tests/support/format_samples.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QFile>

#include <future>
#include <random>

namespace traceloom::test {

class BudgetTest : public QObject {
    Q_OBJECT

private slots:
    void everyTableIsTheSameUnderAnyBudget();
    void summariesAnswerWithoutReading();
    void ranksComeAndGoWithinTheBudget();
    void aTraceThatChangesMeanwhileIsLeftOut();
    void readersWaitForRoom();
    void sizesAreParsed();
    void deviationsDoNotDependOnTheOrder();
    void theCoarsePictureAgreesWithAPlainScan();
    void outliersAreNamed();
};

TRACELOOM_TEST(BudgetTest)

void BudgetTest::everyTableIsTheSameUnderAnyBudget()
{
    std::array<Folder, 5> folders;
    Simulation{.tensorRanks = 2, .replicas = 2, .fault = Fault::SlowKernel, .faultyRank = 3, .clockOffset = 2'000'000}
        .write(folders[0]);
    for (int rank = 0; rank < 3; ++rank)
        folders[1].write(QString("rank%1.json.gz").arg(rank), gzipped(randomTrace(unsigned(rank), rank, 60).json()));
    for (unsigned capture = 0; capture < 3; ++capture)
        folders[2].write(QString("capture%1.json").arg(capture), randomTrace(capture, int(capture / 2), 40).json());
    writeNsightSample(folders[3].path("two-ranks.sqlite"), 5);
    folders[4].write("host.xplane.pb", xplaneSample(3));
    for (const Folder& folder : folders) {
        const JobPtr roomy = folder.load({.withLayouts = true});
        const JobPtr tight = folder.load({.withLayouts = true, .memory = 1});
        QVERIFY(std::ranges::all_of(roomy->ranks, &JobRank::hasDetail));
        QVERIFY(std::ranges::none_of(tight->ranks, &JobRank::hasDetail));
        const TimeRange middle{roomy->extent.start + roomy->extent.length() / 3,
                               roomy->extent.end - roomy->extent.length() / 4};
        for (const Scope& scope :
             {Scope(), {.steps = NumberSet{2}}, {.ranks = NumberSet{1}, .steps = NumberSet{1, 3}}, {.range = middle}}) {
            QCOMPARE(allTablesOf(*tight, scope, {}), allTablesOf(*roomy, scope, {}));
            QCOMPARE(foldedStacks(buildFlameGraph(*tight, scope, {})),
                     foldedStacks(buildFlameGraph(*roomy, scope, {})));
        }
    }
}

void BudgetTest::summariesAnswerWithoutReading()
{
    const Folder folder;
    Simulation{.replicas = 2}.write(folder);
    const JobPtr roomy = folder.load();
    const JobPtr tight = folder.load({.memory = 1});
    const auto inMemory = [] { return Execution{.coverage = std::make_shared<Coverage>(Coverage::Reach::Memory)}; };
    for (const char* name : {"temporal_breakdown", "kernel_stats", "kernel_type_breakdown", "comm_comp_overlap",
                             "step_times", "rank_blame"}) {
        for (const Scope& scope : {Scope(), {.steps = NumberSet{2}}, {.steps = NumberSet{1, 3}}})
            QCOMPARE(rowsOf(runAnalysis(name, *tight, scope, inMemory())), rowsOf(runAnalysis(name, *roomy, scope)));
    }
    // A range takes slices, and no number is guessed in their place.
    const Execution execution = inMemory();
    const Table table = runAnalysis("temporal_breakdown", *tight,
                                    {.range = TimeRange{tight->extent.start, tight->extent.end - 1}}, execution);
    QVERIFY(table.rows.empty());
    QCOMPARE(codesOf(table.notes), "ranks-left-out");
    QCOMPARE(execution.coverage->description(), "This result leaves out ranks 0-3, whose slices are not in memory.");
}

void BudgetTest::ranksComeAndGoWithinTheBudget()
{
    const Folder folder;
    Simulation().write(folder);
    const JobPtr bare = folder.load({.withLayouts = true, .memory = 1});
    QVERIFY(!overBudgetNotice(*bare).empty());
    const std::uint64_t detail = bare->ranks[0].summary->detailBytes;
    const Folder cache;
    const JobPtr job = folder.load({.withLayouts = true,
                                    .memory = (bytesHeldBy(*bare) + detail * 5 / 2) * 20 / 9,
                                    .cache = cache.path().toStdString()});
    QVERIFY(!fitsInMemory(*job));
    QVERIFY(bytesHeldBy(*job) <= job->budget->roomToKeep());

    const std::vector<int> fitting = ranksThatFit(*job, std::array{6, 6, 99, 3, 1});
    QCOMPARE(fitting, std::vector({6, 3}));
    const JobPtr changed = withDetailOf(*withDetailOnlyOf(*job, fitting), fitting, {});
    QCOMPARE(std::ranges::count(changed->ranks, true, &JobRank::hasDetail), 2);
    QCOMPARE(dump(*changed->findRank(6)->data), dump(*folder.load()->findRank(6)->data));
    QVERIFY(!changed->findRank(3)->layout->lanes.groups.empty());
    QCOMPARE(changed->sliceCount(), folder.load()->sliceCount());
}

void BudgetTest::aTraceThatChangesMeanwhileIsLeftOut()
{
    const Folder folder;
    for (int rank = 0; rank < 3; ++rank)
        folder.write(QString("%1.json").arg(rank), randomTrace(1, rank).json());
    const JobPtr job = folder.load({.memory = 1});
    folder.write("1.json", randomTrace(2, 1).json());
    QFile::remove(folder.path("2.json"));
    const Table table = runAnalysis("temporal_breakdown", *job, {.range = job->extent});
    QCOMPARE(table.rows.size(), 1);
    QVERIFY(QString::fromStdString(table.notes.at(0).message)
                .contains("ranks 1-2. " + folder.path("1.json") + " has changed"));
    QVERIFY_THROWS_EXCEPTION(DetailMissing, buildFlameGraph(*job, {}, {}));
}

void BudgetTest::readersWaitForRoom()
{
    MemoryBudget budget(300);
    MemoryBudget::Reservation huge = budget.reserve(1000, {});
    std::stop_source stop;
    stop.request_stop();
    QVERIFY_THROWS_EXCEPTION(Cancelled, budget.reserve(1, stop.get_token()));
    auto waiting = std::async(std::launch::async, [&] { return budget.reserve(60, {}); });
    huge.reset();
    const MemoryBudget::Reservation first = waiting.get();
    const MemoryBudget::Reservation second = budget.reserve(40, stop.get_token());
    QVERIFY(first && second);
    QVERIFY_THROWS_EXCEPTION(Cancelled, budget.reserve(1, stop.get_token()));
}

void BudgetTest::sizesAreParsed()
{
    QCOMPARE(parseBytes("2G").value(), std::uint64_t(2) << 30);
    QCOMPARE(parseBytes("1.5 GiB").value(), std::uint64_t(3) << 29);
    QCOMPARE(parseBytes("500MB").value(), 500'000'000);
    QCOMPARE(parseBytes("4096").value(), 4096);
    for (const char* wrong : {"", "G", "0", "-1G", "2X", "2GG", "1.2.3M", "5ib", "99999999999T"})
        QVERIFY2(!parseBytes(wrong), wrong);
}

void BudgetTest::deviationsDoNotDependOnTheOrder()
{
    std::mt19937_64 random(3);
    for (const Nanos base : {Nanos(0), Nanos(5'000'000'000), maxDuration - 1000}) {
        std::array<DurationStats, 3> parts;
        DurationStats whole;
        DurationStats small;
        for (int i = 0; i < 300; ++i) {
            const auto offset = Nanos(random() % 1000);
            whole.add(base + offset);
            small.add(offset);
            parts[random() % 3].add(base + offset);
        }
        parts[2].add(parts[1]);
        parts[2].add(parts[0]);
        QVERIFY(parts[2].deviation() == whole.deviation());
        QVERIFY(small.deviation() == whole.deviation());
        QVERIFY(std::abs(whole.deviation() - 1000 / std::sqrt(12.0)) < 30);
    }
}

void BudgetTest::theCoarsePictureAgreesWithAPlainScan()
{
    constexpr Nanos bucket = 14;
    std::mt19937 random(5);
    CoarsePicture picture{{1000, 1000 + bucket * Nanos(CoarsePicture::bucketCount)}};
    std::vector<TimeRange> ranges;
    std::vector<char> isBusy(std::size_t(picture.extent.length()));
    for (Nanos start = 0; start < picture.extent.length() - 60; start += Nanos(random() % 70)) {
        const auto length = Nanos(1 + random() % 50);
        ranges.push_back(TimeRange{start, start + length}.shifted(1000));
        std::fill_n(isBusy.begin() + start, length, 1);
    }
    picture.add(CoarsePicture::Communication, ranges);
    for (Nanos i = 0; i < Nanos(CoarsePicture::bucketCount); ++i) {
        const auto busy = std::count(isBusy.begin() + i * bucket, isBusy.begin() + (i + 1) * bucket, 1);
        const unsigned level = CoarsePicture::levelIn(picture.cells[std::size_t(i)], CoarsePicture::Communication);
        QCOMPARE(level > 0, busy > 0);
        QVERIFY(std::abs(2 * Nanos(level) - busy) <= 1);
    }
}

void BudgetTest::outliersAreNamed()
{
    std::mt19937 random(2);
    std::vector<double> values(1024);
    std::ranges::generate(values, [&] { return 1000.0 + double(random() % 20) + double(random() % 20); });
    QVERIFY(spreadOf(values, 1000).outliers.empty());
    values[700] = 1200;
    values[3] = 500;
    const Spread spread = spreadOf(values, 1000);
    QCOMPARE(spread.outliers, std::vector<std::size_t>({3, 700}));
    QCOMPARE(spread.least, 500);
    QVERIFY(spread.lowerQuartile < spread.median && spread.median < spread.upperQuartile &&
            spread.upperQuartile < 1040);
    QVERIFY(spreadOf({1000, 1000, 1000, 1001}, 1000).outliers.empty());
}

} // namespace traceloom::test

#include "budget_test.moc"
