#include "core/explorer/explorer.h"
#include "core/explorer/residency.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"

#include <random>
#include <thread>

namespace traceloom::test {

class ExplorerTest : public QObject {
    Q_OBJECT

    Paths paths() const { return {m_job.path().toStdString()}; }
    static WorkRules allAs(WorkClass workClass) { return {{.result = workClass, .categories = {"kernel"}}}; }

    static std::vector<Change> applyAll(Explorer& explorer)
    {
        std::vector<Change> changes;
        while (explorer.hasChanges())
            changes.push_back(explorer.applyNext().change);
        return changes;
    }

    static std::string tablesOf(const Explorer& explorer) { return allTablesOf(*explorer.job(), {}, {}); }

    Folder m_job;

private slots:
    void initTestCase() { Simulation{.replicas = 2, .steps = 3, .clockOffset = 500'000}.write(m_job); }

    void changesEndWhereAFreshLoadDoes();
    void noChangeIsLostToOneInProgress();
    void rulesReloadOnlyWhatIsNotInMemory();
    void aCancelledReloadLeavesTheJob();
    void aFailedComparisonIsGivenUp();
    void aRankThatCannotBeReadIsTriedOnce();
};

TRACELOOM_TEST(ExplorerTest)

void ExplorerTest::changesEndWhereAFreshLoadDoes()
{
    Explorer explorer({.inputs = paths(), .options = {.withLayouts = true}});
    applyAll(explorer);
    const std::string before = tablesOf(explorer);
    Parameters unaligned;
    unaligned.set(alignClocks, "false");
    explorer.compareWith(paths());
    explorer.alignSteps({1, 2});
    explorer.setParameters(unaligned);
    explorer.setRules(allAs(WorkClass::Other));
    explorer.setRules(allAs(WorkClass::Memory));
    QVERIFY(applyAll(explorer) ==
            (std::vector{Change::Rules, Change::Settings, Change::Comparison, Change::ComparedSteps}));
    QCOMPARE(explorer.job()->comparison->steps, StepPair(1, 2));

    Explorer fresh(explorer.request());
    QVERIFY(applyAll(fresh) == (std::vector{Change::Load, Change::Comparison}));
    QCOMPARE(tablesOf(explorer), tablesOf(fresh));
    QVERIFY(tablesOf(explorer) != before);
}

void ExplorerTest::noChangeIsLostToOneInProgress()
{
    Explorer explorer({.inputs = paths(), .options = {.withLayouts = true}});
    std::mt19937 random(14);
    for (int round = 0; round < 12; ++round) {
        std::jthread worker([&] { applyAll(explorer); });
        const WorkClass workClass = round % 2 == 0 ? WorkClass::Memory : WorkClass::Other;
        const bool compares = random() % 3 != 0;
        explorer.compareWith(compares ? paths() : Paths());
        for (auto looks = random() % 2000; looks > 0; --looks)
            explorer.progress();
        explorer.setRules(allAs(workClass));
        if (random() % 3 == 0)
            explorer.reload({.withLayouts = true});
        worker.join();
        applyAll(explorer);
        const JobPtr job = explorer.job();
        QCOMPARE(job->comparison.has_value(), compares);
        for (const JobRank* rank : drawnRanksIn({}, *job))
            QCOMPARE(rank->data->typeOf(rank->data->work.front()).workClass, workClass);
    }
}

void ExplorerTest::rulesReloadOnlyWhatIsNotInMemory()
{
    Explorer tight({.inputs = paths(), .options = {.memory = 1}});
    Explorer roomy({paths()});
    for (Explorer* explorer : {&tight, &roomy}) {
        applyAll(*explorer);
        explorer->setRules(allAs(WorkClass::Memory));
        QVERIFY(applyAll(*explorer) == std::vector{explorer == &tight ? Change::Load : Change::Rules});
    }
    QCOMPARE(tablesOf(tight), tablesOf(roomy));
}

void ExplorerTest::aCancelledReloadLeavesTheJob()
{
    Explorer explorer({paths()});
    applyAll(explorer);
    const JobPtr job = explorer.job();
    explorer.reload({});
    explorer.cancelLoading();
    QCOMPARE(explorer.applyNext().problem, "");
    QCOMPARE(explorer.job(), job);

    Parameters byProcess;
    byProcess.set(ranksBy, "process");
    explorer.setParameters(byProcess);
    explorer.cancelLoading();
    QVERIFY(explorer.applyNext().problem.ends_with("until the job is reloaded."));
    QVERIFY(!explorer.hasChanges() && !explorer.progress().isLoading);
    explorer.compareWith(paths());
    QCOMPARE(explorer.applyNext().run->ranks.size(), job->ranks.size());
    explorer.reload({});
    QVERIFY(explorer.applyNext().job);
}

void ExplorerTest::aFailedComparisonIsGivenUp()
{
    Explorer explorer({.inputs = paths(), .comparedInputs = paths()});
    applyAll(explorer);
    explorer.compareWith({m_job.path("absent").toStdString()});
    QVERIFY(explorer.applyNext().problem.find("absent") != std::string::npos);
    QVERIFY(!explorer.job()->comparison && explorer.request().comparedInputs.empty());

    explorer.compareWith(paths());
    explorer.alignSteps({1, 99});
    QVERIFY_THROWS_EXCEPTION(std::invalid_argument, explorer.applyNext());
    applyAll(explorer);
    QVERIFY(!explorer.job()->comparison && explorer.request().comparedInputs.empty());
}

void ExplorerTest::aRankThatCannotBeReadIsTriedOnce()
{
    const Folder folder;
    for (const int rank : {0, 1})
        folder.write(QString("%1.json").arg(rank), randomTrace(1, rank).json());
    Explorer explorer({.inputs = {folder.path().toStdString()}, .options = {.withLayouts = true, .memory = 1}});
    explorer.wantInMemory({1});
    applyAll(explorer);
    QCOMPARE(inMemoryText(*explorer.job()), "slices of 1 rank in memory");
    folder.write("0.json", randomTrace(2, 0).json());
    explorer.wantInMemory({0});
    QVERIFY(explorer.applyNext().problem.find("has changed") != std::string::npos);
    explorer.wantInMemory({0});
    QVERIFY(!explorer.hasChanges());
}

} // namespace traceloom::test

#include "explorer_test.moc"
