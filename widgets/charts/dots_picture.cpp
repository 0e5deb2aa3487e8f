#include "widgets/charts/chart_picture.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"

#include <QPainter>

namespace traceloom {
namespace {

constexpr qreal dotRadius = 4;

// Whole powers of ten around some values.
struct LogScale {
    double low = 400;
    double high = -400;

    void include(double value)
    {
        low = std::min(low, std::floor(std::log10(value) - 0.02));
        high = std::max(high, std::ceil(std::log10(value) + 0.02));
    }
    double shareOf(double value) const { return (std::log10(value) - low) / (high - low); }

    std::vector<double> ticks(qreal room, qreal spacing) const
    {
        std::vector<double> values;
        for (int power = int(low), step = int(std::ceil((high - low) * spacing / std::max(room, 1.0)));
             power <= int(high); power += step)
            values.push_back(std::pow(10.0, power));
        return values;
    }
};

QString tickText(double value, Unit unit)
{
    static const QRegularExpression zeros(R"(\.0+(?= |$)|(?<=\.\d)0+$|(?<=\.\d\d)0$)");
    return toQt(numberText(value, unit)).remove(zeros);
}

class DotsPicture final : public ChartPicture {
public:
    explicit DotsPicture(Dots chart) : m_chart(std::move(chart))
    {
        for (const Dot& dot : m_chart.dots) {
            m_x.include(dot.x);
            m_y.include(dot.y);
        }
        for (const auto& [x, y] : m_chart.line) {
            m_x.include(x);
            m_y.include(y);
        }
    }

    qreal weight() const override { return 1.1; }
    qreal heightFor(qreal width) const override { return std::clamp(width / 2.6, 180.0, 400.0); }

    void paint(QPainter& painter, const QRectF& area, const Theme& theme, const RowFilter& chosen) const override
    {
        head(area).paint(painter, theme);
        const QRectF plot = plotIn(area);
        paintAxes(painter, plot, theme);
        painter.setRenderHint(QPainter::Antialiasing);
        QPolygonF line;
        for (const auto& [x, y] : m_chart.line)
            line << pointOf(plot, x, y);
        if (!line.isEmpty()) {
            painter.setPen(QPen(theme.mutedText, 1.5));
            painter.drawPolyline(line);
            drawLine(painter, {plot.left(), line.back().y() - 19, line.back().x() - plot.left(), 18},
                     toQt(m_chart.lineName), theme.mutedText, Qt::AlignRight);
        }
        painter.setPen(QPen(theme.surface, 0.7));
        for (const Dot& dot : m_chart.dots) {
            const QRgb color = theme.rgb(m_chart.series[dot.series].swatch);
            painter.setBrush(QColor(chosen.agreesWith(dot.filter) ? color : theme.dimmed(color)));
            painter.drawEllipse(pointOf(plot, dot.x, dot.y), dotRadius, dotRadius);
        }
        painter.setRenderHint(QPainter::Antialiasing, false);
    }

    std::vector<ChartTarget> targets(const QRectF& area) const override
    {
        const QRectF plot = plotIn(area);
        const QPointF reach(dotRadius + 1, dotRadius + 1);
        std::vector<ChartTarget> found;
        for (const Dot& dot : m_chart.dots)
            found.push_back({{pointOf(plot, dot.x, dot.y) - reach, pointOf(plot, dot.x, dot.y) + reach}, found.size()});
        return found;
    }

    ChartPart partOf(const ChartTarget& target) const override
    {
        const Dot& dot = m_chart.dots[target.major];
        return {dot.label,
                tooltipHtml(toQt(dot.label), {{toQt(m_chart.x.title), toQt(numberText(dot.x, m_chart.x.unit))},
                                              {toQt(m_chart.y.title), toQt(numberText(dot.y, m_chart.y.unit))}}),
                dot.filter};
    }

private:
    ChartHead head(const QRectF& area) const { return {m_chart.title, legendOf(m_chart.series), area}; }
    QRectF plotIn(const QRectF& area) const
    {
        return {QPointF(area.left() + 60, head(area).bottom() + 10), area.bottomRight() - QPointF(22, 36)};
    }
    QPointF pointOf(const QRectF& plot, double x, double y) const
    {
        return {plot.left() + plot.width() * m_x.shareOf(x), plot.bottom() - plot.height() * m_y.shareOf(y)};
    }

    void paintAxes(QPainter& painter, const QRectF& plot, const Theme& theme) const
    {
        painter.setFont(pictureFont(11));
        for (const double value : m_x.ticks(plot.width(), 52)) {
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
        drawLine(painter, {plot.left(), plot.bottom() + 18, plot.width(), 16}, toQt(m_chart.x.title), theme.mutedText,
                 Qt::AlignHCenter);
    }

    Dots m_chart;
    LogScale m_x;
    LogScale m_y;
};

} // namespace

ChartPicturePtr pictureOf(Dots chart)
{
    return std::make_shared<DotsPicture>(std::move(chart));
}

} // namespace traceloom
