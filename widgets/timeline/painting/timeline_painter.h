#pragma once

#include "core/analysis/highlight/highlight.h"
#include "widgets/theme/picture_text.h"
#include "widgets/timeline/painting/coarse_raster.h"
#include "widgets/timeline/painting/lane_raster.h"
#include "widgets/timeline/timeline_geometry.h"

#include <unordered_map>

namespace traceloom {

// Paints the rows, the gutter and the ruler, for the screen, PNG and SVG alike. It keeps colours and
// labels from frame to frame, and so belongs to one theme and one scale.
class TimelinePainter {
public:
    TimelinePainter(const Theme& theme, qreal scale, bool isForBitmap);

    bool suits(const Theme& theme, qreal scale) const { return &theme == &m_theme && scale == m_scale; }

    // If the painter's device is `image`, the timeline fills that with scanlines, which is many times quicker than
    // rectangles. Any other device is already filled with the theme's surface.
    void paint(QPainter& painter, const TimelineGeometry& geometry, const HighlightPtr& highlight, Coloring coloring,
               QImage* image = nullptr);

private:
    static constexpr LeastInk leastInkOfMatches{64, 224}; // a match must be seen however short it is

    struct Palette {
        std::vector<QRgb> usual; // by type
        std::vector<QRgb> dimmed;
    };
    struct RankColors {
        std::weak_ptr<const Rank> rank;
        Coloring coloring = Coloring::Class;
        Palette ofSlices;
        std::array<Palette, 2> ofHostSpans;
        std::array<std::string_view, 2> laneNames; // of its own row
    };
    struct Target {
        QPainter& painter;
        QImage* image;
        const TimelineGeometry& geometry;
    };

    const RankColors& colorsOf(const JobRank& rank, Coloring coloring);
    void paintLanes(const Target& target, const PlacedRow& placed, const Highlight* highlight, Coloring coloring);
    void paintScanline(const Target& target, int top, int bottom);
    void paintLabels(const Target& target, const TimelineRow& row, int top, int height,
                     const std::vector<WideSlice>& slices, LabelPainter& labels);
    void paintGutter(const Target& target, const PlacedRow& placed, Coloring coloring);
    void paintGroup(const Target& target, const PlacedRow& placed);
    void drawCoarse(const TimelineRow& row, const Viewport& viewport, CoarseRaster::Part part,
                    const Highlight* highlight, QRgb idle, std::span<QRgb> pixels);
    void paintCoarseLanes(const Target& target, const PlacedRow& placed, const Highlight* highlight);
    void paintCoarseNotice(const Target& target);
    void drawDenseRow(const Target& target, const TimelineRow& row, const Highlight* highlight, Coloring coloring,
                      std::span<QRgb> pixels);
    void paintDenseRow(const Target& target, const PlacedRow& placed, const Highlight* highlight, Coloring coloring);
    void paintDenseLabels(const Target& target);
    static Viewport localViewport(const TimelineGeometry& geometry, const JobRank& rank);

    const Theme& m_theme;
    qreal m_scale;
    LabelPainter m_sliceLabels;
    LabelPainter m_mutedLabels;
    LabelPainter m_trackTitles;
    LabelPainter m_rankTitles;
    LabelPainter m_denseTitles;
    CoarseRaster m_coarse;
    LaneRaster m_raster;
    std::vector<QRgb> m_scanline; // 0 where the background shows
    std::map<int, RankColors> m_colors;
    // Scrolling draws only the dense rows that come into view.
    std::unordered_map<const TimelineRow*, std::vector<QRgb>> m_denseLines;
    std::weak_ptr<const TimelineRows> m_denseRows;
    std::weak_ptr<const Highlight> m_denseHighlight;
    std::pair<Viewport, bool> m_denseView; // and whether there was a highlight
};

} // namespace traceloom
