#include "core/base/format.h"
#include "widgets/charts/chart_picture.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"

#include <QPaintEngine>
#include <QPainter>

#include <numeric>

namespace traceloom {
namespace {

class AreasPicture final : public ChartPicture {
public:
    explicit AreasPicture(Areas chart) : m_chart(std::move(chart))
    {
        for (std::size_t series = 0; series < m_chart.series.size(); ++series) {
            if (std::ranges::any_of(m_chart.values, [&](const auto& values) { return values[series] > 0; })) {
                m_shown.push_back(series);
                m_legend.push_back({m_chart.series[series].swatch, toQt(m_chart.series[series].name)});
            }
        }
        m_top = std::max(sumAt(m_chart.peak), 1.0) * 1.14;
        for (const double value : m_chart.line)
            m_top = std::max(m_top, value * 1.1);
    }

    qreal weight() const override { return 0; }
    qreal heightFor(qreal width) const override { return std::clamp(width / 4, 190.0, 340.0); }
    bool stretches() const override { return true; }
    std::optional<qreal> leastHeight() const override
    {
        return m_chart.momentFilter ? std::optional(120.0) : std::nullopt;
    }

    void paint(QPainter& painter, const QRectF& area, const Theme& theme, const RowFilter& chosen) const override
    {
        ChartHead(m_chart.title, m_legend, area).paint(painter, theme);
        const QRectF plot = plotIn(area);
        paintAxes(painter, plot, theme);
        paintBands(painter, plot, theme, chosen);
        paintLine(painter, plot, theme);
        paintMarks(painter, plot, theme);
        const QRectF label = peakBox(plot);
        painter.fillRect(label, theme.surface);
        painter.fillRect(QRectF(std::round(xOf(plot, m_chart.times[m_chart.peak])), label.bottom(), 1,
                                plot.bottom() - label.bottom()),
                         theme.text);
        painter.setFont(pictureFont(12, QFont::DemiBold));
        drawLine(painter, label, peakText(), theme.text, Qt::AlignHCenter);
    }

    // A strip for each few pixels of time, then the legend, then the peak.
    std::vector<ChartTarget> targets(const QRectF& area) const override
    {
        const QRectF plot = plotIn(area);
        std::vector<ChartTarget> found;
        for (int x = 0; x + 4 <= int(plot.width()); x += 4) {
            const qreal left = plot.left() + x;
            found.push_back({{left, plot.top(), 4, plot.height()},
                             std::size_t(timeWithin(plot, left, left + 4) - m_chart.times.front())});
        }
        const ChartHead head(m_chart.title, m_legend, area);
        for (std::size_t i = 0; i < m_shown.size(); ++i)
            found.push_back({head.legendBoxes()[i].adjusted(-4, 0, 4, 0), 0, m_shown[i]});
        found.push_back({peakBox(plot), 0, m_chart.series.size()});
        return found;
    }

    ChartPart partOf(const ChartTarget& target) const override
    {
        if (target.minor && *target.minor < m_chart.series.size())
            return {(m_chart.momentFilter ? "" : "Peak of ") + m_chart.series[*target.minor].name,
                    {},
                    m_chart.series[*target.minor].filter};
        const Nanos time = target.minor ? m_chart.times[m_chart.peak] : m_chart.times.front() + Nanos(target.major);
        const std::size_t point = target.minor ? m_chart.peak : pointAt(time);
        TooltipFacts facts;
        if (!m_chart.line.empty())
            facts.emplace_back(toQt(m_chart.lineName), toQt(numberText(m_chart.line[point], m_chart.unit)));
        for (auto series = m_shown.rbegin(); series != m_shown.rend(); ++series)
            facts.emplace_back(toQt(m_chart.series[*series].name),
                               toQt(numberText(m_chart.values[point][*series], m_chart.unit)));
        std::optional<RowFilter> filter = target.minor ? m_chart.peakFilter : m_chart.momentFilter;
        if (filter && !target.minor)
            filter->set("at", formatScaled(time, 3));
        return {target.minor ? "Peak" : "Moment", tooltipHtml(amountAt(point, time), facts), filter};
    }

private:
    double sumAt(std::size_t point) const
    {
        return std::accumulate(m_chart.values[point].begin(), m_chart.values[point].end(), 0.0);
    }
    std::size_t pointAt(Nanos time) const
    {
        return std::size_t(std::upper_bound(m_chart.times.begin() + 1, m_chart.times.end(), time) -
                           m_chart.times.begin() - 1);
    }
    // That of the highest point, so that a click on a spike hits it.
    Nanos timeWithin(const QRectF& plot, qreal left, qreal right) const
    {
        Nanos best = timeAt(plot, (left + right) / 2);
        for (std::size_t point = pointAt(timeAt(plot, left)) + 1; point <= pointAt(timeAt(plot, right)); ++point) {
            if (sumAt(point) > sumAt(pointAt(best)))
                best = m_chart.times[point];
        }
        return best;
    }
    double span() const { return std::max(double(m_chart.times.back() - m_chart.times.front()), 1.0); }
    qreal xOf(const QRectF& plot, Nanos time) const
    {
        return plot.left() + plot.width() * double(time - m_chart.times.front()) / span();
    }
    Nanos timeAt(const QRectF& plot, qreal x) const
    {
        return m_chart.times.front() + Nanos((x - plot.left()) / plot.width() * span());
    }
    qreal yOf(const QRectF& plot, double value) const
    {
        return std::round(plot.bottom() - plot.height() * std::min(value / m_top, 1.0));
    }
    QString amountAt(std::size_t point, Nanos time) const
    {
        return QObject::tr("%1 at %2")
            .arg(toQt(numberText(sumAt(point), m_chart.unit)),
                 m_chart.countsEvents ? QObject::tr("event %1").arg(toQt(formatCount(time / 1000)))
                                      : durationText(double(time)));
    }
    QString peakText() const { return QObject::tr("Peak: ") + amountAt(m_chart.peak, m_chart.times[m_chart.peak]); }

