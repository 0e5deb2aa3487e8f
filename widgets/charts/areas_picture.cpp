#include "core/base/format.h"
#include "widgets/charts/chart_picture.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"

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
    }

    qreal weight() const override { return 0; }
    qreal heightFor(qreal width) const override { return std::clamp(width / 4, 190.0, 340.0); }

    void paint(QPainter& painter, const QRectF& area, const Theme& theme, const RowFilter& chosen) const override
    {
        ChartHead(m_chart.title, m_legend, area).paint(painter, theme);
        const QRectF plot = plotIn(area);
        paintAxes(painter, plot, theme);
        // From the top of the stack down, each series covering the one above it.
        painter.setPen(Qt::NoPen);
        for (std::size_t count = m_shown.size(); count > 0; --count) {
            const Series& series = m_chart.series[m_shown[count - 1]];
            QPolygonF outline{plot.bottomLeft()};
            for (std::size_t point = 0; point < m_chart.times.size(); ++point) {
                double sum = 0;
                for (const std::size_t below : std::span(m_shown).first(count))
                    sum += std::max(m_chart.values[point][below], 0.0);
                const qreal x = xOf(plot, m_chart.times[point]);
                if (const qreal y = yOf(plot, sum); y != outline.back().y())
                    outline << QPointF(x, outline.back().y()) << QPointF(x, y);
            }
            outline << QPointF(plot.right(), outline.back().y()) << plot.bottomRight();
            painter.setBrush(QColor(chosen.agreesWith(series.filter) ? theme.rgb(series.swatch)
                                                                     : theme.dimmed(theme.rgb(series.swatch))));
            painter.drawPolygon(outline);
        }
        const QRectF label = peakBox(plot);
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
            const auto after = std::ranges::partition_point(
                m_chart.times, [&](Nanos time) { return xOf(plot, time) <= plot.left() + x + 2; });
            found.push_back({{plot.left() + x, plot.top(), 4, plot.height()},
                             std::size_t(std::max<std::ptrdiff_t>(after - m_chart.times.begin() - 1, 0))});
        }
        const ChartHead head(m_chart.title, m_legend, area);
        for (std::size_t i = 0; i < m_shown.size(); ++i)
            found.push_back({head.legendBoxes()[i].adjusted(-4, 0, 4, 0), 0, m_shown[i]});
        found.push_back({peakBox(plot), m_chart.peak, m_chart.series.size()});
        return found;
    }

    ChartPart partOf(const ChartTarget& target) const override
    {
        if (target.minor && *target.minor < m_chart.series.size())
            return {"Peak of " + m_chart.series[*target.minor].name, {}, m_chart.series[*target.minor].filter};
        TooltipFacts facts;
        for (auto series = m_shown.rbegin(); series != m_shown.rend(); ++series)
            facts.emplace_back(toQt(m_chart.series[*series].name),
                               toQt(numberText(m_chart.values[target.major][*series], m_chart.unit)));
        return {"Peak", tooltipHtml(amountAt(target.major), facts),
                target.minor ? std::optional(m_chart.peakFilter) : std::nullopt};
    }

private:
    double sumAt(std::size_t point) const
    {
        return std::accumulate(m_chart.values[point].begin(), m_chart.values[point].end(), 0.0);
    }
    double span() const { return std::max(double(m_chart.times.back() - m_chart.times.front()), 1.0); }
    qreal xOf(const QRectF& plot, Nanos time) const
    {
        return plot.left() + plot.width() * double(time - m_chart.times.front()) / span();
    }
    qreal yOf(const QRectF& plot, double value) const
    {
        return std::round(plot.bottom() - plot.height() * std::min(value / m_top, 1.0));
    }
    QString amountAt(std::size_t point) const
    {
        return QObject::tr("%1 at %2")
            .arg(toQt(numberText(sumAt(point), m_chart.unit)), durationText(double(m_chart.times[point])));
    }
    QString peakText() const { return QObject::tr("Peak: ") + amountAt(m_chart.peak); }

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
        const TimeUnit unit = unitFor(double(m_chart.times.back()));
        for (Nanos time = (m_chart.times.front() + step - 1) / step * step; xOf(plot, time) < plot.right() - 24;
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
