#include "widgets/charts/chart_picture.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"

#include <QPainter>

namespace traceloom {
namespace {

constexpr qreal dotRadius = 4;
constexpr qreal largestDotRadius = 10;
constexpr qreal smallestDotRadius = 2.5;
constexpr qreal lineNameWidth = 74;

// Some values with a margin. A logarithmic one has at least two whole powers of ten.
class DotScale {
public:
    DotScale(const Axis& axis, const std::vector<double>& values) : m_isLinear(axis.isLinear)
    {
        if (values.empty())
            return;
        const auto [least, most] = std::ranges::minmax(values);
        if (m_isLinear) {
            // An amount is judged from zero, and a step's number is not.
            m_low = axis.unit == Unit::Id ? least - 0.5 : 0;
            m_high = m_low + std::max(most - m_low, 1.0) * 1.06;
            return;
        }
        m_low = std::log10(least) - 0.2;
        m_high = std::log10(most) + 0.2;
        if (m_high - m_low < 2)
            std::tie(m_low, m_high) = std::pair(std::floor(m_low), std::ceil(m_high));
    }

    double shareOf(double value) const { return ((m_isLinear ? value : std::log10(value)) - m_low) / (m_high - m_low); }

    std::vector<double> ticks(qreal room, qreal spacing) const
    {
        const double least = (m_high - m_low) * spacing / std::max(room, spacing);
        const double step = m_isLinear ? double(roundStep(least)) : std::ceil(least);
        const double first = std::ceil(m_low / step) * step;
        std::vector<double> values;
        for (int nth = 0; nth <= room / spacing + 1 && first + nth * step <= m_high; ++nth)
            values.push_back(m_isLinear ? first + nth * step : std::pow(10.0, first + nth * step));
        return values;
    }

private:
    bool m_isLinear;
    double m_low = 0;
    double m_high = 1;
};

std::vector<double> valuesAlong(const Dots& chart, bool isX)
{
    std::vector<double> values;
    values.reserve(chart.dots.size());
    for (const Dot& dot : chart.dots)
        values.push_back(isX ? dot.x : dot.y);
    for (const ChartLine& line : chart.lines) {
        for (const auto& [x, y] : line.points)
            values.push_back(isX ? x : y);
    }
    return values;
}

QString tickText(double value, Unit unit)
{
    static const QRegularExpression zeros(R"(\.0+(?= |$)|(?<=\.\d)0+(?= |$)|(?<=\.\d\d)0$)");
    return value == 0 ? "0" : toQt(numberText(value, unit)).remove(zeros);
}

qreal radiusOf(const Dot& dot)
{
    return dot.area ? std::max(largestDotRadius * std::sqrt(*dot.area), smallestDotRadius) : dotRadius;
}

class DotsPicture final : public ChartPicture {
public:
    explicit DotsPicture(Dots chart)
        : m_chart(std::move(chart)), m_x(m_chart.x, valuesAlong(m_chart, true)),
          m_y(m_chart.y, valuesAlong(m_chart, false))
    {
        // What is in scope takes the click.
        std::ranges::stable_sort(m_chart.dots, std::greater(), &Dot::isDimmed);
        std::ranges::sort(m_chart.lines, std::greater(),
                          [](const ChartLine& line) { return line.points.back().second; });
    }

    qreal weight() const override { return m_chart.lines.empty() ? 1.1 : 1.6; }
    qreal heightFor(qreal width) const override { return std::clamp(width / 2.6, 180.0, 400.0); }

    bool stretches() const override { return true; }
    std::optional<qreal> leastHeight() const override { return 150; }

    void paint(QPainter& painter, const QRectF& area, const Theme& theme, const RowFilter& chosen) const override
    {
        head(area).paint(painter, theme);
        const QRectF plot = plotIn(area);
        paintAxes(painter, plot, theme);
        painter.setRenderHint(QPainter::Antialiasing);
        paintLines(painter, plot, theme);
        painter.setPen(QPen(theme.surface, 0.7));
        for (const bool isLit : {false, true}) {
            for (const Dot& dot : m_chart.dots) {
                if (isLit != (!dot.isDimmed && chosen.agreesWith(dot.filter)))
                    continue;
                const QRgb color = theme.rgb(m_chart.series[dot.series].swatch);
                painter.setBrush(QColor(isLit ? color : theme.dimmed(color)));
                painter.drawEllipse(pointOf(plot, dot.x, dot.y), radiusOf(dot), radiusOf(dot));
            }
        }
        painter.setRenderHint(QPainter::Antialiasing, false);
    }

