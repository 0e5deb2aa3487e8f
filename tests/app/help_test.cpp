#include "app/help/manual_page.h"
#include "generated/build_info.h"
#include "tests/app/program_runner.h"
#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"

#include <QDir>
#include <QLabel>
#include <QListWidget>
#include <QRegularExpression>

namespace traceloom::test {

class HelpTest : public QObject {
    Q_OBJECT

private slots:
    void theManualListsEveryPage();
    void everyLinkOfTheManualLeadsSomewhere();
    void aboutGivesTheVersionAndTheLicences();
    void withoutADisplayItSaysWhatToDo();
};

TRACELOOM_TEST(HelpTest)

void HelpTest::theManualListsEveryPage()
{
    Window window;
    window.press(Qt::Key_F1);
    auto& contents = window.named<QListWidget>("Contents");
    auto& page = window.named<ManualPage>("Page of the manual");
    QCOMPARE(contents.count(), QDir(TRACELOOM_SOURCE_DIR "/docs").entryList({"*.md"}).size() + 1);
    for (int row = 1; row < contents.count(); ++row) {
        click(contents, contents.visualItemRect(contents.item(row)).center());
        QCOMPARE(page.toPlainText().section('\n', 0, 0), contents.item(row)->text());
    }
    page.goBack();
    QCOMPARE(contents.currentRow(), contents.count() - 2);
}

void HelpTest::everyLinkOfTheManualLeadsSomewhere()
{
    const QDir root(TRACELOOM_SOURCE_DIR);
    ManualPage page("README.md");
    QSet<QString> addresses;
    const QFileInfoList sources =
        QDir(root.filePath("docs")).entryInfoList({"*.md"}) + root.entryInfoList({"README.md"});
    for (const QFileInfo& source : sources) {
        QFile file(source.filePath());
        QVERIFY(file.open(QIODevice::ReadOnly));
        for (const auto& match :
             QRegularExpression("\\]\\((?!https)([^)]+)\\)").globalMatch(QString::fromUtf8(file.readAll()))) {
            const QString link = match.captured(1);
            addresses << root.relativeFilePath(link.startsWith('#') ? source.filePath() + link
                                                                    : source.dir().filePath(link));
        }
    }
    QVERIFY(addresses.size() > 20);
    for (const QString& address : addresses)
        QVERIFY2(address.endsWith(".png") ? root.exists(address) : page.showPage(address), qPrintable(address));
    QVERIFY(!page.showPage("docs/window.md#no-such-heading"));
}

void HelpTest::aboutGivesTheVersionAndTheLicences()
{
    Window window;
    const QList<QAction*> actions = window.findChildren<QAction*>();
    (*std::ranges::find(actions, QAction::AboutRole, &QAction::menuRole))->trigger();
    QVERIFY(window.named<QLabel>("Version").text().contains(programVersion));
    auto& page = window.named<ManualPage>("Page of the manual");
    QVERIFY(page.toPlainText().contains("ISA-L"));
    emit page.anchorClicked(QUrl("../LICENSE"));
    QVERIFY(page.toPlainText().contains("GNU GENERAL PUBLIC LICENSE"));
}

void HelpTest::withoutADisplayItSaysWhatToDo()
{
    if (QSysInfo::kernelType() != "linux")
        QSKIP("Other systems always have a display.");
    for (const ProgramOutcome& outcome :
         {runTraceloom({}), runToEnd("env", {"WAYLAND_DISPLAY=/no/such/socket", TRACELOOM_PROGRAM})}) {
        QCOMPARE(outcome.status, 1);
        for (const char* command : {"traceloom report", "traceloom export", "traceloom index"})
            QVERIFY2(outcome.err.contains(command), qPrintable(outcome.err));
        QVERIFY(!outcome.err.contains("platform plugin"));
    }
}

} // namespace traceloom::test

#include "help_test.moc"
