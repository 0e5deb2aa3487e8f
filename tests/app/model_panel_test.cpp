#include "core/storage/views/saved_view.h"
#include "tests/app/program_runner.h"
#include "tests/app/window_driver.h"
#include "tests/support/model_traces.h"
#include "tests/support/test_registry.h"
#include "widgets/charts/board_view.h"

#include <QListWidget>
#include <QTabBar>

namespace traceloom::test {

class ModelPanelTest : public QObject {
    Q_OBJECT

    static void showPage(Window& window, const QString& text)
    {
        window.showPanel("model");
        auto& tabs = window.named<QTabBar>("Model pages");
        for (int tab = 0; tab < tabs.count(); ++tab) {
            if (tabs.tabText(tab) == text)
                QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(tab).center());
        }
        settle();
    }

    // Near its left end, since the parts of a bar lie on top of its row.
    static void clickPart(Window& window, std::string_view label)
    {
        auto& view = window.named<BoardView>("Model charts");
        const QRectF box = view.boxOfPart(label);
        QVERIFY2(!box.isEmpty(), std::string(label).c_str());
        click(view, QPointF(box.left() + 5, box.center().y()).toPoint());
    }

    Folder m_folder;
    QString m_training = m_folder.write("training.json", Training{.slowdown = 3}.trace().json());
    QString m_serving = m_folder.write(
        "serving.json",
        servedIterations({"step[EXTEND bs=2 toks=64]", "step[DECODE bs=2]", "step[DECODE bs=3]"}).json());

private slots:
    void passesAndModulesLeadToTheirKernels();
    void aDotOfTheRooflineLeadsToItsKernels();
    void anIterationOrAPhaseBecomesTheScope();
    void anEmptyPageNamesTheProfilersOption();
    void theKernelsPanelTakesTwoGroupings();
    void familiesColourTheTimeline();
    void modulesShowAboveTheStreams();
    void theCommandLineScopesToAPhase();
};

TRACELOOM_TEST(ModelPanelTest)

void ModelPanelTest::passesAndModulesLeadToTheirKernels()
{
    Window window(m_training);
    showPage(window, "Passes");
    clickPart(window, "Backward");
    QCOMPARE(window.selection().highlight()->count, 10);
    showPage(window, "Modules");
    clickPart(window, "Linear");
    QCOMPARE(window.selection().highlight()->count, 8);
    clickPart(window, "Linear · Backward");
    window.press(Qt::Key_Return);
    QVERIFY2(window.details().contains("model.py(10): forward"), qPrintable(window.details()));

    auto& instances = window.named<QAbstractButton>("Each instance");
    QTest::mouseClick(&instances, Qt::LeftButton, {}, QPoint(6, instances.height() / 2));
    settle();
    QCOMPARE(cellText(window.named<TableView>("Model table"), 1, 1), "Block_1");
    QCOMPARE(window.selection().highlight()->count, 4);
}

void ModelPanelTest::aDotOfTheRooflineLeadsToItsKernels()
{
    Window window(m_training);
    showPage(window, "Roofline");
    clickPart(window, "mm 4096×2048, 2048×4096");
    QCOMPARE(window.selection().highlight()->count, 4);
    window.named<QLineEdit>("Peak TFLOP/s").setFocus();
    window.type("1374.38953472");
    window.press(Qt::Key_Return);
    window.selection().setCurrent(SliceRef{0, window.rank().work.front()});
    settle();
    QVERIFY2(window.details().contains("50.0 % of the compute peak"), qPrintable(window.details()));
}

void ModelPanelTest::anIterationOrAPhaseBecomesTheScope()
{
    Window window(m_serving);
    showPage(window, "Iterations");
    clickPart(window, "Step 2");
    QCOMPARE(window.selection().scope().steps, NumberSet{2});
    clickPart(window, "Decode (2)");
    QCOMPARE(window.selection().scope().steps, (NumberSet{1, 2}));
    QCOMPARE(window.selection().scope().phase, Phase::Decode);

    QMenu& menu = *window.named<QToolButton>("Steps").menu();
    menu.popup({});
    auto& list = *menu.findChild<QListWidget*>();
    click(list, list.visualItemRect(list.findItems("All prefill steps", Qt::MatchExactly).at(0)).center());
    menu.close();
    QCOMPARE(window.selection().scope().steps, NumberSet{0});
}

