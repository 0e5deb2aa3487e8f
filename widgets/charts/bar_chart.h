#pragma once

#include "core/analysis/engine/chart.h"
#include "widgets/theme/picture_text.h"

namespace traceloom {

bool hasLegend(const Bars& chart);
QString barTooltip(const Bars& chart, const Bar& bar);

struct BarHit {
    std::optional<std::size_t> row;
    std::optional<std::size_t> series; // without a row, its legend entry

    bool operator==(const BarHit&) const = default;
};

// What the rows do where they are too many or too few for the height.
enum class BarFit : std::uint8_t {
    Scrolls,  // they keep a readable height
    Squeezes, // all are shown
    Fills,    // all are shown, and they also grow, as in a picture of a given size
};

// Lays out and paints one chart, for the screen and for files alike. The bars and the axis are Qt Charts',
// which nothing else in the program uses; text from a trace never reaches it, since it would read that as HTML.
class BarChart {
public:
    BarChart(const Bars& data, const QRectF& area, std::size_t firstRow = 0, BarFit fit = BarFit::Scrolls);

    static qreal heightFor(const Bars& data, qreal width, std::size_t rows);

    std::size_t visibleRows() const { return m_visibleRows; }
    BarHit hitAt(QPointF point) const;
    QRectF boxOf(BarHit hit) const;
    void paint(QPainter& painter, const Theme& theme) const;

private:
    void paintBars(QPainter& painter, const Theme& theme) const;
    void paintRowTexts(QPainter& painter, const Theme& theme) const;
    QRectF rowBox(std::size_t row) const;

    const Bars& m_data;
    QRectF m_area;
    QRectF m_plot;
    std::vector<QRectF> m_legend;
    std::size_t m_firstRow = 0;
    std::size_t m_visibleRows = 0;
    qreal m_rowHeight = 0;
    double m_axisEnd = 1e-9;
};

} // namespace traceloom
