#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QDialog>
#include <QDockWidget>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QTextBrowser>

namespace traceloom::test {

class SourceViewTest : public QObject {
    Q_OBJECT

    Folder m_job;
    Folder m_code;
    QString m_project = "my {line} $(project)";

private slots:
    void initTestCase();
    void cleanup();
    void detailsAsksForTheFolderAndThenShowsTheCode();
    void theEditorGetsTheFileAndTheLineAsTheyAre();
    void aMissingEditorOrFileIsNamed();
    void aLowPanelScrollsToTheLine();
};

TRACELOOM_TEST(SourceViewTest)

void SourceViewTest::initTestCase()
{
    writeSmallJob(m_job);
    m_code.write(m_project + "/net.py",
                 "\n\n\n\n\nclass Net:\n    def forward(self, x):\n        return x <b> self.w\n");
    m_code.write("editor.sh", R"(printf '%s\n' "$@" > "$0.part"; mv "$0.part" "$0.arguments")");
}

void SourceViewTest::cleanup()
{
    Settings::setSources({});
}

void SourceViewTest::detailsAsksForTheFolderAndThenShowsTheCode()
{
    {
        Window window(m_job.path());
        click(window.timeline(), window.pointOn("gemm"));
        window.clickLink("Choose your source folder");
        QTest::keyClicks(&window.named<QPlainTextEdit>("Source folders"), " \"" + m_code.path(m_project) + "/\" ");
        window.clickButton("OK");
        QVERIFY2(window.details().contains("return x <b> self.w"), qPrintable(window.details()));
    }
    waitForBackgroundWork();
    Window window(m_job.path());
    window.showPanel("flame");
    const FrameId frame = window.flame().graph()->frames[window.flame().graph()->frames[0].children[0]].children[0];
    window.chooseFromMenu(window.flame(), window.flame().rectOf(frame).center().toPoint(), "Show Source");
    QVERIFY2(window.details().startsWith("■\u00a0forward") || window.details().startsWith("■ forward"),
             qPrintable(window.details()));
    QVERIFY(window.details().contains("def forward(self, x):"));
    click(window.timeline(), window.pointOn("gemm"));
    QVERIFY(window.details().contains("Duration"));
}

void SourceViewTest::theEditorGetsTheFileAndTheLineAsTheyAre()
{
    Settings::setSources({{m_code.path(m_project)}, "sh \"" + m_code.path("editor.sh") + "\" +{line} {file}"});
    Window window(m_job.path());
    click(window.timeline(), window.pointOn("gemm"));
    window.press(Qt::Key_O);
    QFile arguments(m_code.path("editor.sh.arguments"));
    QVERIFY(QTest::qWaitFor([&] { return arguments.exists(); }, 60'000) && arguments.open(QIODevice::ReadOnly));
    QCOMPARE(QString::fromUtf8(arguments.readAll()), "+7\n" + m_code.path(m_project) + "/net.py\n");
}

void SourceViewTest::aMissingEditorOrFileIsNamed()
{
    for (const auto& [folder, words] : {std::pair(m_code.path(m_project), "“no-such-editor” could not be started"),
                                        {m_job.path(), "“net.py” is in none"}}) {
        Settings::setSources({{folder}, "no-such-editor"});
        Window window(m_job.path());
        click(window.timeline(), window.pointOn("gemm"));
        window.press(Qt::Key_O);
        QVERIFY(window.findChild<QMessageBox*>()->text().contains(words));
    }
}

void SourceViewTest::aLowPanelScrollsToTheLine()
{
    Settings::setSources({{m_code.path(m_project)}});
    Window window(m_job.path());
    auto& text = *window.findChild<QDockWidget*>("details")->findChild<QTextBrowser*>();
    text.setFixedHeight(70);
    emit window.selection().sourceRequested("net.py(7): forward", SourceViewer::Details);
    settle();
    QVERIFY(text.viewport()->rect().contains(text.cursorRect(text.document()->find("def forward")).center()));
}

} // namespace traceloom::test

#include "source_view_test.moc"