    // The highest point that holds within each column of pixels, so that no spike is lost.
    std::vector<std::size_t> pointsOfColumns(const QRectF& plot) const
    {
        std::vector<std::size_t> points;
        points.reserve(std::size_t(std::max(plot.width(), 0.0)));
        for (int x = 0; x < int(plot.width()); ++x)
            points.push_back(pointAt(timeAt(plot, plot.left() + x + 0.5)));
        for (std::size_t point = 0; point < m_chart.times.size() && !points.empty(); ++point) {
            std::size_t& drawn =
                points[std::min(std::size_t(xOf(plot, m_chart.times[point]) - plot.left()), points.size() - 1)];
            drawn = sumAt(point) > sumAt(drawn) ? point : drawn;
        }
        return points;
    }

    void paintBands(QPainter& painter, const QRectF& plot, const Theme& theme, const RowFilter& chosen) const
    {
        const std::vector<std::size_t> points = pointsOfColumns(plot);
        // Filling a jagged polygon takes seconds, while rectangles leave seams in a vector picture.
        const bool isRaster = painter.paintEngine()->type() == QPaintEngine::Raster;
        painter.save();
        painter.setRenderHint(QPainter::Antialiasing, false);
        painter.setPen(Qt::NoPen);
        // From the top of the stack down, each series covering the one above it.
        for (std::size_t count = m_shown.size(); count > 0; --count) {
            const Series& series = m_chart.series[m_shown[count - 1]];
            const QColor color(chosen.agreesWith(series.filter) ? theme.rgb(series.swatch)
                                                                : theme.dimmed(theme.rgb(series.swatch)));
            const auto topOf = [&](std::size_t point, std::size_t bands) {
                double sum = 0;
                for (const std::size_t below : std::span(m_shown).first(bands))
                    sum += std::max(m_chart.values[point][below], 0.0);
                return yOf(plot, sum);
            };
            QPolygonF outline{plot.bottomLeft()};
            for (std::size_t column = 0; column < points.size(); ++column) {
                const qreal x = plot.left() + qreal(column);
                if (const qreal y = topOf(points[column], count); isRaster)
                    painter.fillRect(QRectF(x, y, 1, topOf(points[column], count - 1) - y), color);
                else if (y != outline.back().y())
                    outline << QPointF(x, outline.back().y()) << QPointF(x, y);
            }
            painter.setBrush(color);
            if (!isRaster)
                painter.drawPolygon(outline << QPointF(plot.right(), outline.back().y()) << plot.bottomRight());
        }
        painter.restore();
    }

