#include "core/base/intervals.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"
#include "widgets/timeline/painting/timeline_painter.h"

#include <random>

namespace traceloom::test {

class ShadingTest : public QObject {
    Q_OBJECT

    static constexpr Nanos length = 4'000'000;

    // Kernels of up to `longest`, with gaps that leave each stream about `share` busy.
    static Trace kernelsOf(double share, Nanos longest, int streams = 1)
    {
        std::mt19937 random(unsigned(longest) + unsigned(streams));
        Trace trace;
        const auto widestGap = Nanos(double(longest) * (1 - share) / share) + 1;
        for (int stream = 0; stream < streams; ++stream) {
            for (Nanos time = 0, own = 0; time < length; time += own + Nanos(random() % widestGap))
                trace.kernel("k", time, own = 1 + Nanos(random() % longest), 0, 7 + stream);
        }
        return trace;
    }

    static JobPtr laidOut(const Trace& trace)
    {
        const Folder folder;
        folder.write("rank0.json", trace.json());
        return loadPath(folder.path());
    }

    static double busyShareOf(const Rank& rank, TimeRange range)
    {
        Nanos busy = 0;
        Nanos covered = range.start;
        for (const SliceId slice : rank.work) {
            const Nanos end = std::clamp(rank.end(slice), covered, range.end);
            busy += end - std::clamp(rank.start[slice], covered, end);
            covered = end;
        }
        return double(busy) / double(range.length());
    }

    // How far the first lane of the last row has gone from the background to the colour of computation.
    static double paintedShareOf(const JobPtr& job, const Arrangement& arrangement, TimeRange range, qreal scale)
    {
        const Theme& theme = Theme::light();
        const TimelineGeometry geometry(arrangeRows(job, {}, arrangement), Viewport::showing(range), {904, 200}, 0);
        QImage image(geometry.size() * scale, QImage::Format_RGB32);
        image.setDevicePixelRatio(scale);
        QPainter painter(&image);
        TimelinePainter(theme, scale, true).paint(painter, geometry, nullptr, Coloring::Class, &image);
        const PlacedRow& row = geometry.placedRows().at(arrangement.expandedRanks.size());
        const auto y = int((row.top + TimelineRow::padding) * scale); // above any label
        double ink = 0;
        for (auto x = int(geometry.plot().left() * scale); x < image.width(); ++x)
            ink += double(255 - qRed(image.pixel(x, y))) / (255 - qRed(theme.rgb(Swatch::Computation)));
        return ink / (geometry.plot().width() * scale);
    }

    // In CIELAB, as someone with all cones, without the long ones or without the middle ones sees it (Viénot 1999).
    static std::array<double, 3> seenAs(QRgb color, std::size_t vision)
    {
        const auto linear = [](int value) { return std::pow((value / 255.0 + 0.055) / 1.055, 2.4); };
        double red = linear(qRed(color));
        double green = linear(qGreen(color));
        const double blue = linear(qBlue(color));
        if (const double ofRed = vision == 1 ? 0.112 : 0.293; vision > 0)
            red = green = ofRed * red + (1 - ofRed) * green;
        const double x = std::cbrt(0.434 * red + 0.376 * green + 0.190 * blue);
        const double y = std::cbrt(0.213 * red + 0.715 * green + 0.072 * blue);
        const double z = std::cbrt(0.018 * red + 0.109 * green + 0.873 * blue);
        return {116 * y - 16, 500 * (x - y), 200 * (y - z)};
    }

