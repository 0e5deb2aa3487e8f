#include "widgets/charts/chart_picture.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"

#include <QPainter>

namespace traceloom {
namespace {

constexpr qreal heatLabelWidth = 58;
constexpr qreal heatAxisHeight = 18;

// Cells on screen. One that stands for several shows the one furthest from neutral, so that no outlier is lost.
struct HeatGrid {
    QRectF plot;
    std::size_t columns = 1;
    std::size_t rows = 1;

    QRectF boxOf(std::size_t row, std::size_t column) const
    {
        const auto x = [&](std::size_t i) {
            return std::round(plot.left() + plot.width() * qreal(i) / qreal(columns));
        };
        const auto y = [&](std::size_t i) { return std::round(plot.top() + plot.height() * qreal(i) / qreal(rows)); };
        const QRectF box(QPointF(x(column), y(row)), QPointF(x(column + 1), y(row + 1)));
        return box.adjusted(0, 0, box.width() > 6 ? -1 : 0, box.height() > 6 ? -1 : 0);
    }
};

class HeatPicture final : public ChartPicture {
public:
    explicit HeatPicture(HeatMap chart)
        : m_chart(std::move(chart)),
          m_hasRanksAcross(!m_chart.pairWords && m_chart.ranks.size() > std::max<std::size_t>(m_chart.steps.size(), 12))
    {
        m_reach = std::max(m_chart.leastReach, 1.0);
        for (const std::optional<double>& value : m_chart.values)
            m_reach = std::max(m_reach, std::abs(value.value_or(m_chart.neutral) - m_chart.neutral));
    }

    qreal weight() const override { return across().size() > 8 ? 1.3 : 1; }
    qreal heightFor(qreal) const override
    {
        return 22 + heatAxisHeight + qreal(std::min<std::size_t>(down().size(), 16)) * (down().size() > 5 ? 19 : 26);
    }

    void paint(QPainter& painter, const QRectF& area, const Theme& theme, const RowFilter& chosen) const override
    {
        ChartHead(m_chart.title, {}, area).paint(painter, theme);
        const std::vector<ChartTarget> cells = targets(area);
        painter.setFont(pictureFont(11));
        const bool showsValues = !cells.empty() && cells.front().box.width() >= 58 && cells.front().box.height() >= 14;
        for (const ChartTarget& cell : cells) {
            const double value = *m_chart.values[cell.major];
            const double share = (value - m_chart.neutral) / m_reach;
            const QRgb color = mixColors(theme.hover.rgb(), theme.rgb(share > 0 ? m_chart.swatch : Swatch::Faster),
                                         unsigned(std::abs(share) * 256));
            const bool isLit = chosen == RowFilter() || chosen.agreesWith(filterOf(cell.major));
            painter.fillRect(cell.box, QColor(isLit ? color : theme.dimmed(color)));
            if (showsValues)
                drawLine(painter, cell.box, toQt(numberText(value, m_chart.unit)),
                         !isLit                  ? theme.faintText
                         : std::abs(share) > 0.6 ? theme.onSlice
                                                 : theme.text,
                         Qt::AlignHCenter);
        }
        if (!showsValues)
            drawLine(painter, {area.topLeft(), QSizeF(area.width(), 22)}, scaleText(area.width()), theme.mutedText,
                     Qt::AlignRight);
        paintLabels(painter, gridIn(area), theme);
    }

    bool stretches() const override { return true; }

    void fill(QPainter& painter, const QRectF& area, const Theme& theme) const override
    {
        HeatPicture stretched = *this;
        stretched.m_stretch = std::clamp(area.height() / std::max(heightFor(area.width()), 1.0), 1.0, mostStretch);
        stretched.paint(painter, area, theme, {});
    }

    std::vector<ChartTarget> targets(const QRectF& area) const override
    {
        const HeatGrid grid = gridIn(area);
        std::vector<std::optional<std::size_t>> shown(grid.rows * grid.columns);
        const auto distance = [&](std::size_t cell) { return std::abs(*m_chart.values[cell] - m_chart.neutral); };
        for (std::size_t cell = 0; cell < m_chart.values.size(); ++cell) {
            const std::size_t rank = cell / m_chart.steps.size();
            const std::size_t step = cell % m_chart.steps.size();
            auto& place = shown[(m_hasRanksAcross ? step : rank) * grid.rows / down().size() * grid.columns +
                                (m_hasRanksAcross ? rank : step) * grid.columns / across().size()];
            if (m_chart.values[cell] && (!place || distance(cell) > distance(*place)))
                place = cell;
        }
        std::vector<ChartTarget> found;
        for (std::size_t place = 0; place < shown.size(); ++place) {
            if (shown[place])
                found.push_back({grid.boxOf(place / grid.columns, place % grid.columns), *shown[place]});
        }
        return found;
    }