    void paintLine(QPainter& painter, const QRectF& plot, const Theme& theme) const
    {
        if (m_chart.line.empty())
            return;
        QPolygonF line{{plot.left(), yOf(plot, m_chart.line.front())}};
        for (std::size_t point = 1; point < m_chart.times.size(); ++point) {
            const qreal x = xOf(plot, m_chart.times[point]);
            if (const qreal y = yOf(plot, m_chart.line[point]); y != line.back().y())
                line << QPointF(x, line.back().y()) << QPointF(x, y);
        }
        line << QPointF(plot.right(), line.back().y());
        painter.setPen(QPen(theme.mutedText, 1, Qt::DashLine));
        painter.drawPolyline(line);
        // Its name stands above its highest level, on the side that is further from the peak's.
        const double highest = std::ranges::max(m_chart.line);
        const QString name = toQt(m_chart.lineName + (highest > m_chart.line.front() ? ", at most " : ": ") +
                                  numberText(highest, m_chart.unit));
        painter.setFont(pictureFont(11));
        constexpr qreal sampleWidth = 22;
        const qreal width = sampleWidth + QFontMetricsF(painter.font()).horizontalAdvance(name) + 8;
        const bool isLeft = xOf(plot, m_chart.times[m_chart.peak]) > plot.center().x();
        const QRectF box(isLeft ? plot.left() + 4 : plot.right() - width, yOf(plot, highest) - 17, width, 16);
        painter.fillRect(box, theme.surface);
        painter.drawLine(QLineF(box.left(), box.center().y(), box.left() + sampleWidth - 5, box.center().y()));
        drawLine(painter, box.adjusted(sampleWidth, 0, 0, 0), name, theme.mutedText);
    }

    void paintMarks(QPainter& painter, const QRectF& plot, const Theme& theme) const
    {
        painter.setFont(pictureFont(11, QFont::DemiBold));
        std::vector<QRectF> labels;
        for (const AreaMark& mark : m_chart.marks) {
            const QColor color = mark.isAlarming ? QColor(theme.rgb(Swatch::Slower)) : theme.mutedText;
            const qreal x = std::min(std::round(xOf(plot, mark.time)), plot.right() - 2);
            painter.fillRect(QRectF(x, plot.top(), mark.isAlarming ? 2 : 1, plot.height()), color);
            const qreal width = QFontMetricsF(painter.font()).horizontalAdvance(toQt(mark.label)) + 8;
            const QRectF box(x + width + 2 > plot.right() ? x - width : x + 2,
                             plot.bottom() - (mark.isAlarming ? 38 : 19), width, 16);
            if (std::ranges::any_of(labels, [&](const QRectF& other) { return other.intersects(box); }))
                continue;
            painter.fillRect(labels.emplace_back(box), theme.surface);
            drawLine(painter, box, toQt(mark.label), mark.isAlarming ? theme.text : color, Qt::AlignHCenter);
        }
        if (m_chart.cursor)
            painter.fillRect(QRectF(std::round(xOf(plot, *m_chart.cursor)) - 1, plot.top(), 2, plot.height()),
                             theme.accent);
    }

    QRectF plotIn(const QRectF& area) const
    {
        return {QPointF(area.left() + 56, ChartHead(m_chart.title, m_legend, area).bottom() + 4),
                area.bottomRight() - QPointF(4, 20)};
    }

    QRectF peakBox(const QRectF& plot) const
    {
        const qreal width = QFontMetricsF(pictureFont(12, QFont::DemiBold)).horizontalAdvance(peakText()) + 10;
        const qreal left =
            std::max(std::min(xOf(plot, m_chart.times[m_chart.peak]) - width / 2, plot.right() - width), plot.left());
        return {left, yOf(plot, sumAt(m_chart.peak)) - 21, width, 18};
    }

    void paintAxes(QPainter& painter, const QRectF& plot, const Theme& theme) const
    {
        painter.setFont(pictureFont(11));
        for (Nanos step = roundStep(m_top * 36 / std::max(plot.height(), 36.0)), value = 0; double(value) < m_top;
             value += step) {
            const qreal y = yOf(plot, double(value));
            painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), theme.grid);
            drawLine(painter, {plot.left() - 56, y - 8, 50, 16}, toQt(numberText(double(value), m_chart.unit)),
                     theme.mutedText, Qt::AlignRight);
        }
        const Nanos step = roundStep(span() * 90 / std::max(plot.width(), 90.0));
        const TimeUnit unit = m_chart.countsEvents
                                  ? TimeUnit{1000, 3, "events"}
                                  : unitFor(double(std::max(m_chart.times.back(), -m_chart.times.front())));
        const Nanos first = m_chart.times.front();
        for (Nanos time = (first + (first > 0 ? step - 1 : 0)) / step * step; xOf(plot, time) < plot.right() - 24;
             time += step)
            drawLine(painter, {xOf(plot, time) - 45, plot.bottom() + 2, 90, 18},
                     toQt(formatScaled(time, unit.decimals)) + ' ' + toQt(unit.symbol), theme.mutedText,
                     Qt::AlignHCenter);
    }

    Areas m_chart;
    std::vector<std::size_t> m_shown; // the series that ever hold anything
    std::vector<LegendEntry> m_legend;
    double m_top = 1;
};

} // namespace

ChartPicturePtr pictureOf(Areas chart)
{
    return std::make_shared<AreasPicture>(std::move(chart));
}

} // namespace traceloom