    std::vector<ChartTarget> targets(const QRectF& area) const override
    {
        const QRectF plot = plotIn(area);
        const std::vector<QRectF> legend = head(area).legendBoxes();
        std::vector<ChartTarget> found;
        for (std::size_t series = 0; series < legend.size(); ++series) {
            if (m_chart.series[series].filter != RowFilter())
                found.push_back({legend[series], 0, series});
        }
        for (std::size_t place = 0; place < m_chart.dots.size(); ++place) {
            const Dot& dot = m_chart.dots[place];
            const QPointF reach(radiusOf(dot) + 1, radiusOf(dot) + 1);
            found.push_back({{pointOf(plot, dot.x, dot.y) - reach, pointOf(plot, dot.x, dot.y) + reach}, place});
        }
        return found;
    }

    ChartPart partOf(const ChartTarget& target) const override
    {
        if (target.minor)
            return {m_chart.series[*target.minor].name, {}, m_chart.series[*target.minor].filter};
        const Dot& dot = m_chart.dots[target.major];
        TooltipFacts facts{{toQt(m_chart.x.title), toQt(numberText(dot.x, m_chart.x.unit))},
                           {toQt(m_chart.y.title), toQt(numberText(dot.y, m_chart.y.unit))}};
        for (const auto& [name, value] : dot.facts)
            facts.emplace_back(toQt(name), toQt(value));
        return {dot.label, tooltipHtml(toQt(dot.label), facts), dot.filter};
    }

private:
    ChartHead head(const QRectF& area) const { return {m_chart.title, legendOf(m_chart.series), area}; }
    QRectF plotIn(const QRectF& area) const
    {
        return {QPointF(area.left() + 60, head(area).bottom() + 10),
                area.bottomRight() - QPointF(m_chart.lines.empty() ? 22 : lineNameWidth + 5, 36)};
    }
    QPointF pointOf(const QRectF& plot, double x, double y) const
    {
        return {plot.left() + plot.width() * m_x.shareOf(x), plot.bottom() - plot.height() * m_y.shareOf(y)};
    }

    void paintLines(QPainter& painter, const QRectF& plot, const Theme& theme) const
    {
        constexpr qreal nameHeight = 13;
        qreal lowest = -1e9;
        for (const ChartLine& line : m_chart.lines) {
            QPolygonF points;
            for (const auto& [x, y] : line.points)
                points << pointOf(plot, x, y);
            points << QPointF(plot.right(), points.back().y());
            painter.setPen(QPen(theme.mutedText, 1.5));
            painter.drawPolyline(points);
            lowest = std::max(points.back().y(), lowest + nameHeight);
            drawLine(painter, {plot.right() + 5, lowest - nameHeight / 2, lineNameWidth, nameHeight}, toQt(line.name),
                     theme.mutedText);
        }
    }

    void paintAxes(QPainter& painter, const QRectF& plot, const Theme& theme) const
    {
        painter.setFont(pictureFont(11));
        for (const double value : m_x.ticks(plot.width(), m_chart.x.isLinear ? 36 : 52)) {
            const qreal x = std::round(pointOf(plot, value, 1).x());
            painter.fillRect(QRectF(x, plot.top(), 1, plot.height()), theme.grid);
            // In the corner it would run into the other axis.
            const bool isInCorner = x < plot.left() + 16;
            drawLine(painter, {isInCorner ? x : x - 30, plot.bottom() + 2, 60, 16}, tickText(value, m_chart.x.unit),
                     theme.mutedText, isInCorner ? Qt::AlignLeft : Qt::AlignHCenter);
        }
        for (const double value : m_y.ticks(plot.height(), 22)) {
            const qreal y = std::round(pointOf(plot, 1, value).y());
            painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), theme.grid);
            drawLine(painter, {plot.left() - 62, y - 8, 56, 16}, tickText(value, m_chart.y.unit), theme.mutedText,
                     Qt::AlignRight);
        }
        // Other units show in the ticks.
        const std::string title =
            m_chart.y.unit == Unit::Quantity ? m_chart.y.title + " against " + m_chart.x.title : m_chart.x.title;
        drawLine(painter, {plot.left(), plot.bottom() + 18, plot.width(), 16}, toQt(title), theme.mutedText,
                 Qt::AlignHCenter);
    }

    Dots m_chart;
    DotScale m_x;
    DotScale m_y;
};

} // namespace

ChartPicturePtr pictureOf(Dots chart)
{
    return std::make_shared<DotsPicture>(std::move(chart));
}

} // namespace traceloom
