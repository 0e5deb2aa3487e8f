#include "tests/support/browser.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

namespace traceloom::test {

class BrowserTest : public QObject {
    Q_OBJECT

    static inline const QString markup =
        "]]></title></svg></script><script>window.broken=1</script><img src=x onerror='window.broken=1'>&amp;\"";

    QString exported(const QString& view, const QString& file) const
    {
        return QProcess::execute(TRACELOOM_PROGRAM,
                                 {"export", view, m_folder.path("<i>traces"), "-o", m_folder.path(file)}) == 0
                   ? m_folder.path(file)
                   : QString();
    }

    static QString frame(const QString& part)
    {
        return "[...document.querySelectorAll('.frame')].find(f => f.querySelector('title').textContent.includes('" +
               part + "')).querySelector('rect')";
    }

    static void workTheFlameGraph(Browser& browser)
    {
        const auto widthOf = [&](const QString& part) {
            return browser.evaluate(frame(part) + ".getBoundingClientRect().width").toDouble();
        };
        const double whole = widthOf("All GPU time");
        QVERIFY(widthOf("small") > 0 && widthOf("small") < whole / 3);
        browser.hover(frame("small"));
        QVERIFY(browser.evaluate("document.querySelector('.status').textContent").toString().contains("1.000 ms"));
        browser.click(frame("small"));
        QCOMPARE(widthOf("small"), whole);
        QCOMPARE(widthOf("large"), 0);
        browser.click(frame("All GPU time"));
        QVERIFY(widthOf("large") > whole * 0.7);

        browser.click("document.querySelector('input')");
        browser.type("<img src");
        QCOMPARE(browser.evaluate("document.querySelector('.matched').textContent").toString(),
                 "2 found, 25.0 % of the time");
        QVERIFY(browser.evaluate("document.querySelector('.match title').textContent").toString().contains(markup));
        QVERIFY(browser.evaluate("window.broken === undefined && document.querySelector('img') === null").toBool());
        QCOMPARE(browser.errors(), QStringList());
        QCOMPARE(browser.requests().size(), 1);
    }

    Folder m_folder;

private slots:
    void initTestCase();
    void theFlameGraphHoversZoomsAndSearches();
    void withoutScriptsItIsThePlainPicture();
    void theReportLoadsNothingAndKeepsTextAsText();
    void theReportOpensWithItsVerdictAndFoldsTheRest();
};

TRACELOOM_TEST(BrowserTest)

void BrowserTest::initTestCase()
{
    constexpr Nanos ms = 1'000'000;
    Trace trace;
    trace.step(1, 0, 9 * ms)
        .op("aten::" + markup.toStdString(), 1000, 9000)
        .launch(1, 2000, 1000)
        .op("aten::mm", 20'000, 9000)
        .launch(2, 21'000, 1000);
    trace.kernel("Memcpy small " + markup.toStdString(), ms, ms, 1).kernel("large", 3 * ms, 3 * ms, 2);
    m_folder.write("<i>traces/rank0.json", trace.json());
    m_folder.write("<i>traces/<script>log.txt", "text");
}

void BrowserTest::theFlameGraphHoversZoomsAndSearches()
{
    Browser browser;
    browser.open(exported("flame", "flame.svg"));
    workTheFlameGraph(browser);
}

void BrowserTest::withoutScriptsItIsThePlainPicture()
{
    Browser browser;
    browser.open(exported("flame", "flame.svg"), false);
    QVERIFY(browser.evaluate("document.querySelector('input, .status, parsererror') === null").toBool());
    QCOMPARE(browser.evaluate(frame("large") + ".nextSibling.textContent").toString(), "large  3.000 ms");
}

void BrowserTest::theReportLoadsNothingAndKeepsTextAsText()
{
    Browser browser;
    browser.open(exported("report", "report.html"));
    QCOMPARE(browser.evaluate("document.querySelector('h1').textContent").toString(), "<i>traces");
    QVERIFY(browser.evaluate("document.querySelectorAll('svg').length").toInt() > 8);
    QCOMPARE(browser.evaluate("document.querySelectorAll('script').length").toInt(), 1);
    browser.evaluate("document.querySelectorAll('details').forEach(section => section.open = true)");
    const QString text = browser.evaluate("document.body.innerText").toString();
    QVERIFY(text.contains("aten::" + markup) && text.contains("<script>log.txt"));
    workTheFlameGraph(browser);
}

void BrowserTest::theReportOpensWithItsVerdictAndFoldsTheRest()
{
    const QString job = dataPath("gloo-slow-function");
    const Nanos start = loadPath(job)->extent.start;
    const std::filesystem::path view = m_folder.path("marked.traceloom").toStdString();
    const SavedView marked{.inputs = {job.toStdString()},
                           .timeline = {.marks = {{{start, start + 50'000'000}, markup.toStdString()}}}};
    m_folder.write("marked.traceloom", encodeSavedView(marked, view));
    m_folder.write("code/record_untidy_jobs.py", std::string(85, '\n') + "def tokenize_batch(): # <b>\n");
    QCOMPARE(QProcess::execute(TRACELOOM_PROGRAM, {"export", "report", m_folder.path("marked.traceloom"), "--sources",
                                                   m_folder.path("code"), "-o", m_folder.path("note.html")}),
             0);
    Browser browser;
    browser.open(m_folder.path("note.html"));
    const auto textOf = [&](const QString& selector) {
        return browser.evaluate("document.querySelector('" + selector + "').textContent").toString();
    };
    const auto bottomOf = [&](const QString& selector) {
        return browser.evaluate("document.querySelector('" + selector + "').getBoundingClientRect().bottom").toDouble();
    };
    QVERIFY(textOf(".culprit dd").startsWith("Rank 1"));
    QVERIFY(textOf(".cards").contains("98.0 ms") && textOf(".where").endsWith("(86): tokenize_batch"));
    QVERIFY(textOf("#verdict svg").contains("Rank 1: tokenize_batch"));
    QCOMPARE(textOf(".source mark"), "86def tokenize_batch(): # <b>");
    QVERIFY(bottomOf("#verdict") < 650); // what a browser leaves of 768
    QVERIFY(textOf("#marks").startsWith(markup));
    QVERIFY(bottomOf("main") < 2000);

    QCOMPARE(browser.evaluate("document.querySelectorAll('details[open]').length").toInt(), 0);
    browser.click("[...document.querySelectorAll('nav a')].find(link => link.textContent.includes('time go'))");
    QVERIFY(QTest::qWaitFor(
        [&] { return browser.evaluate("document.querySelector('details[open]') !== null").toBool(); }, 60'000));
    QCOMPARE(textOf("details[open] td"), "1");
    QVERIFY(browser.evaluate("window.broken === undefined").toBool());
}

} // namespace traceloom::test

#include "browser_test.moc"
#include "core/storage/views/saved_view.h"
