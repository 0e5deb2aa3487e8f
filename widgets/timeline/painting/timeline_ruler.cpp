#include "widgets/timeline/painting/timeline_ruler.h"

#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

constexpr double leastTickSpacing = 92;
constexpr double narrowestMarkedStep = 12;

void paintSteps(QPainter& painter, const TimelineGeometry& geometry, const Theme& theme, LabelPainter& labels)
{
    const QRectF band(geometry.plot().left(), TimelineGeometry::rulerHeight, geometry.plot().width(),
                      TimelineGeometry::stepsHeight - 3);
    qreal paintedUpTo = band.left();
    for (const Step& step : geometry.rows().steps) {
        const qreal left = std::max(std::round(geometry.xOf(step.marked.start)), paintedUpTo);
        const qreal right = std::min(std::round(geometry.xOf(step.marked.end)), band.right());
        if (right <= left)
            continue;
        const QRectF box(left, band.top(), std::max(right - left - 1, 1.0), band.height());
        painter.fillRect(box, theme.hover);
        if (box.width() > 20) {
            const std::string number = std::to_string(step.number);
            labels.draw(painter, box.adjusted(4, 0, -1, 0),
                        box.width() > 40 + 7 * qreal(number.size()) ? "Step " + number : number);
        }
        paintedUpTo = right;
    }
}

} // namespace

Ruler layOutRuler(const TimelineGeometry& geometry)
{
    Ruler ruler;
    if (!geometry.job().hasTimeAxis())
        return ruler;
    const Nanos origin = geometry.job().extent.start;
    const TimeRange shown = geometry.viewport().range().shifted(-origin);
    const Nanos step = roundStep(leastTickSpacing * geometry.nanosPerUnit());
    Nanos base = 0;
    if (shown.end / step > 5000) {
        Nanos power = 1000;
        while (power <= step * 10 && power < maxTime / 1000)
            power *= 1000;
        base = shown.start / power * power;
        ruler.base = toQt(formatExactDuration(base)) + " +";
    }
    const TimeUnit unit = unitFor(double(shown.end - base));
    for (Nanos time = std::max(shown.start, geometry.job().drawnExtent().start - origin) / step * step;
         time <= shown.end; time += step) {
        const int x = qRound(geometry.xOf(origin + time));
        if (x >= geometry.plot().left() && x < geometry.size().width())
            ruler.ticks.push_back({x, toQt(formatScaled(time - base, unit.decimals)) + ' ' + toQt(unit.symbol)});
    }
    return ruler;
}

void paintRuler(QPainter& painter, const TimelineGeometry& geometry, const Ruler& ruler, const Theme& theme,
                LabelPainter& labels)
{
    constexpr int height = TimelineGeometry::rulerHeight;
    const int width = geometry.size().width();
    painter.fillRect(0, geometry.plot().top() - 1, width, 1, theme.border);
    painter.setFont(pictureFont(11));
    if (!ruler.base.isEmpty())
        drawLine(painter, QRectF(4, 0, geometry.plot().left() - 12, height), ruler.base, theme.text, Qt::AlignRight);
    for (const RulerTick& tick : ruler.ticks) {
        painter.fillRect(tick.x, 6, 1, height - 8, theme.faintText);
        if (tick.x + 5 + 7 * tick.label.size() < width)
            labels.draw(painter, QRectF(tick.x + 5, 0, leastTickSpacing - 6, height), tick.label.toStdString());
    }
    paintSteps(painter, geometry, theme, labels);
}

std::vector<int> stepLinesOf(const TimelineGeometry& geometry, const JobRank& rank)
{
    const double narrowest = narrowestMarkedStep * geometry.nanosPerUnit();
    const TimeRange shown = rank.toOwn(geometry.viewport().range());
    std::vector<int> lines;
    for (const Step& step : rank.data->steps) {
        if (!shown.contains(step.marked.start) || double(step.marked.length()) < narrowest)
            continue;
        const int x = qRound(geometry.xOf(rank.toJob(step.marked.start)));
        if (x >= geometry.plot().left())
            lines.push_back(x);
    }
    return lines;
}

const Step* stepAt(const TimelineRows& rows, Nanos time)
{
    const auto found = std::find_if(rows.steps.begin(), rows.steps.end(),
                                    [&](const Step& step) { return step.marked.contains(time); });
    return found != rows.steps.end() ? &*found : nullptr;
}

} // namespace traceloom