void ModelPanelTest::anEmptyPageNamesTheProfilersOption()
{
    Window window(m_serving);
    for (const auto& [page, option] : {std::pair("Modules", "with_stack=True"), {"Roofline", "record_shapes=True"}}) {
        showPage(window, page);
        QVERIFY(window.named<QLabel>("Why it is empty").text().contains(option));
    }
}

void ModelPanelTest::theKernelsPanelTakesTwoGroupings()
{
    Window window(m_training);
    window.showPanel("kernels");
    window.chooseInBox("Group kernels", "By pass");
    window.chooseInBox("Group kernels also", "and module");
    QCOMPARE(cellText(window.kernelTable(), 0, 0) + " " + cellText(window.kernelTable(), 0, 1), "Backward Linear");
    window.clickRow(window.kernelTable(), 0);
    QCOMPARE(window.selection().highlight()->count, 4);

    SavedView view = window.findChild<Workspace*>()->captureView();
    view.inputs = {m_training.toStdString()};
    Window reopened(
        m_folder.write("two.traceloom", encodeSavedView(view, m_folder.path("two.traceloom").toStdString())));
    reopened.showPanel("kernels");
    QCOMPARE(cellText(reopened.kernelTable(), 0, 1), "Linear");
    QCOMPARE(reopened.selection().highlight()->count, 4);
}

void ModelPanelTest::familiesColourTheTimeline()
{
    Window window(m_training);
    const QPoint onProduct = window.pointAt(window.rank().end(window.rank().work[5]) - 50'000, "Rank 0");
    QCOMPARE(colorAt(window.timeline(), onProduct), currentTheme().rgb(Swatch::Computation));
    QCOMPARE(window.named<QWidget>("Colours of the families").height(), 0);
    window.chooseInBox("Colours", "Colour by family");
    QCOMPARE(colorAt(window.timeline(), onProduct), currentTheme().rgb(Swatch::Gemm));
    QVERIFY(window.named<QWidget>("Colours of the families").height() > 0);
}

void ModelPanelTest::modulesShowAboveTheStreams()
{
    Window window(m_training);
    QVERIFY(!window.rowTitles().contains("Modules on the GPU"));
    window.press(Qt::Key_G, Qt::ShiftModifier);
    QCOMPARE(window.rowTitles().mid(1, 2), (QStringList{"Annotations on the GPU", "Modules on the GPU"}));
    const QPoint onBackward = window.pointAt(window.rank().end(window.rank().work[7]) - 30'000, "Modules on the GPU");
    QCOMPARE(colorAt(window.timeline(), onBackward), currentTheme().rgb(Swatch::Backward));
    click(window.timeline(), onBackward);
    QCOMPARE(window.currentName(), "nn.Module: Net_0");
    QVERIFY2(window.details().contains("880.0"), qPrintable(window.details()));
}

void ModelPanelTest::theCommandLineScopesToAPhase()
{
    QCOMPARE(runTraceloom({"report", "kernel_groups", m_serving, "--phase", "decode", "--set", "group_by=name",
                           "--format", "csv"})
                 .out,
             "rank,name,count,total_us,total_pct\n0,gemm,2,500,96.153846\n0,sample,2,20,3.846154\n");
    const ProgramOutcome none = runTraceloom({"report", "iterations", m_training, "--phase", "decode"});
    QVERIFY(none.status == 1 && none.err.contains("No step has the phase decode"));
    QCOMPARE(runTraceloom({"report", "kernel_groups", m_serving, "--set", "group_by=pass,layer"}).status, 2);
}

} // namespace traceloom::test

#include "model_panel_test.moc"
