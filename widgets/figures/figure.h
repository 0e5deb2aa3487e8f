#pragma once

#include "widgets/selection/selection.h"
#include "widgets/theme/picture_text.h"

namespace traceloom {

// A view as a picture to hand over. It owns what it shows, and lays itself out anew at any size.
struct Figure {
    QString title; // without one, the subtitle is left out too
    QString subtitle;
    std::vector<LegendEntry> legend;
    std::function<int(int width)> bodyHeight; // that shows it best
    std::function<void(QPainter&, const QRect&, const Theme&)> paintBody;
    // If set, these stand in for the two above in SVG files, with markup of their own.
    std::function<int(int width)> svgBodyHeight;
    std::function<QString(const QRect&, const Theme&)> svgBody;
    QString caveat;             // follows the title, whatever that is
    int narrowestWidth = 780;   // to which its layout may be enlarged to fill a picture
    std::vector<Figure> charts; // each on its own; their titles tell them apart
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

enum class FigureFile : std::uint8_t { Svg, Png, Pdf };
// By its ending.
std::optional<FigureFile> figureFileOf(const QString& path);

constexpr int largestFigureSide = 32'000;

// Enlarges the layout of a large picture and shrinks that of a tiny one, so that either can be read whole.
qreal suitableScale(QSize size);
// Where the height is given, enlarges the layout as far as the figure still fits. Its body stretches over the rest.
FigureFormat enlargedToFill(const Figure& figure, FigureFormat format);
QSize sizeOf(const Figure& figure, const FigureFormat& format);
// Null if there is not enough memory for it.
QImage renderImage(const Figure& figure, const FigureFormat& format);
QByteArray renderSvg(const Figure& figure, const FigureFormat& format);
// One page of the picture's size, at 96 pixels to the inch.
QByteArray renderPdf(const Figure& figure, const FigureFormat& format);
QByteArray encodePng(const QImage& image);

} // namespace traceloom
