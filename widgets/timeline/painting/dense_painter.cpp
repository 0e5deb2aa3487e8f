#include "widgets/support/qt_text.h"
#include "widgets/timeline/painting/timeline_painter.h"

#include <QPainter>

#include <bit>

namespace traceloom {

// TimelinePainter's rows of a few pixels, one for each rank.

void TimelinePainter::drawDenseRow(const Target& target, const TimelineRow& row, const Highlight* highlight,
                                   Coloring coloring, std::span<QRgb> pixels)
{
    const JobRank& rank = *row.rank;
    const Viewport local = localViewport(target.geometry, rank);
    const QRgb background = m_theme.surface.rgb();
    const auto drawLanes = [&](const LaneLayout& layout, bool isDimmed, LeastInk least) {
        const Palette& colors = colorsOf(rank, coloring).ofSlices;
        const QRgb waiting = m_theme.rgb(Swatch::Waiting);
        const LaneInk ink{isDimmed ? colors.dimmed : colors.usual, background, least, row.arrivals,
                          isDimmed ? m_theme.dimmed(waiting) : waiting};
        for (const std::size_t lane : {1U, 0U})
            m_raster.draw(*rank.data, layout.summary[lane], local, ink, m_scale, pixels);
    };
    // The coarse picture knows no families.
    if (rank.layout->hasLanes &&
        (coloring == Coloring::Family || isTooCoarse(rank.layout->coarse, target.geometry.nanosPerUnit()))) {
        std::ranges::fill(pixels, background);
        drawLanes(rank.layout->lanes, highlight != nullptr, {});
    } else {
        drawCoarse(row, local, CoarseRaster::Part::All, highlight, background, pixels);
    }
    if (const RankHighlight* own = highlight != nullptr ? highlight->of(rank.number, *rank.data) : nullptr;
        own != nullptr && !own->matches.empty())
        drawLanes(own->lanes, false, leastInkOfMatches);
}

void TimelinePainter::paintDenseRow(const Target& target, const PlacedRow& placed, const Highlight* highlight,
                                    Coloring coloring)
{
    const QRect& plot = target.geometry.plot();
    std::vector<QRgb>& line = m_denseLines[placed.row];
    if (const auto width = std::size_t(plot.width() * m_scale); line.size() != width) {
        line.resize(width);
        drawDenseRow(target, *placed.row, highlight, coloring, line);
    }
    const int bottom =
        std::min(placed.visibleBottom, placed.top + placed.row->height - (placed.row->height > 4 ? 1 : 0));
    if (target.image == nullptr) {
        // As rectangles, a thousand rows would make a file of tens of megabytes.
        const QImage strip(reinterpret_cast<const uchar*>(line.data()), int(line.size()), 1, QImage::Format_RGB32);
        if (bottom > placed.visibleTop)
            target.painter.drawImage(QRectF(plot.left(), placed.visibleTop, plot.width(), bottom - placed.visibleTop),
                                     strip);
        return;
    }
    const auto left = int(plot.left() * m_scale);
    for (int y = qRound(placed.visibleTop * m_scale); y < std::min(qRound(bottom * m_scale), target.image->height());
         ++y)
        std::copy_n(line.begin(), std::min(int(line.size()), target.image->width() - left),
                    reinterpret_cast<QRgb*>(target.image->scanLine(y)) + left);
}

// Where rows are lower than a line of text, a tick marks the row that a label means.
void TimelinePainter::paintDenseLabels(const Target& target)
{
    constexpr int lineHeight = 14;
    const std::vector<PlacedRow>& rows = target.geometry.placedRows();
    const int right = target.geometry.plot().left() - 1;
    int denseBottom = 0;
    for (auto placed = rows.rbegin(); placed != rows.rend(); ++placed) {
        const TimelineRow& row = *placed->row;
        denseBottom = !row.isDense ? 0
                      : denseBottom == 0
                          ? (placed == rows.rbegin() ? target.geometry.size().height() : placed->visibleBottom)
                          : denseBottom;
        if (!row.isDense || row.index % std::bit_ceil(unsigned((lineHeight + row.height - 1) / row.height)) != 0 ||
            placed->top < placed->visibleTop || placed->top + lineHeight > denseBottom)
            continue;
        const QRectF box(20, placed->top, right - 30, std::max(row.height - 1, lineHeight));
        m_denseTitles.draw(target.painter, box.adjusted(0, 0, std::min(0.0, 96 - box.width()), 0),
                           row.title.toStdString());
        m_mutedLabels.draw(target.painter, box.adjusted(row.title.size() > 10 ? 98 : 66, 0, 0, 0), row.note);
        if (row.height < lineHeight)
            target.painter.fillRect(right - 6, placed->top, 6, 1, m_theme.faintText);
    }
}

} // namespace traceloom
