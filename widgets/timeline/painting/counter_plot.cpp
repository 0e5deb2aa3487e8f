#include "widgets/timeline/painting/counter_plot.h"

#include "widgets/support/qt_text.h"

#include <QPainter>

namespace traceloom {
namespace {

ValueRange extremesOf(const TimelineRow& row)
{
    return row.rank->layout->counters[row.index].extremes();
}

} // namespace

void paintCounter(QPainter& painter, const TimelineGeometry& geometry, const PlacedRow& placed, const Theme& theme,
                  qreal scale)
{
    const TimelineRow& row = *placed.row;
    const Counter& counter = row.counter();
    const CounterExtremes& index = row.rank->layout->counters[row.index];
    ValueRange all = extremesOf(row);
    if (counter.isBytes)
        all.include({0, 0});
    const int bottom = placed.top + row.height - TimelineRow::padding;
    const int room = row.height - 2 * TimelineRow::padding;
    const auto topFor = [&](double value) {
        // Halved, since the extremes of a double have no finite difference.
        const double share = all.high > all.low ? (value / 2 - all.low / 2) / (all.high / 2 - all.low / 2) : 0.5;
        return bottom - 2 - int(share * (room - 2));
    };
    const QRect visible(0, placed.visibleTop, geometry.size().width(), placed.visibleBottom - placed.visibleTop);
    int runStart = 0;
    int runTop = bottom;
    const auto endRun = [&](int x) {
        const QRectF box(geometry.plot().left() + runStart / scale, runTop, (x - runStart) / scale, bottom - runTop);
        if (const QRectF shown = box.intersected(visible); !shown.isEmpty())
            painter.fillRect(shown, QColor(theme.rgb(Swatch::Counter)));
        runStart = x;
    };

    const int width = int(geometry.plot().width() * scale);
    const auto timeAt = [&](int x) { return row.rank->toOwn(geometry.viewport().timeAt(double(x) / width)); };
    // A folded row is only a hint, and there are dozens of them on screen.
    const int column = row.isOpen ? 1 : std::max(int(6 * scale), 1);
    std::vector<Nanos> borders{timeAt(0)};
    for (int x = 0; x < width; x += column)
        borders.push_back(timeAt(std::min(x + column, width)));
    const std::vector<double> highs = index.highestBetween(counter, borders);
    for (int x = 0; x < width; x += column) {
        const double high = highs[std::size_t(x / column)];
        const int top = high < all.low ? bottom : topFor(high);
        if (top != runTop) {
            endRun(x);
            runTop = top;
        }
    }
    endRun(width);
}

QString counterValueText(const Counter& counter, double value)
{
    return counter.isBytes ? toQt(formatBytes(value)) : toQt(formatQuantity(value));
}

std::string counterScaleText(const TimelineRow& row)
{
    const Counter& counter = row.counter();
    const ValueRange all = extremesOf(row);
    const QString high = counterValueText(counter, all.high);
    return (all.high > all.low ? QObject::tr("%1 to %2").arg(counterValueText(counter, all.low), high) : high)
        .toStdString();
}

std::optional<double> counterValueAt(const TimelineRow& row, Nanos jobTime)
{
    const Counter& counter = row.counter();
    const auto after = std::upper_bound(counter.times.begin(), counter.times.end(), row.rank->toOwn(jobTime));
    if (after == counter.times.begin())
        return std::nullopt;
    return counter.values[std::size_t(after - counter.times.begin()) - 1];
}

} // namespace traceloom
