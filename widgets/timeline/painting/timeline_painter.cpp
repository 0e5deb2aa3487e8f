#include "widgets/timeline/painting/timeline_painter.h"

#include "widgets/support/qt_text.h"
#include "widgets/timeline/painting/counter_plot.h"
#include "widgets/timeline/painting/timeline_backgrounds.h"
#include "widgets/timeline/painting/timeline_ruler.h"
#include "widgets/timeline/timeline_links.h"

namespace traceloom {
namespace {

std::array<std::string_view, 2> laneNamesOf(const JobRank& entry)
{
    if (!entry.layout->hasLanes)
        return {"preview", ""};
    const Rank& rank = *entry.data;
    const auto has = [&](WorkClass workClass) {
        return std::ranges::count(rank.types, workClass, &SliceType::shownClass) > 0;
    };
    const bool hasOperators = std::ranges::count(rank.types, Role::Operator, &SliceType::role) > 0;
    const std::string_view first = rank.hasWork() ? "compute" : hasOperators ? "CPU ops" : "";
    if (entry.layout->lanes.summary[1].slices().empty())
        return {first, ""};
    return {first, !has(WorkClass::Communication) ? "memcpy" : has(WorkClass::Memory) ? "comm, copy" : "comm"};
}

// Takes back the pixels in which none of that time lies.
void dimOutside(const Intervals& litTime, const Viewport& viewport, std::span<const QRgb> dimmed,
                std::span<QRgb> pixels)
{
    const std::vector<TimeRange>& ranges = litTime.ranges();
    const auto width = double(pixels.size());
    const auto pixelAt = [&](Nanos time) { return std::clamp(viewport.shareOf(time) * width, 0.0, width); };
    auto range = ranges.begin();
    for (std::size_t from = 0; from < pixels.size(); ++range) {
        range =
            std::partition_point(range, ranges.end(), [&](TimeRange own) { return pixelAt(own.end) <= double(from); });
        const std::size_t until = range != ranges.end() ? std::size_t(pixelAt(range->start)) : pixels.size();
        if (until > from)
            std::ranges::copy(dimmed.subspan(from, until - from), pixels.begin() + std::ptrdiff_t(from));
        if (range == ranges.end())
            return;
        from = std::size_t(std::ceil(pixelAt(range->end)));
    }
}

void paintChevron(QPainter& painter, QPointF middle, bool isOpen, const QColor& color)
{
    const std::array<QPointF, 3> closed{middle + QPointF(-2, -4), middle + QPointF(3, 0), middle + QPointF(-2, 4)};
    const std::array<QPointF, 3> open{middle + QPointF(-4, -2), middle + QPointF(0, 3), middle + QPointF(4, -2)};
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawConvexPolygon((isOpen ? open : closed).data(), 3);
    painter.setRenderHint(QPainter::Antialiasing, false);
}

} // namespace

TimelinePainter::TimelinePainter(const Theme& theme, qreal scale, bool isForBitmap)
    : m_theme(theme), m_scale(scale), m_sliceLabels(pictureFont(11), theme.onSlice, scale, isForBitmap),
      m_mutedLabels(pictureFont(11), theme.mutedText, scale, isForBitmap),
      m_trackTitles(pictureFont(), theme.text, scale, isForBitmap),
      m_rankTitles(pictureFont(12, QFont::DemiBold), theme.text, scale, isForBitmap),
      m_denseTitles(pictureFont(11), theme.text, scale, isForBitmap), m_coarse(theme)
{
}

const TimelinePainter::RankColors& TimelinePainter::colorsOf(const JobRank& rank, Coloring coloring)
{
    RankColors& colors = m_colors[rank.number];
    if (colors.rank.lock() == rank.data && colors.coloring == coloring)
        return colors;
    colors = {.rank = rank.data, .coloring = coloring, .laneNames = laneNamesOf(rank)};
    // Where no slice has a kind, all would be grey.
    const bool isPlain =
        rank.data->work.empty() && std::ranges::count(rank.data->types, Role::Operator, &SliceType::role) == 0;
    const auto add = [&](Palette& palette, QRgb color) {
        palette.usual.push_back(color);
        palette.dimmed.push_back(m_theme.dimmed(color));
    };
    for (const SliceType& type : rank.data->types) {
        const std::string_view name = rank.data->strings[type.frame];
        const Swatch swatch =
            coloring == Coloring::Family && type.role == Role::Work ? swatchOf(type.family) : swatchOf(type);
        add(colors.ofSlices, (coloring == Coloring::Name || isPlain) && type.role != Role::Instant
                                 ? m_theme.colorForName(name)
                                 : m_theme.shadeFor(swatch, name));
    }
    for (const HostSpans::Kind& kind : rank.layout->hostSpans.front().kinds)
        add(colors.ofHostSpans.front(), m_theme.shadeFor(Swatch::Annotation, kind.label));
    for (const HostSpans::Kind& kind : rank.layout->hostSpans.back().kinds)
        add(colors.ofHostSpans.back(), m_theme.rgb(kind.isBackward ? Swatch::Backward : Swatch::Forward));
    return colors;
}

void TimelinePainter::paint(QPainter& painter, const TimelineGeometry& geometry, const HighlightPtr& highlight,
                            Coloring coloring, QImage* image)
{
    const std::pair view(geometry.viewport(), highlight != nullptr);
    if (m_denseRows.lock() != geometry.sharedRows())
        m_denseLines.clear();
    if (m_denseView != view || m_denseHighlight.lock() != highlight) {
        for (auto& entry : m_denseLines)
            entry.second.clear();
    }
    m_denseRows = geometry.sharedRows();
    m_denseHighlight = highlight;
    m_denseView = view;

    const Target target{painter, image, geometry};
    const Ruler ruler = layOutRuler(geometry);
    paintBackgrounds(painter, geometry, ruler.ticks, m_theme, image);
    for (const PlacedRow& placed : geometry.placedRows()) {
        if (placed.row->kind == TimelineRow::Kind::Counter)
            paintCounter(painter, geometry, placed, m_theme, m_scale);
        else if (placed.row->kind == TimelineRow::Kind::Group)
            paintGroup(target, placed);
        else if (placed.row->isDense)
            paintDenseRow(target, placed, highlight.get(), coloring);
        else if (placed.row->rank->layout->hasLanes)
            paintLanes(target, placed, placed.row->kind != TimelineRow::Kind::Query ? highlight.get() : nullptr,
                       coloring);
        else
            paintCoarseLanes(target, placed, highlight.get());
        if (!placed.row->isDense)
            paintGutter(target, placed, coloring);
    }
    paintDenseLabels(target);
    paintCoarseNotice(target);
    paintMessages(painter, geometry, m_theme);
    if (highlight != nullptr)
        paintPaths(painter, geometry, *highlight, m_theme);
    painter.fillRect(geometry.plot().left() - 1, 0, 1, geometry.size().height(), m_theme.border);
    paintRuler(painter, geometry, ruler, m_theme, m_mutedLabels);
    if (geometry.placedRows().empty() && geometry.job().hasTimeAxis())
        paintNotice(painter, geometry.plot(), QObject::tr("No rank or track matches."), m_theme);
}

void TimelinePainter::paintLanes(const Target& target, const PlacedRow& placed, const Highlight* highlight,
                                 Coloring coloring)
{
    const TimelineRow& row = *placed.row;
    const bool hasSpans = row.kind == TimelineRow::Kind::HostSpans;
    const Rank& rank = hasSpans ? row.hostSpans().spans : *row.rank->data;
    const RankColors& palettes = colorsOf(*row.rank, coloring);
    const Palette& colors = hasSpans ? palettes.ofHostSpans[row.index] : palettes.ofSlices;
    const RankHighlight* own = highlight != nullptr ? highlight->of(row.rank->number, *row.rank->data) : nullptr;
    const std::span<const Lane> lanes = hasSpans ? row.hostSpans().lanes : row.lanes();
    const std::span<const Lane> litLanes = own == nullptr ? std::span<const Lane>()
                                           : hasSpans     ? own->hostSpanLanes[row.index]
                                                          : row.lanesIn(own->lanes);
    const QRgb background = backgroundOf(row, m_theme);
    const QRgb waiting = m_theme.rgb(Swatch::Waiting);
    const Viewport local = localViewport(target.geometry, *row.rank);

    std::vector<WideSlice> base;
    std::vector<WideSlice> lit;
    for (std::size_t lane = row.laneAt(placed.visibleTop - placed.top);
         lane < lanes.size() && placed.top + row.laneTop(lane) < placed.visibleBottom; ++lane) {
        m_scanline.assign(std::size_t(target.geometry.plot().width() * m_scale), 0);
        const LaneInk ink{highlight != nullptr ? colors.dimmed : colors.usual,
                          background,
                          {},
                          row.arrivals,
                          highlight != nullptr ? m_theme.dimmed(waiting) : waiting};
        base = m_raster.draw(rank, lanes[lane], local, ink, m_scale, m_scanline);
        lit.clear();
        if (lane < litLanes.size()) {
            const bool isPartial = !own->litTime.ranges().empty();
            const std::vector<QRgb> dimmed = isPartial ? m_scanline : std::vector<QRgb>();
            lit = m_raster.draw(rank, litLanes[lane], local,
                                {colors.usual, background, leastInkOfMatches, row.arrivals, waiting}, m_scale,
                                m_scanline);
            if (isPartial)
                dimOutside(own->litTime, local, dimmed, m_scanline);
        }
        const int top = placed.top + row.laneTop(lane);
        const int height = row.laneHeight(lane);
        // Many instants side by side would pass for one long slice, were they as high.
        const int inset = holdsInstants(rank, lanes[lane]) ? height / 3 : 0;
        paintScanline(target, std::max(top + inset, placed.visibleTop),
                      std::min(top + height - inset, placed.visibleBottom));
        if (height < 12 || !placed.showsWhole(top, height))
            continue;
        std::erase_if(base, [&](const WideSlice& slice) {
            const auto next = std::partition_point(lit.begin(), lit.end(),
                                                   [&](const WideSlice& other) { return other.right <= slice.left; });
            return next != lit.end() && next->left < slice.right;
        });
        paintLabels(target, row, top, height, base, highlight != nullptr ? m_mutedLabels : m_sliceLabels);
        paintLabels(target, row, top, height, lit, m_sliceLabels);
    }
}

Viewport TimelinePainter::localViewport(const TimelineGeometry& geometry, const JobRank& rank)
{
    Viewport local = geometry.viewport();
    local.start = rank.toOwn(local.start);
    local.span /= 1 - rank.drift;
    return local;
}

void TimelinePainter::drawCoarse(const TimelineRow& row, const Viewport& viewport, CoarseRaster::Part part,
                                 const Highlight* highlight, QRgb idle, std::span<QRgb> pixels)
{
    m_coarse.draw(row.rank->layout->coarse, row.waits, viewport, part, highlight != nullptr, idle, pixels);
    const RankHighlight* own =
        highlight != nullptr && !row.rank->hasDetail() ? highlight->matchesOn(*row.rank) : nullptr;
    if (own == nullptr || own->litPicture.cells.empty())
        return;
    std::vector<QRgb> lit(pixels.size());
    m_coarse.draw(own->litPicture, row.waits, viewport, part, false, 0, lit);
    std::ranges::transform(lit, pixels, pixels.begin(), [](QRgb ink, QRgb behind) { return ink != 0 ? ink : behind; });
}

void TimelinePainter::paintCoarseLanes(const Target& target, const PlacedRow& placed, const Highlight* highlight)
{
    const TimelineRow& row = *placed.row;
    m_scanline.resize(std::size_t(target.geometry.plot().width() * m_scale));
    for (const CoarseRaster::Part part : {CoarseRaster::Part::FirstLane, CoarseRaster::Part::SecondLane}) {
        drawCoarse(row, localViewport(target.geometry, *row.rank), part, highlight, 0, m_scanline);
        const int top = placed.top + row.laneTop(std::size_t(part));
        paintScanline(target, std::max(top, placed.visibleTop), std::min(top + row.laneHeight(), placed.visibleBottom));
    }
}

void TimelinePainter::paintCoarseNotice(const Target& target)
{
    const TimelineGeometry& geometry = target.geometry;
    if (std::ranges::any_of(geometry.placedRows(), [](const PlacedRow& placed) {
            return placed.row->isDense && !placed.row->rank->layout->hasLanes;
        }))
        m_mutedLabels.draw(target.painter, QRectF(20, geometry.plot().top() - 18, geometry.plot().left() - 26, 16),
                           "Low-resolution preview");
}

void TimelinePainter::paintScanline(const Target& target, int top, int bottom)
{
    const auto isInk = [](QRgb pixel) { return pixel != 0; };
    const auto first = std::find_if(m_scanline.begin(), m_scanline.end(), isInk);
    const auto end = std::find_if(m_scanline.rbegin(), m_scanline.rend(), isInk).base();
    if (first >= end || top >= bottom)
        return;
    const int plotLeft = target.geometry.plot().left();
    if (target.image == nullptr) {
        for (auto run = first; run < end;) {
            const auto next = std::find_if(run, end, [&](QRgb pixel) { return pixel != *run; });
            const QRectF box(plotLeft + qreal(run - m_scanline.begin()) / m_scale, top, qreal(next - run) / m_scale,
                             bottom - top);
            if (*run != 0)
                target.painter.fillRect(box, QColor(*run));
            run = next;
        }
        return;
    }
    // Behind a lane every line of the image is the same, so the first can be completed and then copied down.
    const std::ptrdiff_t left = std::ptrdiff_t(plotLeft * m_scale) + (first - m_scanline.begin());
    const auto lineAt = [&](int y) { return reinterpret_cast<QRgb*>(target.image->scanLine(y)) + left; };
    const int lastLine = std::min(qRound(bottom * m_scale), target.image->height()) - 1;
    const int firstLine = std::min(qRound(top * m_scale), lastLine);
    QRgb* const line = lineAt(firstLine);
    std::transform(first, end, line, line, [](QRgb ink, QRgb behind) { return ink != 0 ? ink : behind; });
    for (int y = firstLine + 1; y <= lastLine; ++y)
        std::copy_n(line, end - first, lineAt(y));
}

void TimelinePainter::paintLabels(const Target& target, const TimelineRow& row, int top, int height,
                                  const std::vector<WideSlice>& slices, LabelPainter& labels)
{
    const qreal left = target.geometry.plot().left();
    for (const WideSlice& slice : slices) {
        const QRectF box(left + slice.left / m_scale + 3, top, (slice.right - slice.left) / m_scale - 5, height);
        labels.draw(target.painter, box,
                    row.kind == TimelineRow::Kind::HostSpans ? row.hostSpans().kinds[slice.type].label
                                                             : row.rank->layout->labels[slice.type]);
    }
}

void TimelinePainter::paintGroup(const Target& target, const PlacedRow& placed)
{
    const QRect& plot = target.geometry.plot();
    if (const int top = placed.top + TimelineRow::padding; !placed.row->isOpen && placed.showsWhole(top, 16))
        m_mutedLabels.draw(target.painter, QRectF(plot.left() + 8, top, plot.width() - 16, 16), placed.row->note);
}

void TimelinePainter::paintGutter(const Target& target, const PlacedRow& placed, Coloring coloring)
{
    QPainter& painter = target.painter;
    const TimelineRow& row = *placed.row;
    const bool isRank = row.kind == TimelineRow::Kind::Rank;
    const int lineHeight = isRank ? row.laneHeight() : 16;
    const int right = target.geometry.plot().left() - 7;
    // A tall track's title slides along, so that it can always be read.
    const int ownTop = placed.top + TimelineRow::padding;
    const int top = isRank ? ownTop : std::max(ownTop, placed.visibleTop + 1);
    if (!placed.showsWhole(top, lineHeight))
        return;
    const int indent = isRank || row.isPinnedCopy ? 10 : row.isInGroup ? 30 : 20;
    if (isRank ? !row.isPinnedCopy : row.lanes().size() != 1 || !row.isOpen)
        paintChevron(painter, QPointF(indent, top + lineHeight / 2.0), row.isOpen,
                     isRank ? m_theme.mutedText : m_theme.faintText);
    const QRectF first(indent + 10, top, right - indent - 10, lineHeight);
    const QRectF second = first.translated(0, row.lanePitch > 0 ? row.lanePitch : lineHeight);
    const bool hasSecondLine = placed.showsWhole(int(second.top()), lineHeight);
    if (!isRank) {
        // Of a nested track's path, the end is what tells it apart. Its tooltip has all.
        const QStringList path =
            row.isPinnedCopy || row.kind != TimelineRow::Kind::Track ? QStringList(row.title) : row.title.split(" › ");
        m_trackTitles.draw(painter, first.adjusted(std::min(8.0 * qreal(path.size() - 1), first.width() / 3), 0, 0, 0),
                           (path.size() > 1 ? "› " + path.back() : path.back()).toStdString());
        if (row.kind == TimelineRow::Kind::Counter && hasSecondLine)
            m_mutedLabels.draw(painter, second, counterScaleText(row));
        return;
    }
    const std::array<std::string_view, 2>& laneNames = colorsOf(*row.rank, coloring).laneNames;
    const qreal laneNameWidth = laneNames[1].size() > 7 ? 62 : 48;
    const bool namesLanes = first.width() > 140;
    const qreal cut = namesLanes ? laneNameWidth + 4 : 0;
    m_rankTitles.draw(painter, first.adjusted(0, 0, -cut, 0), row.title.toStdString());
    if (hasSecondLine)
        m_mutedLabels.draw(painter, second.adjusted(0, 0, -cut, 0), row.note);
    if (namesLanes) {
        const qreal skip = first.width() - laneNameWidth;
        m_mutedLabels.draw(painter, first.adjusted(skip, 0, 4, 0), laneNames[0]);
        if (hasSecondLine)
            m_mutedLabels.draw(painter, second.adjusted(skip, 0, 4, 0), laneNames[1]);
    }
}

} // namespace traceloom
