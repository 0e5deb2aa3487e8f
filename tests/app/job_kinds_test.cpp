#include "app/palette/commands.h"
#include "tests/app/program_runner.h"
#include "tests/app/window_driver.h"
#include "tests/support/format_samples.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"
#include "widgets/analysis/analysis_panel.h"

#include <QDockWidget>
#include <QMenuBar>

namespace traceloom::test {

class JobKindsTest : public QObject {
    Q_OBJECT

    static QString panelsOf(Window& window)
    {
        QStringList titles;
        for (const QDockWidget* dock : window.workspace().docks()) {
            if (!dock->isHidden())
                titles << dock->windowTitle();
        }
        return titles.join(", ");
    }

    static QString textOfExport(const QString& view, const QString& job)
    {
        const Folder folder;
        runTraceloom({"export", view, job, "-o", folder.path("view.svg")});
        return QString::fromUtf8(contentsOf(folder.path()).at("view.svg"));
    }

    Folder m_folder;

private slots:
    void aTpuJobHasOpsAndNoLaunches();
    void anMpiJobHasNoModelAndNoGpu();
    void samplesAreNeverShownAsTime();
    void aPageThatOneJobLacksComesBackWithTheNext();
    void theSecondLaneIsNamedForWhatItHolds();
};

TRACELOOM_TEST(JobKindsTest)

void JobKindsTest::aTpuJobHasOpsAndNoLaunches()
{
    const QString job = m_folder.write("tpu.xplane.pb", xplaneSample(3));
    Window window(job, true);
    QVERIFY2(panelsOf(window).contains("Ops") && !panelsOf(window).contains("Memory"), qPrintable(panelsOf(window)));
    window.showPanel("kernels");
    QCOMPARE(window.kernelTable().model()->headerData(window.kernelTable().columnAt(0), Qt::Horizontal).toString(),
             "Op");
    QMenu scratch;
    for (const Command& command : commandsOf(*window.menuBar(), window.workspace(), scratch))
        QVERIFY2(!command.title.startsWith("Analyses") ||
                     !command.title.contains(QRegularExpression("GPU|aunch|CUPTI")),
                 qPrintable(command.title));
    for (const char* view : {"summary", "kernels", "overlap", "flame"})
        QVERIFY2(!textOfExport(view, job).contains("GPU") &&
                     textOfExport(view, job).contains(QRegularExpression("TPU|[oO]ps")),
                 view);
}

void JobKindsTest::anMpiJobHasNoModelAndNoGpu()
{
    const QString job = dataPath("jax-cpu-4-devices.xplane.pb");
    QVERIFY(!textOfExport("summary", job).contains("GPU"));
    if (writeOtf2Sample(m_folder.path("mpi"), 3).isEmpty())
        QSKIP("The build has no libotf2.");
    Window window(dataPath("mpi-halo-4-ranks"), true);
    QCOMPARE(panelsOf(window),
             "Summary, What if, Calls, Overlap, Flame graph, Collectives, Analyses, Slices, Query, Details");
    QVERIFY(!window.named<QAbstractButton>("GPU only").isVisible());
    window.open({samplePath()});
    settle();
    QCOMPARE(panelsOf(window), "Summary, What if, Model, Kernels, Overlap, Flame graph, Collectives, Memory, Analyses, "
                               "Slices, Query, Details");
}

void JobKindsTest::samplesAreNeverShownAsTime()
{
    const QString job = m_folder.write("perf.folded", "main;solve 3000\nmain;read 1\n");
    Window window(job, true);
    QCOMPARE(panelsOf(window), "Summary, Flame graph, Analyses, Query");
    QVERIFY(!window.timeline().isVisible());
    window.press(Qt::Key_Q);
    window.press(Qt::Key_Down);
    QCOMPARE(window.flame().graph()->nameOf(window.flame().pointedFrame()), "main");
    window.showPanel("analyses");
    QCOMPARE(cellText(window.named<TableView>("Analyses table"), 0, 3), "3,001 samples");
    for (const char* view : {"summary", "flame", "slice_stats"}) {
        const QString svg = textOfExport(view, job);
        QVERIFY2(svg.contains("3,000 samples") && !svg.contains(QRegularExpression("\\d (µs|ms)|CPU time")), view);
    }
    QVERIFY(runTraceloom({"report", "slice_stats", job, "--format", "csv"}).out.contains("solve,1,3000,3000"));
}

void JobKindsTest::aPageThatOneJobLacksComesBackWithTheNext()
{
    Window window(samplePath());
    const auto& panel = *window.findChild<QDockWidget*>("analyses")->findChild<AnalysisPanel*>();
    const QString first = panel.pageName();
    window.open({m_folder.write("stacks.folded", "main;solve 3000\n")});
    settle();
    QCOMPARE(panel.pageName(), "slice_stats");
    window.open({samplePath()});
    settle();
    QCOMPARE(panel.pageName(), first);
}

void JobKindsTest::theSecondLaneIsNamedForWhatItHolds()
{
    Trace trace;
    trace.kernel("gemm", 0, 1000);
    QVERIFY(!textOfExport("timeline", m_folder.write("alone.json", trace.json())).contains(">comm"));
    const QString withCopies = textOfExport("timeline", m_folder.write("copies.json", trace.copy(2000, 500).json()));
    QVERIFY(withCopies.contains(">memcpy<") && !withCopies.contains(">comm"));
    trace.kernel("ncclKernel_AllReduce", 3000, 500);
    QVERIFY(textOfExport("timeline", m_folder.write("both.json", trace.json())).contains(">comm, copy<"));
}

} // namespace traceloom::test

#include "job_kinds_test.moc"
