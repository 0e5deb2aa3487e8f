#include "core/analysis/registry.h"
#include "core/base/text.h"
#include "core/structure/ranks/rank_numbering.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QFile>
#include <future>
#include <thread>

namespace traceloom::test {

class JobLoaderTest : public QObject {
    Q_OBJECT

    static std::vector<int> numbersOf(const Job& job)
    {
        std::vector<int> numbers(job.ranks.size());
        std::ranges::transform(job.ranks, numbers.begin(), &JobRank::number);
        return numbers;
    }

    static void writeManyRanks(const Folder& folder, int count)
    {
        for (int rank = 0; rank < count; ++rank)
            folder.write(QString("r%1.json").arg(rank), randomTrace(unsigned(rank), rank, 100).json());
    }

private slots:
    void searchesFoldersAndGoesByContent();
    void aBadFileCostsOnlyItself();
    void namesWhatIsAbsent();
    void findsTheRankInAPath();
    void numbersByTraceThenNameThenOrder();
    void theThreadCountChangesNothing();
    void canBeWatchedWhileItLoads();
    void cancellingKeepsOnlyWholeRanks();
    void cancellingFirstLoadsNothing();
    void analysesCanBeCancelled();
    void theSampleIsSimulatedAndItsClocksDiffer();
};

} // namespace traceloom::test

