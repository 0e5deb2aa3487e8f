#include "core/analysis/engine/spread.h"
#include "widgets/charts/bar_chart.h"
#include "widgets/charts/chart_picture.h"

namespace traceloom {
namespace {

constexpr std::size_t mostRowsAtFullHeight = 32;

class BarsPicture final : public ChartPicture {
public:
    explicit BarsPicture(Bars chart) : m_chart(std::move(chart)) {}

    qreal weight() const override
    {
        if (m_chart.style == BarStyle::Strip)
            return 0;
        return m_chart.series.size() > 1 || (!m_chart.bars.empty() && !m_chart.bars.front().fullName.empty()) ? 1.3 : 1;
    }

    qreal heightFor(qreal width) const override
    {
        if (m_chart.style == BarStyle::Strip)
            return BarChart::heightFor(m_chart, width, 1);
        const std::size_t rows = std::min(m_chart.bars.size(), mostRowsAtFullHeight);
        return BarChart::heightFor(m_chart, width, 0) + qreal(rows) * (rows > 5 ? 20 : 26) + 1;
    }

    void paint(QPainter& painter, const QRectF& area, const Theme& theme, const RowFilter& chosen) const override
    {
        if (chosen == RowFilter() || m_chart.hasHighlight)
            BarChart(m_chart, fitted(area), 0, BarFit::Squeezes).paint(painter, theme);
        else
            BarChart(litBy(chosen), fitted(area), 0, BarFit::Squeezes).paint(painter, theme);
    }

    bool stretches() const override { return m_chart.style != BarStyle::Strip; }

    void fill(QPainter& painter, const QRectF& area, const Theme& theme) const override
    {
        BarChart(m_chart, area, 0, BarFit::Fills).paint(painter, theme);
    }

    std::vector<ChartTarget> targets(const QRectF& area) const override
    {
        const BarChart chart(m_chart, fitted(area), 0, BarFit::Squeezes);
        std::vector<ChartTarget> found;
        for (std::size_t series = 0; hasLegend(m_chart) && series < m_chart.series.size(); ++series) {
            if (hasOwnRows(series))
                found.push_back({chart.boxOf({std::nullopt, series}), m_chart.bars.size(), series});
        }
        for (std::size_t row = 0; row < m_chart.bars.size(); ++row) {
            found.push_back({chart.boxOf({row}), row});
            for (std::size_t series = 0; series < m_chart.series.size(); ++series) {
                if (hasOwnRows(series) && m_chart.bars[row].values[series] > 0)
                    found.push_back({chart.boxOf({row, series}), row, series});
            }
        }
        return found;
    }

    ChartPart partOf(const ChartTarget& target) const override
    {
        ChartPart part{.filter = RowFilter()};
        if (target.major < m_chart.bars.size())
            part = {m_chart.bars[target.major].label, barTooltip(m_chart, m_chart.bars[target.major]),
                    m_chart.bars[target.major].filter};
        if (target.minor) {
            part.label += (part.label.empty() ? "" : " · ") + m_chart.series[*target.minor].name;
            part.filter->include(m_chart.series[*target.minor].filter);
        }
        return part;
    }

private:
    bool hasOwnRows(std::size_t series) const { return m_chart.series[series].filter != RowFilter(); }
    QRectF fitted(const QRectF& area) const
    {
        return {area.topLeft(), QSizeF(area.width(), std::min(area.height(), heightFor(area.width()) * 1.2))};
    }

    Bars litBy(const RowFilter& chosen) const
    {
        Bars chart = m_chart;
        for (Bar& bar : chart.bars) {
            bar.lit.clear();
            for (std::size_t series = 0; series < chart.series.size(); ++series) {
                const bool isLit = chosen.agreesWith(bar.filter) && chosen.agreesWith(chart.series[series].filter);
                bar.lit.push_back(isLit ? bar.values[series] : 0);
                chart.hasHighlight |= !isLit;
            }
        }
        return chart;
    }

    Bars m_chart;
};

} // namespace

ChartPicturePtr pictureOf(Bars chart)
{
    if (chart.bars.empty())
        return pictureOf(Statements{std::move(chart.title), {{.text = "There is none in this scope."}}});
    if (hasTooManyRanks(chart))
        return pictureOfSpread(std::move(chart));
    return std::make_shared<BarsPicture>(std::move(chart));
}

} // namespace traceloom
