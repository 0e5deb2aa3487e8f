#include "widgets/timeline/painting/timeline_figure.h"

#include "widgets/support/qt_text.h"
#include "widgets/timeline/painting/timeline_painter.h"

#include <numeric>

#include <QPaintEngine>

namespace traceloom {
namespace {

std::vector<LegendEntry> timelineLegend(const TimelineRows& rows)
{
    std::set<Swatch> present;
    for (const TimelineRow& row : rows.scrolling) {
        const Rank& rank = *row.rank->data;
        if (row.kind != TimelineRow::Kind::Rank)
            continue;
        if (std::ranges::any_of(row.arrivals, [](const Arrival& arrival) { return arrival.waited > 0; }))
            present.insert(Swatch::Waiting);
        if (!row.rank->layout->hasLanes) {
            const unsigned seen = std::accumulate(row.rank->layout->coarse.cells.begin(),
                                                  row.rank->layout->coarse.cells.end(), 0U, std::bit_or());
            for (const auto& [channel, swatch] : {std::pair(CoarsePicture::Computation, Swatch::Computation),
                                                  {CoarsePicture::Communication, Swatch::Communication},
                                                  {CoarsePicture::Copies, Swatch::Memory}}) {
                if (CoarsePicture::levelIn(seen, channel) > 0)
                    present.insert(swatch);
            }
        }
        for (const SliceType& type : rank.types) {
            const bool isSummarised = rank.work.empty() ? type.role == Role::Operator || type.has(Trait::HostCollective)
                                                        : type.workClass < WorkClass::Other;
            if (isSummarised || (row.isOpen && type.role != Role::Instant))
                present.insert(swatchOf(type));
        }
    }
    std::vector<LegendEntry> legend;
    legend.reserve(present.size());
    for (const Swatch swatch : present)
        legend.push_back({swatch, swatchName(swatch)});
    return legend;
}

} // namespace

std::vector<LegendEntry> familyLegend(const TimelineRows& rows)
{
    std::bitset<familyWords.size()> present;
    for (const TimelineRow& row : rows.scrolling) {
        for (const SliceType& type :
             row.kind == TimelineRow::Kind::Rank ? std::span(row.rank->data->types) : std::span<const SliceType>()) {
            if (type.role == Role::Work)
                present.set(std::size_t(type.family));
        }
    }
    std::vector<LegendEntry> legend;
    for (std::size_t family = 0; family < present.size(); ++family) {
        if (present[family])
            legend.push_back({swatchOf(Family(family)), toQt(titleOf(Family(family)))});
    }
    return legend;
}

Arrangement defaultArrangement(const Job& job, const Scope& scope)
{
    constexpr std::size_t mostRanksAtFullHeight = 64;
    const std::vector<const JobRank*> ranks = ranksIn(scope, job);
    return ranks.size() == 1 && !job.comparison ? Arrangement{.expandedRanks = {ranks.front()->number}}
                                                : Arrangement{.isDense = ranks.size() > mostRanksAtFullHeight};
}

Figure timelineFigure(const Inputs& inputs, const TimelineState& state, TimelineOverlay overlay,
                      std::vector<QueryLanesPtr> queries)
{
    constexpr int footnoteHeight = 18;
    constexpr int roomOfDenseRows = 900;
    const auto rows = arrangeRows(inputs.job, inputs.scope, state.arrangement,
                                  orderRanks(*inputs.job, inputs.scope, state.arrangement.rankOrder), roomOfDenseRows,
                                  std::move(queries));
    const Viewport viewport = state.viewport.value_or(wholeViewport(extentOf(inputs.scope, *inputs.job)));
    const Coloring coloring = state.arrangement.coloring;
    const int wholeHeight = TimelineGeometry::headerHeightFor(*inputs.job) + rows->pinnedHeight + rows->scrollingHeight;

    Figure figure{QObject::tr("Timeline"), subtitleFor(inputs)};
    if (coloring == Coloring::Name)
        figure.subtitle += QObject::tr(" · one colour for each name");
    else
        figure.legend = coloring == Coloring::Family ? familyLegend(*rows) : timelineLegend(*rows);
    figure.bodyHeight = [height = std::max(wholeHeight - state.scroll, 100)](int) { return height; };
    figure.paintBody = [=, overlay = std::move(overlay), scroll = state.scroll,
                        highlight = inputs.highlight](QPainter& painter, const QRect& area, const Theme& theme) {
        const QSize size(area.width(), std::min(area.height(), std::max(wholeHeight, 100)));
        const int shownScroll = std::clamp(wholeHeight - size.height(), 0, scroll);
        const TimelineGeometry geometry(rows, viewport, size, shownScroll);
        const bool isBitmap = painter.paintEngine()->type() == QPaintEngine::Raster;
        painter.save();
        painter.translate(area.topLeft());
        TimelinePainter(theme, painter.device()->devicePixelRatioF(), isBitmap)
            .paint(painter, geometry, highlight, coloring);
        paintTimelineOverlay(painter, geometry, overlay, theme);
        if (wholeHeight - shownScroll > size.height()) {
            painter.setFont(pictureFont(11));
            drawLine(painter, QRectF(0, size.height(), size.width(), footnoteHeight),
                     QObject::tr("More rows follow below."), theme.mutedText, Qt::AlignRight);
        }
        painter.restore();
    };
    return figure;
}

} // namespace traceloom
