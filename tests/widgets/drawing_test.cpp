#include "tests/support/test_registry.h"
#include "tests/support/traces.h"
#include "widgets/charts/bar_chart.h"
#include "widgets/timeline/painting/timeline_painter.h"
#include "widgets/timeline/painting/timeline_ruler.h"

#include <random>

namespace traceloom::test {

class DrawingTest : public QObject {
    Q_OBJECT

    static constexpr QRgb ink = 0xFF000000;
    static constexpr QRgb paper = 0xFFFFFFFF;

    static std::vector<QRgb> scanlineOf(const Rank& rank, TimeRange range, int width)
    {
        const std::vector<QRgb> colors(rank.types.size(), ink);
        std::vector<QRgb> pixels(std::size_t(width), 0);
        LaneRaster().draw(rank, Lane(rank, std::vector(rank.work.begin(), rank.work.end())), Viewport::showing(range),
                          {colors, paper}, 1, pixels);
        return pixels;
    }

private slots:
    void inkLiesWhereTheSlicesAre();
    void scanlinesAndRectanglesGiveTheSamePicture();
    void theRulerCountsNanosecondsDeepInAZoom();
    void barsAreDrawnWhereTheyAreClicked();
};

TRACELOOM_TEST(DrawingTest)

void DrawingTest::inkLiesWhereTheSlicesAre()
{
    std::mt19937 random(1);
    Trace trace;
    for (Nanos time = 0; time < 3'000'000; time += 1 + Nanos(random() % (random() % 50 == 0 ? 90'000 : 300)))
        trace.kernel("k", std::exchange(time, time + 200), 1 + Nanos(random() % 200));
    const auto rank = importText(trace.json()).rank;
    for (int round = 0; round < 40; ++round) {
        const Nanos perPixel = Nanos(1) << (round % 14);
        const auto from = Nanos(random() % 2'000'000);
        const std::vector<QRgb> pixels = scanlineOf(*rank, {from, from + 200 * perPixel}, 200);
        std::vector<bool> isBusy(208);
        for (const SliceId slice : rank->work) {
            const TimeRange part = rank->range(slice).shifted(4 * perPixel - from).clipped({0, 208 * perPixel});
            for (Nanos x = part.start / perPixel; part.length() > 0 && x <= (part.end - 1) / perPixel; ++x)
                isBusy[std::size_t(x)] = true;
        }
        for (std::size_t x = 1; x + 1 < pixels.size(); ++x) {
            QVERIFY(pixels[x] == 0 || isBusy[x + 3] || isBusy[x + 4] || isBusy[x + 5]);
            QVERIFY(!isBusy[x + 4] || (pixels[x - 1] | pixels[x] | pixels[x + 1]) != 0);
        }
    }
}

void DrawingTest::scanlinesAndRectanglesGiveTheSamePicture()
{
    const JobPtr job = loadPath(samplePath());
    const TimelineGeometry geometry(arrangeRows(job, {}, {.expandedRanks = {0, 1}}), wholeViewport(job->extent),
                                    {900, 500}, 57);
    for (const qreal scale : {1, 2}) {
        const auto draw = [&](bool usesScanlines) {
            QImage image(geometry.size() * scale, QImage::Format_RGB32);
            image.setDevicePixelRatio(scale);
            image.fill(paper);
            QPainter painter(&image);
            TimelinePainter(Theme::light(), scale, true)
                .paint(painter, geometry, nullptr, Coloring::Class, usesScanlines ? &image : nullptr);
            painter.end();
            return image;
        };
        QCOMPARE(draw(true), draw(false));
    }
}

void DrawingTest::theRulerCountsNanosecondsDeepInAZoom()
{
    constexpr Nanos date = 1'712'195'495'505'582'988;
    const JobPtr job = jobOf({Trace().op("a", date, 5'000'000'000)});
    const Nanos from = date + 1'234'567'890;
    const Ruler ruler = layOutRuler({arrangeRows(job, {}, {}), Viewport::showing({from, from + 10}), {1204, 300}, 0});
    QCOMPARE(ruler.base, "1.234567 s +");
    QCOMPARE(ruler.ticks.size(), 10U);
    QCOMPARE(ruler.ticks[1].label, "891 ns");
    QCOMPARE(ruler.ticks[1].x, 304);
}

void DrawingTest::barsAreDrawnWhereTheyAreClicked()
{
    Bars chartData{.title = "Title",
                   .series = {{"", Swatch::Computation}, {"", Swatch::Communication}},
                   .style = BarStyle::Scaled};
    for (int row = 0; row < 1024; ++row)
        chartData.bars.push_back({"Rank " + std::to_string(row), {300.0 + row, 500.0}, {}, "note"});
    for (const int height : {70, 300}) {
        QImage image(800, height, QImage::Format_RGB32);
        image.fill(paper);
        const BarChart chart(chartData, image.rect(), 1000);
        QPainter painter(&image);
        chart.paint(painter, Theme::light());
        for (const BarHit hit : {BarHit{1000, 0}, BarHit{999 + chart.visibleRows(), 1}}) {
            const QRectF box = chart.boxOf(hit).adjusted(1.5, 1.5, -1.5, -1.5);
            for (const QPointF corner : {box.topLeft(), box.bottomRight()}) {
                QCOMPARE(chart.hitAt(corner), hit);
                QCOMPARE(image.pixel(corner.toPoint()), Theme::light().rgb(chartData.series[*hit.series].swatch));
            }
        }
    }
}

} // namespace traceloom::test

#include "drawing_test.moc"