    static double distance(QRgb first, QRgb second, std::size_t vision = 0)
    {
        const auto a = seenAs(first, vision);
        const auto b = seenAs(second, vision);
        return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    }

private slots:
    void aRowIsPaintedAsFullAsItIsBusyAtEveryZoom();
    void aLoneShortKernelIsSeenAndFullIsSolid();
    void manyInstantsDoNotLookLikeASlice();
    void aRankThatComputesBesideItsCommunicationIsBlue();
    void noTwoMeaningsShareAColourAndColourBlindReadersCanTellTheMainOnes();
};

TRACELOOM_TEST(ShadingTest)

void ShadingTest::aRowIsPaintedAsFullAsItIsBusyAtEveryZoom()
{
    for (const auto& [share, longest, streams] :
         {std::tuple(0.16, 160, 1), {0.02, 40, 1}, {0.55, 2000, 1}, {0.96, 900, 1}, {0.3, 700, 3}}) {
        const JobPtr job = laidOut(kernelsOf(share, longest, streams));
        for (Nanos span = length; span > 20'000; span /= 3) {
            const TimeRange range = TimeRange{0, span}.shifted((length - span) / 3);
            const double busy = busyShareOf(*job->ranks.front().data, range);
            std::vector<Arrangement> arrangements{{}, {.isDense = true}};
            if (streams == 1)
                arrangements.push_back({.expandedRanks = {0}});
            for (const Arrangement& arrangement : arrangements) {
                const double painted = paintedShareOf(job, arrangement, range, span % 2 == 0 ? 1 : 2);
                QVERIFY2(std::abs(painted - busy) < 0.1,
                         qPrintable(QString("%1 busy, %2 painted, over %3 ns").arg(busy).arg(painted).arg(span)));
            }
        }
    }
}

void ShadingTest::aLoneShortKernelIsSeenAndFullIsSolid()
{
    Trace trace;
    trace.kernel("k", 0, 100'000).kernel("k", 500'200, 1);
    const auto rank = importText(trace.json()).rank;
    const std::vector<QRgb> black(rank->types.size(), 0xFF000000);
    std::vector<QRgb> pixels(1000, 0xFFFFFFFF);
    LaneRaster().draw(*rank, Lane(*rank, std::vector(rank->work.begin(), rank->work.end())),
                      Viewport::showing({0, 1'000'000}), {black}, 1, pixels);
    QCOMPARE(pixels[50], black.front());
    QVERIFY(qRed(pixels[500]) < 128);
    QCOMPARE(std::ranges::count(pixels, 0xFFFFFFFF), 899);
}

void ShadingTest::manyInstantsDoNotLookLikeASlice()
{
    Trace trace;
    for (int micros = 0; micros < 2000; ++micros)
        trace.event(R"({"ph": "i", "name": "tick", "pid": 1, "tid": 1, "ts": )" + std::to_string(micros) + "}");
    trace.slice("cpu_op", "long", 1, 1, 0, 2'000'000);
    const JobPtr job = laidOut(trace);
    const TimelineGeometry geometry(arrangeRows(job, {}, {.expandedRanks = {0}}), Viewport::showing(job->extent),
                                    {904, 200}, 0);
    QImage image(geometry.size(), QImage::Format_RGB32);
    QPainter painter(&image);
    TimelinePainter(Theme::light(), 1, true).paint(painter, geometry, nullptr, Coloring::Class, &image);
    const QRgb ink = Theme::light().rgb(swatchOf(job->ranks[0].data->typeOf(sliceNamed(*job->ranks[0].data, "tick"))));
    int height = 0;
    for (int y = 0; y < image.height(); ++y)
        height += image.pixel(600, y) == ink ? 1 : 0;
    QVERIFY2(height > 2 && height < TimelineRow::usualPitch / 2, qPrintable(QString::number(height)));
}

void ShadingTest::aRankThatComputesBesideItsCommunicationIsBlue()
{
    Trace trace;
    for (Nanos time = 0; time < length; time += 500)
        trace.kernel("k", time, 480);
    const JobPtr job = laidOut(trace.kernel("ncclKernel_AllReduce", 0, length, 0, 20));
    QVERIFY(paintedShareOf(job, {.isDense = true}, job->extent, 1) > 0.85);
    for (const Theme* theme : {&Theme::light(), &Theme::dark()}) {
        const auto hueOf = [&](Swatch swatch) { return QColor(theme->rgb(swatch)).hue(); };
        QVERIFY(std::abs(hueOf(Swatch::ComputationAndCommunication) - hueOf(Swatch::Computation)) < 10);
        QVERIFY(std::abs(hueOf(Swatch::Faster) - hueOf(Swatch::Computation)) > 25);
    }
}

void ShadingTest::noTwoMeaningsShareAColourAndColourBlindReadersCanTellTheMainOnes()
{
    using enum Swatch;
    for (const Theme* theme : {&Theme::light(), &Theme::dark()}) {
        QCOMPARE(std::set(theme->swatches.begin(), theme->swatches.end()).size(), theme->swatches.size());
        const std::vector<std::vector<Swatch>> drawnTogether{
            {Computation, ComputationAndCommunication, Communication, Memory, Idle}, {Slower, Faster, Computation}};
        for (const std::vector<Swatch>& together : drawnTogether) {
            for (std::size_t pair = 0; pair < together.size() * together.size() * 3; ++pair) {
                const Swatch first = together[pair / 3 / together.size()];
                const Swatch second = together[pair / 3 % together.size()];
                QVERIFY2(first == second || distance(theme->rgb(first), theme->rgb(second), pair % 3) > 18,
                         qPrintable(swatchName(first) + ", " + swatchName(second)));
            }
        }
    }
}

} // namespace traceloom::test

#include "shading_test.moc"
