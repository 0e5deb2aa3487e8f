#include "widgets/timeline/painting/timeline_backgrounds.h"

namespace traceloom {
namespace {

QRgb stepLineColor(const Theme& theme)
{
    return mixColors(theme.border.rgb(), theme.faintText.rgb(), 128);
}

void paintAsRectangles(QPainter& painter, const TimelineGeometry& geometry, const std::vector<RulerTick>& ticks,
                       const Theme& theme)
{
    const auto& rows = geometry.placedRows();
    for (const PlacedRow& placed : rows) {
        if (const QRgb background = backgroundOf(*placed.row, theme); background != theme.surface.rgb())
            painter.fillRect(0, placed.visibleTop, geometry.size().width(), placed.visibleBottom - placed.visibleTop,
                             QColor(background));
    }
    const int top = geometry.plot().top();
    for (const RulerTick& tick : ticks)
        painter.fillRect(tick.x, top, 1, (rows.empty() ? top : rows.back().visibleBottom) - top, theme.grid);
    for (const PlacedRow& placed : rows) {
        for (const int x : placed.row->isDense ? std::vector<int>() : stepLinesOf(geometry, *placed.row->rank))
            painter.fillRect(x, placed.visibleTop, 1, placed.visibleBottom - placed.visibleTop,
                             QColor(stepLineColor(theme)));
    }
}

// Each pixel is written once, and in order. An upright line would touch a page for each of its pixels.
void paintAsScanlines(QImage& image, const TimelineGeometry& geometry, const std::vector<RulerTick>& ticks,
                      const Theme& theme)
{
    const qreal scale = image.devicePixelRatio();
    std::vector<QRgb> line(std::size_t(image.width()), theme.surface.rgb());
    const auto cross = [&](int x, QRgb color) {
        const auto pixelAt = [&](int edge) {
            return line.begin() + std::clamp(qRound(edge * scale), 0, image.width());
        };
        std::fill(pixelAt(x), pixelAt(x + 1), color);
    };
    int y = 0;
    const auto copyDownTo = [&](int bottom) {
        for (; y < std::min(qRound(bottom * scale), image.height()); ++y)
            std::ranges::copy(line, reinterpret_cast<QRgb*>(image.scanLine(y)));
    };
    copyDownTo(geometry.plot().top());
    std::optional<std::pair<QRgb, const JobRank*>> look;
    for (const PlacedRow& placed : geometry.placedRows()) {
        const std::pair own(backgroundOf(*placed.row, theme), placed.row->isDense ? nullptr : &*placed.row->rank);
        if (std::exchange(look, own) != own) {
            std::ranges::fill(line, own.first);
            for (const RulerTick& tick : ticks)
                cross(tick.x, theme.grid.rgb());
            for (const int x : own.second != nullptr ? stepLinesOf(geometry, *own.second) : std::vector<int>())
                cross(x, stepLineColor(theme));
        }
        copyDownTo(placed.visibleBottom);
    }
    std::ranges::fill(line, theme.surface.rgb());
    copyDownTo(geometry.size().height() + 1);
}

void paintBorders(QPainter& painter, const TimelineGeometry& geometry, const Theme& theme)
{
    const int width = geometry.size().width();
    for (const PlacedRow& placed : geometry.placedRows()) {
        const TimelineRow& row = *placed.row;
        // Across dense rows, a line would hide a rank.
        if (row.startsGroup && placed.top == placed.visibleTop)
            painter.fillRect(0, placed.top - 1, row.isDense && row.height <= 4 ? 16 : width, row.isDense ? 1 : 2,
                             theme.mutedText);
        if (row.isDense)
            continue;
        const bool endsPinned = row.isPinnedCopy && placed.visibleBottom == geometry.scrollingTop();
        const bool endsRank = row.top + row.height == row.rankBottom;
        if (endsPinned || placed.visibleBottom == placed.top + row.height)
            painter.fillRect(0, placed.visibleBottom - 1, width, 1,
                             endsPinned ? theme.mutedText
                             : endsRank ? theme.border
                                        : theme.grid);
    }
}

} // namespace

// Only where a tint helps: it sets a rank's own row apart from its tracks.
QRgb backgroundOf(const TimelineRow& row, const Theme& theme)
{
    return (row.kind == TimelineRow::Kind::Rank && row.isOpen ? theme.chrome : theme.surface).rgb();
}

void paintBackgrounds(QPainter& painter, const TimelineGeometry& geometry, const std::vector<RulerTick>& ticks,
                      const Theme& theme, QImage* image)
{
    if (image != nullptr)
        paintAsScanlines(*image, geometry, ticks, theme);
    else
        paintAsRectangles(painter, geometry, ticks, theme);
    paintBorders(painter, geometry, theme);
}

} // namespace traceloom
