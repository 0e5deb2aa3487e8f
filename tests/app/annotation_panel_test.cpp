#include "core/analysis/registry.h"
#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

namespace traceloom::test {

class AnnotationPanelTest : public QObject {
    Q_OBJECT

private slots:
    void theKernelsPanelShowsTheRowsOfTheReport();
};

TRACELOOM_TEST(AnnotationPanelTest)

void AnnotationPanelTest::theKernelsPanelShowsTheRowsOfTheReport()
{
    // The copy of "forward" on the stream covers only two of the three pieces of work that it launched.
    Trace trace;
    trace.host("user_annotation", "forward", 1000, 9000).launch(1, 2000, 900).launch(2, 4000, 900).launch(3, 6000, 900);
    trace.kernel("gemm", 20'000, 30'000, 1).copy(50'000, 8000, 2).kernel("relu", 70'000, 5000, 3);
    const Folder folder;
    folder.write("rank0.json", trace.slice("gpu_user_annotation", "forward", 0, 7, 19'000, 40'000).json());
    Window window(folder.path());
    window.showPanel("Kernels");
    window.chooseInBox("Group kernels", "By annotation");
    const auto reported = [&] {
        const Selection& selection = window.selection();
        return rowsOf(runAnalysis("kernels_by_annotation", *selection.job(), {}, {}, selection.inputs().parameters));
    };
    TableView& table = window.kernelTable();
    QCOMPARE(reported(), "0,forward,2,38\n0,,1,5\n");
    QCOMPARE(cellText(table, 0, 0) + " " + cellText(table, 0, 1), "forward 2");
    QCOMPARE(cellText(table, 1, 0) + " " + cellText(table, 1, 1), "(no annotation) 1");

    const auto isLit = [&](std::string_view name) {
        return window.selection().inputs().highlight->ranks.at(0).isLit(sliceNamed(window.rank(), name));
    };
    window.clickRow(table, 1);
    QVERIFY(isLit("relu") && !isLit("gemm"));
    window.clickRow(table, 0);
    QVERIFY(!isLit("relu") && isLit("gemm"));

    window.clickButton("CPU annotations");
    QCOMPARE(reported(), "0,forward,3,43\n");
    QCOMPARE(cellText(table, 0, 0) + " " + cellText(table, 0, 1), "forward 3");
    QVERIFY(isLit("relu") && isLit("gemm"));
}

} // namespace traceloom::test

#include "annotation_panel_test.moc"
