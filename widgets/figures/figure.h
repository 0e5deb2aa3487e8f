#pragma once

#include "widgets/selection/selection.h"
#include "widgets/theme/picture_text.h"

namespace traceloom {

// A view as a picture to hand over. It owns what it shows, and lays itself out anew at any size.
struct Figure {
    QString title; // without one it has no caption
    QString subtitle;
    std::vector<LegendEntry> legend;
    std::function<int(int width)> bodyHeight; // that shows it best
    std::function<void(QPainter&, const QRect&, const Theme&)> paintBody;
    // If set, these stand in for the two above in SVG files, with markup of their own.
    std::function<int(int width)> svgBodyHeight;
    std::function<QString(const QRect&, const Theme&)> svgBody;
};

// The job's name, the scope and the highlight.
QString subtitleFor(const Inputs& inputs);
// Says in its caption how many ranks it leaves out.
Figure withCoverage(Figure figure, const Coverage& coverage);

struct FigureFormat {
    QSize size;      // in pixels; no height means the one that suits the figure
    qreal scale = 1; // pixels for each unit of layout, as on a dense screen
    const Theme* theme = &Theme::light();
};

constexpr int largestFigureSide = 32'000;

// Enlarges the layout of a large picture and shrinks that of a tiny one, so that either can be read whole.
qreal suitableScale(QSize size);
QSize sizeOf(const Figure& figure, const FigureFormat& format);
// Null if there is not enough memory for it.
QImage renderImage(const Figure& figure, const FigureFormat& format);
QByteArray renderSvg(const Figure& figure, const FigureFormat& format);
QByteArray encodePng(const QImage& image);

} // namespace traceloom