    ChartPart partOf(const ChartTarget& target) const override
    {
        const RowFilter filter = filterOf(target.major);
        const std::string label =
            m_chart.pairWords
                ? m_chart.pairWords->first + ": rank " + std::string(*filter.text("rank")) + " · " +
                      m_chart.pairWords->second + ": rank " + std::string(*filter.text("peer"))
                : "Rank " + std::string(*filter.text("rank")) + " · step " + std::string(*filter.text("step"));
        return {label,
                tooltipHtml(toQt(label),
                            {{toQt(m_chart.title), toQt(numberText(*m_chart.values[target.major], m_chart.unit))}}),
                filter};
    }

private:
    const std::vector<std::int64_t>& across() const { return m_hasRanksAcross ? m_chart.ranks : m_chart.steps; }
    const std::vector<std::int64_t>& down() const { return m_hasRanksAcross ? m_chart.steps : m_chart.ranks; }

    RowFilter filterOf(std::size_t cell) const
    {
        return {{"rank", m_chart.ranks[cell / m_chart.steps.size()]},
                {m_chart.pairWords ? "peer" : "step", m_chart.steps[cell % m_chart.steps.size()]}};
    }

    QString scaleText(qreal width) const
    {
        const QString text =
            QObject::tr("full colour: %1").arg(toQt(numberText(m_chart.neutral + m_reach, m_chart.unit)));
        return QFontMetricsF(pictureFont(12, QFont::DemiBold)).horizontalAdvance(toQt(m_chart.title) + text) < width
                   ? text
                   : QString();
    }

    HeatGrid gridIn(const QRectF& area) const
    {
        const qreal height = std::min(area.height(), heightFor(0) * 1.2 * m_stretch) - 22 - heatAxisHeight;
        const QRectF plot(area.left() + heatLabelWidth, area.top() + 22,
                          std::clamp(area.width() - heatLabelWidth, 3.0, 120 * m_stretch * qreal(across().size())),
                          std::max(height, 3.0));
        return {plot, std::min(across().size(), std::size_t(plot.width() / 3)),
                std::min(down().size(), std::size_t(plot.height() / 3))};
    }

    void paintLabels(QPainter& painter, const HeatGrid& grid, const Theme& theme) const
    {
        const QString rankWord = m_chart.pairWords ? toQt(m_chart.pairWords->first) : QObject::tr("Rank");
        const QString stepWord = m_chart.pairWords ? toQt(m_chart.pairWords->second) : QObject::tr("Step");
        painter.setFont(pictureFont());
        for (std::size_t row = 0; row < grid.rows;
             row += std::size_t(std::ceil(15 * qreal(grid.rows) / grid.plot.height()))) {
            drawLine(painter,
                     {grid.plot.left() - heatLabelWidth, grid.boxOf(row, 0).center().y() - 8, heatLabelWidth + 2, 16},
                     (m_hasRanksAcross ? stepWord : rankWord) + ' ' +
                         QString::number(down()[row * down().size() / grid.rows]),
                     theme.text);
        }
        painter.setFont(pictureFont(11));
        const QRectF axis(grid.plot.left(), grid.plot.bottom(), grid.plot.width(), heatAxisHeight);
        drawLine(painter, axis.adjusted(-heatLabelWidth, 0, 0, 0), m_hasRanksAcross ? rankWord : stepWord,
                 theme.mutedText);
        for (std::size_t column = 0;
             column < grid.columns && (column == 0 || grid.boxOf(0, column).center().x() + 14 < axis.right());
             column += std::size_t(std::ceil(34 * qreal(grid.columns) / grid.plot.width()))) {
            drawLine(painter, {grid.boxOf(0, column).center().x() - 25, axis.top(), 50, heatAxisHeight},
                     QString::number(across()[column * across().size() / grid.columns]), theme.mutedText,
                     Qt::AlignHCenter);
        }
    }

    HeatMap m_chart;
    bool m_hasRanksAcross;
    double m_reach = 1;
    qreal m_stretch = 1;
};

} // namespace

ChartPicturePtr pictureOf(HeatMap chart)
{
    return std::make_shared<HeatPicture>(std::move(chart));
}

} // namespace traceloom
