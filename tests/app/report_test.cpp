#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"
#include "widgets/reports/html_report.h"

namespace traceloom::test {

class ReportTest : public QObject {
    Q_OBJECT

    static QString htmlOf(const ReportRequest& request, const QString& from, const QString& to)
    {
        QString html;
        for (const ReportPiece& piece : composeReport(request, Theme::light(), {})) {
            html += QString::fromUtf8(renderPiece(piece, Theme::light()));
            if (html.section(from, 1).contains(to))
                break;
        }
        return html.section(from, 1).section(to, 0, 0);
    }

private slots:
    void itIsOnTheWholeJobUnlessTheSelectionIsChosen();
    void theVerdictsPictureStaysInScope();
    void theVerdictSaysWhichRanksItsPictureLeavesOut();
    void closeMarksHaveTheNumbersOfTheList();
    void aMarkedSliceOfAThreadIsNamedAndDrawn();
};

TRACELOOM_TEST(ReportTest)

void ReportTest::itIsOnTheWholeJobUnlessTheSelectionIsChosen()
{
    const Folder job;
    const Folder folder;
    writeSmallJob(job);
    Window window(job.path());
    window.selection().setScope({NumberSet{1}, NumberSet{2}});
    const auto subtitleOf = [&](const QString& file, int fileType) {
        window.activateWindow();
        if (!QTest::qWaitForWindowActive(&window))
            return QString();
        window.answerFileDialog(folder.path(file), fileType);
        window.press(Qt::Key_E, Qt::ControlModifier | Qt::ShiftModifier);
        const bool isWritten = QTest::qWaitFor([&] { return QFile::exists(folder.path(file)); }, 120'000);
        settle();
        const QString html = isWritten ? QString::fromUtf8(contentsOf(folder.path()).at(file)) : QString();
        return html.section("</h1>\n<p class=muted>", 1).section("</p>", 0, 0);
    };
    QCOMPARE(subtitleOf("whole.html", 0), "all 2 ranks · whole trace");
    QCOMPARE(subtitleOf("part.html", 1), "rank 1 · step 2");
}

void ReportTest::theVerdictsPictureStaysInScope()
{
    const JobPtr job = loadPath(dataPath("gloo-slow-function"));
    for (const int step : {0, 3, 5}) {
        const QString verdict = htmlOf({{job, {std::nullopt, NumberSet{step}}}}, "id=verdict", "</section>");
        QVERIFY(verdict.contains("Rank 1: tokenize_batch"));
        QVERIFY2(textsOf(verdict).contains(QString("Step %1").arg(step)), qPrintable(textsOf(verdict).join('|')));
    }
}

void ReportTest::theVerdictSaysWhichRanksItsPictureLeavesOut()
{
    const QString verdict = htmlOf({{loadPath(samplePath())}}, "id=verdict", "</section>");
    QCOMPARE(textsOf(verdict).filter(QRegularExpression("^Rank \\d$")).size(), 4);
    QVERIFY(verdict.contains("4 of the 8 ranks are shown."));
}

void ReportTest::closeMarksHaveTheNumbersOfTheList()
{
    ReportRequest request{{loadPath(samplePath())}};
    const Nanos start = request.inputs.job->extent.start + 5'000'000;
    for (const Nanos after : {200'000, 0, 100'000})
        request.timeline.marks.push_back({{start + after, start + after}, "after " + std::to_string(after)});
    const QString marks = htmlOf(request, "<ol id=marks>", "</svg>");
    QVERIFY(marks.startsWith("<li>after 0 "));
    QCOMPARE(textsOf(marks).filter(QRegularExpression("^\\d( \\(|$)")), QStringList({"1", "2", "3"}));
}

void ReportTest::aMarkedSliceOfAThreadIsNamedAndDrawn()
{
    const Folder folder;
    folder.write("rank0.json", Trace(0).kernel("gemm", 0, 9'000'000).op("aten::mm", 0, 1'000'000).json());
    folder.write("rank1.json", Trace(1).kernel("gemm", 0, 9'000'000).op("load_batch", 0, 6'000'000).json());
    ReportRequest request{{loadPath(folder.path())}};
    const JobRank& rank = *request.inputs.job->findRank(1);
    request.timeline.marks = {{rank.range(sliceNamed(*rank.data, "load_batch")), "why so long?"}};
    const QString marks = htmlOf(request, "<ol id=marks>", "</svg>");
    QVERIFY2(marks.startsWith("<li>why so long? <span class=muted>(load_batch, rank 1, 6.000 ms long"),
             qPrintable(marks.left(200)));
    QVERIFY(textsOf(marks).contains("load_batch") && !textsOf(marks).contains("aten::mm"));
}

} // namespace traceloom::test

#include "report_test.moc"
