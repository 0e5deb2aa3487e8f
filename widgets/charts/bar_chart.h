#pragma once

#include "core/analysis/engine/chart.h"
#include "widgets/theme/picture_text.h"

namespace traceloom {

struct BarRow {
    QString label;
    QString note;               // at the right edge
    std::vector<double> values; // one for each series
    std::vector<double> lit;    // the highlighted part of each
    QString fullName;           // for the tooltip
};

// Horizontal stacked bars. All text is plain.
struct BarChartData {
    QString title;
    QString noteTitle;
    QString whenEmpty;
    std::vector<LegendEntry> series;
    std::vector<BarRow> rows;
    bool hasLegend = false;
    bool hasAxis = true;
    bool hasHighlight = false;
    Unit unit = Unit::Time; // only time has an axis
};

BarChartData barChartData(const Bars& chart);
QString barTooltip(const BarChartData& data, std::size_t index);

struct BarHit {
    std::optional<std::size_t> row;
    std::optional<std::size_t> series; // without a row, its legend entry

    bool operator==(const BarHit&) const = default;
};

// Lays out and paints one chart, for the screen and for files alike. The bars and the axis are Qt Charts',
// which nothing else in the program uses; text from a trace never reaches it, since it would read that as HTML.
class BarChart {
public:
    // Rows that do not fit at a readable height are left to scroll, unless `squeezes` is set.
    BarChart(const BarChartData& data, const QRectF& area, std::size_t firstRow = 0, bool squeezes = false);

    static qreal heightFor(const BarChartData& data, qreal width, std::size_t rows);

    std::size_t visibleRows() const { return m_visibleRows; }
    BarHit hitAt(QPointF point) const;
    QRectF boxOf(BarHit hit) const;
    void paint(QPainter& painter, const Theme& theme) const;

private:
    void paintBars(QPainter& painter, const Theme& theme) const;
    void paintRowTexts(QPainter& painter, const Theme& theme) const;
    QRectF rowBox(std::size_t row) const;

    const BarChartData& m_data;
    QRectF m_area;
    QRectF m_plot;
    std::vector<QRectF> m_legend;
    std::size_t m_firstRow = 0;
    std::size_t m_visibleRows = 0;
    qreal m_rowHeight = 0;
    double m_axisEnd = 1e-9;
};

} // namespace traceloom
