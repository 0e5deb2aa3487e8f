#include "core/analysis/registry.h"
#include "tests/app/program_runner.h"
#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"
#include "widgets/reports/view_figure.h"
#include "widgets/timeline/painting/timeline_figure.h"

#include <QClipboard>

namespace traceloom::test {

class ExportSizeTest : public QObject {
    Q_OBJECT

    // The share of the picture's height below its last ink.
    static double blankBelow(const QImage& image)
    {
        const auto isBlank = [&](int y) {
            const std::span line(reinterpret_cast<const QRgb*>(image.constScanLine(y)), std::size_t(image.width()));
            return std::ranges::count(line, line.front()) == std::ssize(line);
        };
        int y = image.height();
        while (y > 0 && isBlank(y - 1))
            --y;
        return 1 - double(y) / image.height();
    }

    static QString wordsOf(const QByteArray& svg) { return textsOf(QString::fromUtf8(svg)).join(' ').simplified(); }

    Folder m_folder;

private slots:
    void aPictureFillsTheSizeThatIsAskedFor();
    void aSmallPictureIsShrunkAndNotCropped();
    void everyNoteOfAMarkIsWhole();
    void theCommandTakesATitleAndWritesPdf();
    void theDialogPreviewsTitlesCopiesAndSaves();
    void theDialogSavesOneChartOfAView();
};

TRACELOOM_TEST(ExportSizeTest)

void ExportSizeTest::aPictureFillsTheSizeThatIsAskedFor()
{
    for (const QString& path : {samplePath(), dataPath("gloo-slow-function")}) {
        const Inputs inputs{loadPath(path)};
        std::vector<Figure> figures{timelineFigure(inputs, {}, {}),
                                    timelineFigure(inputs, {.arrangement = {.isDense = true}}, {})};
        for (const char* view : {"summary", "flame", "step_times", "rank_blame", "collective_summary", "what_if"})
            figures.push_back(figureOf(*findView(view), inputs, {}));
        for (const Figure& figure : figures) {
            const QImage image = renderImage(figure, enlargedToFill(figure, {{1920, 1080}}));
            QCOMPARE(image.size(), QSize(1920, 1080));
            QVERIFY2(blankBelow(image) < 0.12, qPrintable(figure.title + ": " + QString::number(blankBelow(image))));
        }
    }
    QCOMPARE(
        runTraceloom({"export", "overlap", samplePath(), "--size", "1920x1080", "-o", m_folder.path("a.png")}).status,
        0);
    QVERIFY(blankBelow(QImage(m_folder.path("a.png"))) < 0.12);
}

void ExportSizeTest::aSmallPictureIsShrunkAndNotCropped()
{
    const Figure corner{.bodyHeight = [](int) { return 100; },
                        .paintBody =
                            [](QPainter& painter, const QRect& area, const Theme&) {
                                painter.fillRect(QRect(area.bottomRight() - QPoint(40, 40), area.bottomRight()),
                                                 Qt::red);
                            }};
    const QSize size(400, 300);
    QCOMPARE(renderImage(corner, {size, suitableScale(size)}).pixel(380, 280), qRgb(255, 0, 0));
}

void ExportSizeTest::everyNoteOfAMarkIsWhole()
{
    const Inputs inputs{loadPath(samplePath())};
    const Nanos start = inputs.job->extent.start;
    const QString longNote = QString("the all-reduce waits for rank five").repeated(9).replace("fivethe", "five; the");
    const std::vector<Mark> marks{{{start + 1'000'000, start + 9'000'000}, longNote.toStdString()},
                                  {{start + 1'100'000, start + 1'100'000}, "next to it"},
                                  {{start + 25'000'000, start + 25'000'000}, "short"},
                                  {{start + 80'000'000, start + 80'000'000}, "out of view"}};
    const Figure figure =
        timelineFigure(inputs, {.viewport = Viewport::showing({start, start + 40'000'000})}, {.marks = marks});
    for (const QSize size : {QSize(1400, 0), QSize(1920, 1080), QSize(700, 500)}) {
        const QString words = wordsOf(renderSvg(figure, enlargedToFill(figure, {size})));
        for (const Mark& mark : marks)
            QVERIFY2(QString(words).remove(' ').contains(QString::fromStdString(mark.note).remove(' ')),
                     mark.note.c_str());
    }
}

void ExportSizeTest::theCommandTakesATitleAndWritesPdf()
{
    const auto exported = [&](const QString& file, const QStringList& options) {
        runTraceloom(QStringList{"export", "timeline", samplePath(), "-o", m_folder.path(file)} + options);
        return contentsOf(m_folder.path()).at(file);
    };
    QVERIFY(wordsOf(exported("titled.svg", {"--title", "Figure <2>"})).startsWith("Figure &lt;2&gt; simulated-sample"));
    QVERIFY(wordsOf(exported("bare.svg", {"--title", ""})).startsWith("Computation"));
    const QByteArray pdf = exported("page.PDF", {"--size", "800x400"});
    QVERIFY(pdf.startsWith("%PDF") && pdf.contains("/Font") && !pdf.contains("/Subtype /Image"));
    QVERIFY(QString::fromLatin1(pdf).contains(QRegularExpression(R"(MediaBox \[0 0 600(\.0*)? 300(\.0*)?\])")));
}

void ExportSizeTest::theDialogPreviewsTitlesCopiesAndSaves()
{
    Window window(samplePath(), true);
    window.press(Qt::Key_E, Qt::ControlModifier);
    auto& preview = window.named<QLabel>("Preview");
    QVERIFY(QTest::qWaitFor([&] { return !preview.pixmap().isNull(); }, 60'000));
    const QImage before = preview.pixmap().toImage();
    QTest::keyClicks(&window.named<QLineEdit>("Title"), " of run 7");
    QVERIFY(QTest::qWaitFor([&] { return preview.pixmap().toImage() != before; }, 60'000));
    window.chooseInBox("Size", "Slide, 1920 × 1080");
    window.clickButton("Copy to Clipboard");
    QCOMPARE(QApplication::clipboard()->image().size(), QSize(1920, 1080));
    QVERIFY(blankBelow(QApplication::clipboard()->image().convertToFormat(QImage::Format_RGB32)) < 0.12);

    window.askToExport();
    settle();
    window.findChild<ExportDialog*>()->save(m_folder.path("saved.pdf"));
    settle();
    QVERIFY(contentsOf(m_folder.path()).at("saved.pdf").startsWith("%PDF"));
}

void ExportSizeTest::theDialogSavesOneChartOfAView()
{
    Window window(samplePath());
    window.press(Qt::Key_E, Qt::ControlModifier);
    window.chooseInBox("View", QString::fromStdString(findView("rank_blame")->title));
    auto& charts = window.named<QComboBox>("Chart");
    QVERIFY(charts.count() > 2);
    const QString chosen = charts.itemText(2);
    const QString other = charts.itemText(1);
    window.chooseInBox("Chart", chosen);
    window.findChild<ExportDialog*>()->save(m_folder.path("chart.svg"));
    settle();
    const QString words = wordsOf(contentsOf(m_folder.path()).at("chart.svg"));
    QVERIFY2(words.contains(chosen) && !words.contains(other), qPrintable(words));
}

} // namespace traceloom::test

#include "export_size_test.moc"
