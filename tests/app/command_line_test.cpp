#include "tests/app/program_runner.h"
#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QXmlStreamReader>

namespace traceloom::test {

class CommandLineTest : public QObject {
    Q_OBJECT

    // The text of each text element, or nothing if the file is not sound XML of plain shapes.
    static QStringList textsIn(const QString& path, int ownScripts = 0)
    {
        QFile file(path);
        QStringList texts;
        QXmlStreamReader xml(file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray());
        while (!xml.atEnd()) {
            if (xml.readNext() != QXmlStreamReader::StartElement)
                continue;
            if (xml.name() == u"image" || (xml.name() == u"script" && ownScripts-- == 0))
                return {};
            if (xml.name() == u"text")
                texts << xml.readElementText();
        }
        return xml.hasError() ? QStringList() : texts;
    }

    Folder m_job;
    Folder m_out;

private slots:
    void initTestCase();
    void reportsInThreeFormats();
    void scopesByStepAndByRange();
    void aWrongCallExitsWithTwo();
    void failingToReadOrWriteExitsWithOne();
    void describesItself();
    void exportsEveryViewAsTextAndVectors();
    void drawsASavedView();
    void takesRules();
    void aFullDiskLeavesTheOldFile();
};

TRACELOOM_TEST(CommandLineTest)

void CommandLineTest::initTestCase()
{
    writeSmallJob(m_job);
}

void CommandLineTest::reportsInThreeFormats()
{
    const QStringList call{"report", "comm_comp_overlap", m_job.path(), "--ranks", "1", "--threads", "1", "--format"};
    QCOMPARE(runTraceloom(call + QStringList{"csv"}).out,
             "rank,overlap_pct,communication_us,exposed_us\n1,66.666667,3000,1000\n");
    QVERIFY(runTraceloom(call + QStringList{"json"}).out.contains("\"rows\": [\n    [1, 66.666667, 3000, 1000]]"));
    const ProgramOutcome table = runTraceloom(call + QStringList{"table"});
    QCOMPARE(table.out,
             "rank  overlap_pct  communication_us  exposed_us\n   1        66.67          3000.000    1000.000\n");
    QVERIFY(!table.err.contains("warning") && !table.err.contains("error"));
    QCOMPARE(table.status, 0);
}

void CommandLineTest::scopesByStepAndByRange()
{
    const QStringList call{"report", "overview", m_job.path("rank0.json"), "--format=csv"};
    QVERIFY(runTraceloom(call + QStringList{"--steps", "2"}).out.endsWith("\n0,12,3,4500.002,1500,1\n"));
    QVERIFY(runTraceloom(call + QStringList{"--range", "8500us:8.75ms"}).out.endsWith("\n0,2,1,250,0,1\n"));
    QVERIFY(runTraceloom(call + QStringList{"--steps", "9"}).err.contains("The job has 1-2"));
}

void CommandLineTest::aWrongCallExitsWithTwo()
{
    const QString job = m_job.path();
    for (const QStringList& call : std::vector<QStringList>{{"report"},
                                                            {"report", "overview"},
                                                            {"report", "nonsense", job},
                                                            {"report", "overview", job, "--ranks", "7-3"},
                                                            {"report", "overview", job, "--range", "10:20"},
                                                            {"report", "overview", job, "--threads", "0"},
                                                            {"report", "overview", job, "--format", "xml"},
                                                            {"export", "timeline", job},
                                                            {"export", "pie", job, "-o", "a.svg"},
                                                            {"export", "flame", job, "-o", "a.png", "--size", "0x5"},
                                                            {"--nonsense"}}) {
        const ProgramOutcome outcome = runTraceloom(call);
        QVERIFY2(outcome.status == 2 && outcome.out.isEmpty() && outcome.err.contains("error"),
                 qPrintable(call.join(' ')));
    }
}

void CommandLineTest::failingToReadOrWriteExitsWithOne()
{
    const ProgramOutcome missing = runTraceloom({"report", "overview", m_out.path("absent.json")});
    QCOMPARE(missing.status, 1);
    QVERIFY(missing.err.contains("absent.json"));
    const ProgramOutcome unwritable = runTraceloom({"export", "flame", m_job.path(), "-o", m_out.path("absent/a.svg")});
    QCOMPARE(unwritable.status, 1);
    QVERIFY(unwritable.err.contains("absent/a.svg: Could not be written"));
    QCOMPARE(runTraceloom({"report", "overview", m_job.path(), m_out.path("absent.json")}).status, 0);
    QVERIFY(runTraceloom({m_job.path()}).err.contains("no display"));
}

void CommandLineTest::describesItself()
{
    QVERIFY(runTraceloom({"--version"}).out.startsWith("traceloom 0."));
    QVERIFY(runTraceloom({"--help"}).out.contains("Examples:"));
    QVERIFY(runTraceloom({"report", "--list"}).out.contains("kernel_type_breakdown"));
    QVERIFY(runTraceloom({"export", "--list"}).out.contains("flame"));
}

void CommandLineTest::exportsEveryViewAsTextAndVectors()
{
    const Folder folder;
    const std::string name = R"(</text><script>&\u001b)";
    const QString trace = folder.write(
        "t.json", Trace().op(name, 1, 900'000).launch(1, 5, 5).kernel("Memcpy " + name, 1000, 899'000, 1).json());
    for (const QString view : {"timeline", "kernels", "overlap", "flame"}) {
        const ProgramOutcome outcome = runTraceloom({"export", view, trace, "-o", m_out.path(view + ".svg")});
        QCOMPARE(outcome.err, "");
        const QString texts = textsIn(m_out.path(view + ".svg"), view == "flame" ? 1 : 0).join('\n');
        QVERIFY2(texts.contains("Computation") && texts.contains(" µs") && texts.contains("t.json · rank 0"),
                 qPrintable(view));
        QVERIFY2(view == "overlap" || texts.contains(R"(</text><script>&\x1b)"), qPrintable(view));
        for (const QSize size : {QSize(333, 222), QSize(3000, 1700), QSize(1, 1)}) {
            const QString asked = QString("%1x%2").arg(size.width()).arg(size.height());
            QCOMPARE(runTraceloom({"export", view, trace, "-o", m_out.path("a.png"), "--size", asked}).status, 0);
            QCOMPARE(QImage(m_out.path("a.png")).size(), size);
        }
    }
}

void CommandLineTest::drawsASavedView()
{
    QCOMPARE(runTraceloom({"export", "timeline", dataPath("view-v1.traceloom"), "-o", m_out.path("view.svg")}).status,
             0);
    const QString texts = textsIn(m_out.path("view.svg")).join('\n');
    for (const char* text :
         {"ranks 4-5 · step 11", "highlighted: aten::mm", "Rank 4 · GPU 0 · stream 20", "Rank 5 is late"})
        QVERIFY2(texts.contains(text), text);
}

void CommandLineTest::takesRules()
{
    const QStringList call{"report", "kernel_stats", m_job.path(), "--format=csv", "--rules"};
    QVERIFY(runTraceloom(call + QStringList{dataPath("rules-v1.json")}).out.contains("0,MEMORY,gemm,2"));
    const ProgramOutcome refused = runTraceloom(call + QStringList{m_job.path("rank0.json")});
    QCOMPARE(refused.status, 1);
    QVERIFY(refused.err.contains("rank0.json: The rules could not be read"));
}

void CommandLineTest::aFullDiskLeavesTheOldFile()
{
#ifdef Q_OS_UNIX
    const QString path = m_out.write("kept.svg", "the old picture");
    QProcess shell;
    // A limit on the size of files fails a write as a full disk does.
    shell.start("sh", {"-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "sh", TRACELOOM_PROGRAM, "export", "flame",
                       m_job.path(), "-o", path});
    QVERIFY(shell.waitForFinished(120000));
    QCOMPARE(shell.exitCode(), 1);
    QVERIFY(shell.readAllStandardError().contains("kept.svg: Could not be written: File too large."));
    QCOMPARE(QFileInfo(path).size(), 15);
    QCOMPARE(QDir(m_out.path()).entryList({"kept*", "*-part"}), QStringList{"kept.svg"});
#else
    QSKIP("It needs a POSIX shell.");
#endif
}

} // namespace traceloom::test

#include "command_line_test.moc"
