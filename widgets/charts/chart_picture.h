#pragma once

#include "core/analysis/engine/chart.h"
#include "widgets/theme/picture_text.h"

#include <QRectF>

#include <memory>

class QPainter;

namespace traceloom {

// A part of a picture that can be pointed at. What the two numbers count is up to the picture.
struct ChartTarget {
    QRectF box;
    std::size_t major = 0;
    std::optional<std::size_t> minor;
};

struct ChartPart {
    std::string label;
    QString tooltip;                 // HTML
    std::optional<RowFilter> filter; // unset if it leads nowhere
};

// Lays out and paints one chart, for the screen and for files alike.
class ChartPicture {
public:
    virtual ~ChartPicture() = default;

    // Its share of a row of charts; 0 asks for a row of its own.
    virtual qreal weight() const { return 1; }
    virtual qreal heightFor(qreal width) const = 0;
    // If set, it gets lower to fit the room, as far as this.
    virtual std::optional<qreal> leastHeight() const { return std::nullopt; }
    // What does not agree with `chosen` is dimmed.
    virtual void paint(QPainter& painter, const QRectF& area, const Theme& theme, const RowFilter& chosen) const = 0;
    // Whether it can use more height than it asks for, in a picture of a given size. There it is painted by fill().
    virtual bool stretches() const { return false; }
    virtual void fill(QPainter& painter, const QRectF& area, const Theme& theme) const
    {
        paint(painter, area, theme, {});
    }
    static constexpr qreal mostStretch = 5;
    // Where two overlap, the later is on top.
    virtual std::vector<ChartTarget> targets(const QRectF&) const { return {}; }
    virtual ChartPart partOf(const ChartTarget&) const { return {}; }
};
using ChartPicturePtr = std::shared_ptr<const ChartPicture>;

// Each is defined in a file of its own.
ChartPicturePtr pictureOf(Bars chart);
ChartPicturePtr pictureOfSpread(Bars chart); // for a bar of each of many ranks
ChartPicturePtr pictureOf(Areas chart);
ChartPicturePtr pictureOf(Dots chart);
ChartPicturePtr pictureOf(HeatMap chart);
ChartPicturePtr pictureOf(Lanes chart);
ChartPicturePtr pictureOf(Tree chart);
ChartPicturePtr pictureOf(Facts chart);
ChartPicturePtr pictureOf(Statements chart);
// The first rows, for files, where there is no table to scroll.
ChartPicturePtr pictureOfRows(const Table& table, std::size_t mostRows);

// A chart's title with its legend, which flows on beside it.
class ChartHead {
public:
    ChartHead(std::string_view title, std::vector<LegendEntry> legend, const QRectF& area);

    qreal bottom() const;
    const std::vector<QRectF>& legendBoxes() const { return m_boxes; }
    void paint(QPainter& painter, const Theme& theme) const;

private:
    QString m_title;
    std::vector<LegendEntry> m_legend;
    QRectF m_area;
    std::vector<QRectF> m_boxes;
};

std::vector<LegendEntry> legendOf(const std::vector<Series>& series);

} // namespace traceloom