namespace traceloom::test {

TRACELOOM_TEST(JobLoaderTest)

void JobLoaderTest::searchesFoldersAndGoesByContent()
{
    const Folder folder;
    folder.write("a/b/gzip without an ending", gzipped(Trace(1).kernel("k", 1, 1).json()));
    folder.write("plain.json.gz", Trace(0).kernel("k", 1, 1).json());
    folder.write("notes.txt", "just words");
    QVERIFY(QFile::link(folder.path(), folder.path("a/loop")));
    const JobPtr job = folder.load();
    QCOMPARE(numbersOf(*job), (std::vector{0, 1}));
    QCOMPARE(codesOf(job->diagnostics), "not-a-trace");
    QCOMPARE(job->diagnostics.front().severity, Severity::Info);
}

void JobLoaderTest::aBadFileCostsOnlyItself()
{
    const Folder folder;
    folder.write("good.json", Trace(0).kernel("k", 1, 1).json());
    folder.write("bad.json.gz", "\x1f\x8b this is not a gzip stream");
    const JobPtr job = folder.load();
    QCOMPARE(numbersOf(*job), std::vector{0});
    QCOMPARE(job->diagnostics.size(), 1U);
    QCOMPARE(job->diagnostics.front().severity, Severity::Error);
    QVERIFY(job->diagnostics.front().message.ends_with("bad.json.gz: Could not be read: the gzip data is damaged."));
}

void JobLoaderTest::namesWhatIsAbsent()
{
    const Folder folder;
    QCOMPARE(codesOf(folder.load()->diagnostics), "no-traces");
    QVERIFY(loadPath(folder.path("gone"))->diagnostics.front().message.find("gone: Could not be read: No such") !=
            std::string::npos);
    for (const int rank : {0, 1, 3})
        folder.write(QString("%1.json").arg(rank), Trace(rank).kernel("k", 1, 1).json());
    QVERIFY(folder.load()->diagnostics.front().message.starts_with("No trace for rank 2."));
}

void JobLoaderTest::findsTheRankInAPath()
{
    QCOMPARE(rankFromPath("/t/dp2_pp0_tp1_rank9.1790000000114.json"), 9);
    QCOMPARE(rankFromPath("/t/worker7_step_12.json"), 7);
    QCOMPARE(rankFromPath("/t/trace-3-of-8.json"), 3);
    QCOMPARE(rankFromPath("/t/Rank_04/trace.json"), 4);
    QVERIFY(!rankFromPath("/rank1/8rank/worker_1790000000114.json"));
}

void JobLoaderTest::numbersByTraceThenNameThenOrder()
{
    const Folder named;
    named.write("rank7.json", Trace(1).kernel("k", 1, 1).json());
    named.write("rank0.json", Trace(std::nullopt).kernel("k", 1, 1).json());
    named.write("frontend.json", Trace(std::nullopt).op("tokenize", 1, 1).json());
    QCOMPARE(numbersOf(*named.load()), (std::vector{0, 1}));
    QCOMPARE(codesOf(named.load()->diagnostics), "not-a-rank");

    const Folder ordered;
    ordered.write("w10.json", Trace(std::nullopt).op("ten", 1, 1).json());
    ordered.write("w2.json", Trace(std::nullopt).op("two", 1, 1).json());
    QCOMPARE(ordered.load()->findRank(0)->data->name(0), "two");
    QCOMPARE(codesOf(loadPath(ordered.path("w10.json"))->diagnostics), "");
}

void JobLoaderTest::theThreadCountChangesNothing()
{
    const Folder folder;
    writeManyRanks(folder, 12);
    limitThreads(1);
    const JobPtr alone = folder.load();
    limitThreads(0);
    const JobPtr together = folder.load({.withLayouts = true});
    for (const Analysis& analysis : analyses())
        QCOMPARE(rowsOf(runAnalysis(analysis.name, *together, {})), rowsOf(runAnalysis(analysis.name, *alone, {})));
}

void JobLoaderTest::canBeWatchedWhileItLoads()
{
    const Folder folder;
    writeManyRanks(folder, 24);
    JobLoader loader({pathFromText(folder.path().toStdString())}, {.withLayouts = true});
    QVERIFY(!loader.snapshot());
    auto result = std::async(std::launch::async, [&] { return loader.run(); });
    std::uint64_t bytes = 0;
    std::size_t ranks = 0;
    while (result.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
        QVERIFY(loader.progress().bytesRead >= std::exchange(bytes, loader.progress().bytesRead));
        if (const JobPtr partial = loader.snapshot()) {
            QVERIFY(partial->ranks.size() >= std::exchange(ranks, partial->ranks.size()));
            QCOMPARE(runAnalysis("overview", *partial).rows.size(), ranks);
        }
    }
    QCOMPARE(result.get()->ranks.size(), 24U);
    QVERIFY(loader.progress().bytesInAll > 0);
    QCOMPARE(loader.progress().bytesRead, loader.progress().bytesInAll);
}

void JobLoaderTest::cancellingKeepsOnlyWholeRanks()
{
    const Folder folder;
    writeManyRanks(folder, 24);
    const JobPtr whole = folder.load();
    for (int round = 0; round < 8; ++round) {
        JobLoader loader({pathFromText(folder.path().toStdString())},
                         {.withLayouts = true, .import = {{.chunkBytes = 2000}}});
        auto result = std::async(std::launch::async, [&] { return loader.run(); });
        while (loader.progress().bytesRead <= std::uint64_t(round) * 90'000)
            std::this_thread::yield();
        loader.cancel();
        const JobPtr job = result.get();
        QVERIFY(job->ranks.size() == 24 || job->diagnostics.back().code == "load-cancelled");
        for (const JobRank& rank : job->ranks)
            QCOMPARE(dump(*rank.data), dump(*whole->findRank(rank.number)->data));
    }
}

void JobLoaderTest::cancellingFirstLoadsNothing()
{
    JobLoader loader({pathFromText(samplePath().toStdString())}, {});
    loader.cancel();
    const JobPtr job = loader.run();
    QVERIFY(job->ranks.empty());
    QCOMPARE(codesOf(job->diagnostics), "load-cancelled");
}

void JobLoaderTest::analysesCanBeCancelled()
{
    std::stop_source source;
    source.request_stop();
    QVERIFY_THROWS_EXCEPTION(Cancelled, runAnalysis("slice_stats", *jobOf({randomTrace(1)}), {}, {source.get_token()}));
}

void JobLoaderTest::theSampleIsSimulatedAndItsClocksDiffer()
{
    const JobPtr job = loadPath(samplePath());
    QCOMPARE(job->ranks.size(), 8U);
    QVERIFY(job->isSimulated());
    QCOMPARE(job->steps.size(), 4U);
    QCOMPARE(codesOf(job->diagnostics), "clock-skew");
    QVERIFY(job->diagnostics.front().message.starts_with("The clock of ranks 4-7 is up to 1.80"));
}

} // namespace traceloom::test

#include "job_loader_test.moc"
