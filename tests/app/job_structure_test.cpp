#include "tests/app/window_driver.h"
#include "tests/support/host_program.h"
#include "tests/support/test_registry.h"
#include "widgets/timeline/timeline_model.h"

#include <QDir>
#include <QInputDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QToolButton>

namespace traceloom::test {

class JobStructureTest : public QObject {
    Q_OBJECT

    static void writeUnmarkedJob(const Folder& folder, const QString& name = "t.json", Nanos start = 0)
    {
        HostProgram program({.process = int(100 + start % 7), .start = start});
        for (int step = 0; step < 2; ++step) {
            for (int half = 0; half < 2; ++half)
                program.range("chunk", [&] { program.kernel("gemm", 1000); });
            program.optimise();
        }
        folder.write(name, program.json());
    }
    static QToolButton& sourceButton(Window& window) { return window.named<QToolButton>("Source of the steps"); }
    static void chooseSource(Window& window, int entry)
    {
        QMenu& menu = *sourceButton(window).menu();
        menu.popup({});
        QTest::mouseClick(&menu, Qt::LeftButton, {}, menu.actionGeometry(menu.actions().at(entry)).center());
        settle();
    }

private slots:
    void anySliceCanBeUsedAsStepAndAViewKeepsThat();
    void theStepsButtonOffersOtherSources();
    void twoRunsOfAFolderCanBeCompared();
    void ranksAreGroupedByStage();
};

TRACELOOM_TEST(JobStructureTest)

void JobStructureTest::anySliceCanBeUsedAsStepAndAViewKeepsThat()
{
    const Folder folder;
    writeUnmarkedJob(folder, "job/t.json");
    Window window(folder.path("job"));
    QCOMPARE(window.selection().job()->steps.size(), 2U);
    QVERIFY(sourceButton(window).toolTip().contains("the ends of “Optimizer.step#SGD.step”"));

    window.selection().setSteps(NumberSet{0});
    settle();
    QVERIFY(QDir(folder.path()).rename("job", "elsewhere"));
    window.chooseFromMenu(window.timeline(), window.pointOn("chunk"), "Use as Step");
    QCOMPARE(window.selection().job()->steps.size(), 4U);
    QCOMPARE(sourceButton(window).text(), "from chunk");
    QVERIFY(window.selection().scope().isEverything());

    QVERIFY(QDir(folder.path()).rename("elsewhere", "job"));
    window.selection().setSteps(NumberSet{3});
    window.saveView(folder.path("view.traceloom"));
    settle();
    Window later(folder.path("view.traceloom"));
    QCOMPARE(later.selection().job()->steps.size(), 4U);
    QCOMPARE(later.selection().scope().steps, NumberSet{3});
}

void JobStructureTest::theStepsButtonOffersOtherSources()
{
    const Folder folder;
    writeUnmarkedJob(folder);
    Window window(folder.path());
    chooseSource(window, 2);
    QVERIFY(window.selection().job()->steps.empty());
    QCOMPARE(sourceButton(window).text(), "Choose steps");
    chooseSource(window, 1);
    QTest::keyClicks(window.findChild<QInputDialog*>()->findChild<QLineEdit*>(), "gemm\r");
    settle();
    QCOMPARE(window.selection().job()->steps.size(), 4U);
    chooseSource(window, 0);
    QCOMPARE(window.selection().job()->steps.size(), 2U);
}

void JobStructureTest::twoRunsOfAFolderCanBeCompared()
{
    const Folder folder;
    for (int run = 0; run < 3; ++run)
        writeUnmarkedJob(folder, QString("run%1.json").arg(run), run * Nanos(3'600'000'000));
    Window window(folder.path());
    auto& list = window.named<QListWidget>("Runs");
    QCOMPARE(list.count(), 3);
    click(list, list.visualItemRect(list.item(2)).center(), Qt::ControlModifier);
    window.clickButton("Compare Two");
    const Job& job = *window.selection().job();
    QCOMPARE(job.title, "run0.json");
    QVERIFY(job.comparison.has_value());
    QCOMPARE(job.comparison->run->title, "run2.json");
}

void JobStructureTest::ranksAreGroupedByStage()
{
    Window window(dataPath("gloo-pipeline"));
    window.model().setAllExpanded(false);
    window.chooseInBox("Order of the ranks", "By stage");
    QCOMPARE(window.rowTitles(), (QStringList{"Rank 0", "Rank 2", "Rank 1", "Rank 3"}));
    const TimelineGeometry geometry = window.timeline().currentGeometry();
    const auto lineAbove = [&](std::size_t row) {
        return colorAt(window.timeline(), {3, geometry.placedRows()[row].top - 1});
    };
    QCOMPARE(lineAbove(2), currentTheme().mutedText.rgb());
    QVERIFY(lineAbove(1) != lineAbove(2));
}

} // namespace traceloom::test

#include "job_structure_test.moc"
