#include "core/analysis/registry.h"
#include "tests/app/window_driver.h"
#include "tests/support/format_samples.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QAccessible>
#include <QDialog>
#include <QDockWidget>
#include <QMenuBar>
#include <QPushButton>
#include <QScrollBar>
#include <QSettings>

namespace traceloom::test {

class WindowComfortTest : public QObject {
    Q_OBJECT

    static std::pair<int, int> dockSizesOf(Window& window)
    {
        return {window.findChild<QDockWidget*>("summary")->height(),
                window.findChild<QDockWidget*>("details")->width()};
    }

    // Those that a user can reach with the keys or press, and that a screen reader would have no name for.
    static QStringList namelessIn(const QWidget& window)
    {
        QStringList nameless;
        for (QWidget* widget : window.findChildren<QWidget*>()) {
            const bool isControl =
                (widget->focusPolicy() & Qt::TabFocus) != 0 || qobject_cast<QAbstractButton*>(widget) != nullptr;
            const QWidget* parent = widget->parentWidget();
            const bool isPartOfOne = widget->focusProxy() != nullptr || parent->inherits("QAbstractSpinBox") ||
                                     parent->inherits("QLineEdit") || parent->inherits("QTableView") ||
                                     widget->window()->inherits("QComboBoxPrivateContainer");
            if (isControl && !isPartOfOne && widget->isVisible() &&
                QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty())
                nameless << QString(widget->metaObject()->className()) + " in " + parent->metaObject()->className();
        }
        return nameless;
    }

private slots:
    void init();
    void docksKeepTheirSizesThroughRestarts();
    void aSmallScreenShowsEightRanksAndTheFirstFinding();
    void theSummarySaysWhatARangeHoldsAndWhatItCannotCut();
    void thePickerNamesAStepOnlyOnceItIsChosen();
    void aTableGoesBackToItsTopWhenItsRowsChange();
    void escapeBringsBackTheThreadsThatAFindingHid();
    void enterPressesTheWelcomePagesButtons();
    void theFlameGraphIsWorkedByKeysAlone();
    void everyControlHasANameForAScreenReader();
};

TRACELOOM_TEST(WindowComfortTest)

void WindowComfortTest::init()
{
    QSettings(QSettings::IniFormat, QSettings::UserScope, "traceloom", "traceloom").clear();
}

void WindowComfortTest::docksKeepTheirSizesThroughRestarts()
{
    const Folder folder;
    std::pair<int, int> sizes;
    {
        Window window(samplePath(), true);
        window.workspace().resizeDocks({window.findChild<QDockWidget*>("summary")}, {400}, Qt::Vertical);
        window.workspace().resizeDocks({window.findChild<QDockWidget*>("details")}, {450}, Qt::Horizontal);
        settle();
        sizes = dockSizesOf(window);
        QCOMPARE(sizes.second, 450);
        window.close();
    }
    // Neither a visit to the welcome page nor a job with other panels changes them.
    for (const QString& between : {QString(), samplePath(), folder.write("stacks.folded", foldedSample(3))}) {
        Window(between, true).close();
        Window window(samplePath(), true);
        QCOMPARE(dockSizesOf(window), sizes);
        QVERIFY(!window.findChild<QDockWidget*>("kernels")->isHidden());
        window.close();
    }
}

void WindowComfortTest::aSmallScreenShowsEightRanksAndTheFirstFinding()
{
    Window window(samplePath(), true);
    QCOMPARE(window.timeline().verticalScrollBar()->maximum(), 0);
    auto& page = window.named<BoardView>("Summary page");
    QVERIFY(page.viewport()->rect().contains(page.boxOfPart("Slow device").toRect()));
    QVERIFY(window.minimumSizeHint().width() <= 1280 && window.minimumSizeHint().height() <= 600);
}

void WindowComfortTest::theSummarySaysWhatARangeHoldsAndWhatItCannotCut()
{
    const JobPtr job = loadPath(samplePath());
    const TimeRange step = job->steps.at(1).marked;
    const Scope scope{.range = TimeRange{step.start + 5'000'000, step.start + 7'000'000}};
    const std::vector<LinkedChart> charts = answerOf(*findView("summary"), {*job, scope, {}, {}}).charts;
    const auto titleAt = [&](std::size_t position) {
        return std::visit([](const auto& chart) { return chart.title; }, charts.at(position).chart);
    };
    QCOMPARE(titleAt(0), "In the selected 2.000 ms");
    QVERIFY(std::get<Bars>(charts[0].chart).bars.front().sum() <= 2'000'000);
    QVERIFY(titleAt(1).starts_with("The range touches step 11, which takes 21."));
    QVERIFY(titleAt(1).ends_with(" on the GPU"));
    QCOMPARE(titleAt(2), "Findings for the whole steps that the range touches");
    QCOMPARE(std::ranges::count(std::get<Facts>(charts.at(3).chart).lines,
                                std::pair<std::string, std::string>("Scope", describe(scope, *job))),
             1);
}

void WindowComfortTest::thePickerNamesAStepOnlyOnceItIsChosen()
{
    const Folder folder;
    Window window(folder.write("one.json", Trace().step(6, 1000, 9000).kernel("before", 0, 500).json()));
    QCOMPARE(window.named<QAbstractButton>("Steps").text(), "Steps: all");
    window.selection().setSteps(NumberSet{6});
    QCOMPARE(window.named<QAbstractButton>("Steps").text(), "Step: 6");
}

void WindowComfortTest::aTableGoesBackToItsTopWhenItsRowsChange()
{
    Window window(samplePath());
    window.clickButton("Per rank");
    TableView& table = window.kernelTable();
    table.verticalScrollBar()->setValue(20);
    window.clickRow(table, 22);
    QVERIFY(window.selection().highlight());
    QCOMPARE(table.verticalScrollBar()->value(), 20);
    window.selection().setRanks(NumberSet{0, 1, 2, 3, 4, 5});
    window.selection().setHighlight(std::nullopt);
    settle();
    QVERIFY(table.verticalScrollBar()->maximum() > 20);
    QCOMPARE(table.verticalScrollBar()->value(), 0);
}

void WindowComfortTest::escapeBringsBackTheThreadsThatAFindingHid()
{
    const Folder folder;
    writeSmallJob(folder);
    Window window(folder.path("rank0.json"));
    window.selection().showHighlight(rowQuery(*findView("kernels"), {}, {}, "All"), Showing::SideBySide);
    settle();
    QVERIFY(window.model().arrangement().showsGpuOnly);
    window.press(Qt::Key_Escape);
    QVERIFY(!window.model().arrangement().showsGpuOnly);
}

void WindowComfortTest::enterPressesTheWelcomePagesButtons()
{
    Window window;
    QCOMPARE(QApplication::focusWidget()->objectName(), "primary");
    for (int button = 0; button < 3; ++button)
        window.press(Qt::Key_Tab);
    window.press(Qt::Key_Return);
    QCOMPARE(window.selection().job()->ranks.size(), 8U);
}

void WindowComfortTest::theFlameGraphIsWorkedByKeysAlone()
{
    Window window(samplePath());
    window.press(Qt::Key_3, Qt::ControlModifier);
    FlameView& flame = window.flame();
    window.press(Qt::Key_Down);
    window.press(Qt::Key_Down);
    const FrameId second = flame.graph()->frames[flame.graph()->frames[0].children[0]].children[0];
    QCOMPARE(flame.pointedFrame(), second);
    QCOMPARE(colorAt(flame, flame.rectOf(second).topLeft().toPoint()), currentTheme().accent.rgb());
    QVERIFY(flame.accessibleDescription().contains("Total"));
    window.press(Qt::Key_Return);
    QCOMPARE(flame.zoom(), second);
    QVERIFY(window.selection().highlight() && !window.selection().current());
    window.press(Qt::Key_Return);
    QVERIFY(window.selection().current());
    window.press(Qt::Key_Home);
    QCOMPARE(flame.zoom(), 0U);
}

void WindowComfortTest::everyControlHasANameForAScreenReader()
{
    QCOMPARE(namelessIn(Window()), QStringList());
    Window window(samplePath());
    for (const QDockWidget* dock : window.workspace().docks()) {
        window.showPanel(dock->objectName());
        QCOMPARE(namelessIn(window), QStringList());
    }
    const QStringList dialogs{"Export…", "Memory and Cache…", "Source Code…",    "Open Remote…",
                              "Manual",  "About Traceloom",   "Command Palette…"};
    for (const QString& title : dialogs) {
        const QList<QAction*> actions = window.findChildren<QAction*>();
        (*std::ranges::find(actions, title, [](const QAction* action) {
            return action->text().remove('&');
        }))->trigger();
        settle();
        QCOMPARE(namelessIn(window), QStringList());
        for (QWidget* own : window.findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
            if (own->isWindow())
                own->close();
        }
    }
}

} // namespace traceloom::test

#include "widgets/charts/board_view.h"
#include "window_comfort_test.moc"
