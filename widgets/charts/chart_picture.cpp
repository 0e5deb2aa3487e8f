#include "widgets/charts/chart_picture.h"

#include "widgets/support/qt_text.h"

#include <QPainter>

namespace traceloom {
namespace {

constexpr qreal chartTitleHeight = 22;

} // namespace

ChartHead::ChartHead(std::string_view title, std::vector<LegendEntry> legend, const QRectF& area)
    : m_title(toQt(title)), m_legend(std::move(legend)), m_area(area)
{
    const qreal indent =
        m_title.isEmpty() ? 0 : QFontMetricsF(pictureFont(12, QFont::DemiBold)).horizontalAdvance(m_title) + 20;
    m_boxes = layOutLegend(m_legend, area.adjusted(indent, 1, 0, 0));
    // Where it would wrap in a narrow column, the lines below the title give it more room.
    const std::vector<QRectF> below = layOutLegend(m_legend, area.adjusted(0, chartTitleHeight - 2, 0, 0));
    if (!m_boxes.empty() && (below.back().top() <= m_boxes.back().top() + 1 || m_boxes.front().right() > area.right()))
        m_boxes = below;
}

qreal ChartHead::bottom() const
{
    return m_boxes.empty() ? m_area.top() + (m_title.isEmpty() ? 0 : chartTitleHeight) : m_boxes.back().bottom() + 1;
}

void ChartHead::paint(QPainter& painter, const Theme& theme) const
{
    painter.setFont(pictureFont(12, QFont::DemiBold));
    drawLine(painter, {m_area.topLeft(), QSizeF(m_area.width(), chartTitleHeight)}, m_title, theme.text);
    paintLegend(painter, m_legend, m_boxes, theme);
}

std::vector<LegendEntry> legendOf(const std::vector<Series>& series)
{
    std::vector<LegendEntry> legend;
    legend.reserve(series.size());
    for (const Series& own : series)
        legend.push_back({own.swatch, toQt(own.name), toQt(own.note)});
    return legend;
}

} // namespace traceloom
