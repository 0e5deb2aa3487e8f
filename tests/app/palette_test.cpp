#include "app/palette/commands.h"
#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"
#include "widgets/analysis/analysis_panel.h"

#include <QDockWidget>
#include <QMenuBar>
#include <QTreeWidget>

namespace traceloom::test {

class PaletteTest : public QObject {
    Q_OBJECT

    static void run(Window& window, const QString& words, int rowsDown = 0)
    {
        window.activateWindow();
        window.press(Qt::Key_P, Qt::ControlModifier | Qt::ShiftModifier);
        auto& typed = window.named<QLineEdit>("Command");
        QTest::keyClicks(&typed, words);
        for (int row = 0; row < rowsDown; ++row)
            QTest::keyClick(&typed, Qt::Key_Down);
        QTest::keyClick(&typed, Qt::Key_Return);
        settle();
    }

private slots:
    void itHoldsEveryActionOfTheMenus();
    void typedWordsRunMenusPagesButtonsAndChoices();
    void withoutAJobItOffersOnlyWhatWorks();
};

TRACELOOM_TEST(PaletteTest)

void PaletteTest::itHoldsEveryActionOfTheMenus()
{
    Window window(samplePath());
    QMenu scratch;
    QStringList titles;
    for (const Command& command : commandsOf(*window.menuBar(), window.workspace(), scratch))
        titles << command.title;
    int count = 0;
    for (const QMenu* menu : window.menuBar()->findChildren<QMenu*>()) {
        if (menu->title().isEmpty()) // that of the bar's own overflow
            continue;
        for (const QAction* action : menu->actions()) {
            const QString text = action->text().section('\t', 0, 0).remove('&');
            const bool isOffered = action->isEnabled() && action->isVisible() && !text.isEmpty();
            count += isOffered ? 1 : 0;
            QVERIFY2(!isOffered || !titles.filter(": " + text).isEmpty(), qPrintable(text));
        }
    }
    QVERIFY(count > 70);
    QCOMPARE(titles.removeDuplicates(), 0);
    const std::vector<Command> commands = commandsOf(*window.menuBar(), window.workspace(), scratch);
    QCOMPARE(commands[matchingCommands(commands, "pdf").at(0)].title, "File: Export…");
}

void PaletteTest::typedWordsRunMenusPagesButtonsAndChoices()
{
    Window window(samplePath(), true);
    run(window, "idle longest");
    QVERIFY(window.selection().gap());
    QVERIFY(QApplication::activePopupWidget() == nullptr);
    run(window, "KERNELS per rank");
    QVERIFY(window.kernelTable().isVisible() && window.named<QAbstractButton>("Per rank").isChecked());
    run(window, "flame bottom");
    QVERIFY(window.flame().graph()->options.isBottomUp);
    run(window, "analyses queue length");
    QCOMPARE(window.findChild<QDockWidget*>("analyses")->findChild<AnalysisPanel*>()->pageName(),
             "queue_length_levels");
    run(window, "timeline colour by", 1);
    QVERIFY(window.model().arrangement().coloring == Coloring::Class);
    run(window, "timeline colour by", 2);
    QVERIFY(window.model().arrangement().coloring == Coloring::Family);

    window.selection().reveal({0, window.rank().work.front()});
    run(window, "this slice highlight");
    QVERIFY(window.selection().highlight()->count > 1);
}

void PaletteTest::withoutAJobItOffersOnlyWhatWorks()
{
    Window window;
    run(window, "export");
    QCOMPARE(window.named<QTreeWidget>("Commands").topLevelItem(0)->text(0), "No command matches.");
    QTest::keyClick(&window.named<QLineEdit>("Command"), Qt::Key_Escape);
    settle();
    run(window, "simul");
    QCOMPARE(window.selection().job()->ranks.size(), 8U);
}

} // namespace traceloom::test

#include "palette_test.moc"
