#include "widgets/timeline/painting/timeline_figure.h"

#include "widgets/support/qt_text.h"
#include "widgets/timeline/painting/mark_notes.h"
#include "widgets/timeline/painting/timeline_painter.h"

#include <QPaintEngine>

#include <numeric>

namespace traceloom {
namespace {

std::vector<LegendEntry> timelineLegend(const TimelineRows& rows)
{
    std::set<const JobRank*> withThreads;
    for (const TimelineRow& row : rows.scrolling) {
        if (row.kind == TimelineRow::Kind::Track && !row.rank->data->tracks[row.tracks().front()].isOnDevice)
            withThreads.insert(row.rank);
    }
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
            if (isSummarised ||
                (row.isOpen && type.role != Role::Instant && (isOnDevice(type.role) || withThreads.contains(row.rank))))
                present.insert(swatchOf(type));
        }
    }
    std::vector<LegendEntry> legend;
    legend.reserve(present.size());
    for (const Swatch swatch : present)
        legend.push_back({swatch, swatchName(swatch)});
    return legend;
}

class TimelineDrawing {
public:
    TimelineDrawing(Inputs inputs, TimelineState state, TimelineOverlay overlay, std::vector<QueryLanesPtr> queries)
        : m_inputs(std::move(inputs)), m_state(std::move(state)), m_overlay(std::move(overlay)),
          m_order(orderRanks(*m_inputs.job, m_inputs.scope, m_state.arrangement.rankOrder)),
          m_viewport(m_state.viewport.value_or(wholeViewport(extentOf(m_inputs.scope, *m_inputs.job)))),
          m_rows(arrangeRows(m_inputs.job, m_inputs.scope, m_state.arrangement, m_order, {}, std::move(queries)))
    {
    }

    const TimelineRows& rows() const { return *m_rows; }

    int heightFor(int width) const
    {
        return std::max(heightOf(*m_rows) - m_state.scroll, leastHeight) + notesFor(width).height();
    }

    void paint(QPainter& painter, const QRect& area, const Theme& theme) const
    {
        const MarkNotes notes = notesFor(area.width());
        // The notes may take the room of rows, but not more than half.
        const int room = std::max(area.height() - notes.height(), std::min(heightOf(*m_rows), area.height() / 2));
        const auto rows = arrangeRows(m_inputs.job, m_inputs.scope, m_state.arrangement, m_order,
                                      {room - TimelineGeometry::headerHeightFor(*m_inputs.job), true}, m_rows->queries);
        const int scroll = std::clamp(heightOf(*rows) - room, 0, m_state.scroll);
        const bool isCut = heightOf(*rows) - scroll > room;
        const QSize size(area.width(), isCut && notes.height() > 0 ? room - footnoteHeight : room);
        const TimelineGeometry geometry(rows, m_viewport, size, scroll);
        const bool isBitmap = painter.paintEngine()->type() == QPaintEngine::Raster;
        TimelineOverlay overlay = m_overlay;
        if (!overlay.areNotesElsewhere)
            overlay.marks = notes.marks();
        painter.save();
        painter.translate(area.topLeft());
        TimelinePainter(theme, painter.device()->devicePixelRatioF(), isBitmap)
            .paint(painter, geometry, m_inputs.highlight, m_state.arrangement.coloring);
        paintTimelineOverlay(painter, geometry, overlay, theme);
        painter.setFont(pictureFont(11));
        if (isCut)
            drawLine(painter, QRectF(0, size.height(), size.width(), footnoteHeight),
                     QObject::tr("Some rows are left out."), theme.mutedText, Qt::AlignRight);
        notes.paint(painter, {0, room, area.width(), area.height() - room}, theme);
        painter.restore();
    }

private:
    static constexpr int footnoteHeight = 18;
    static constexpr int leastHeight = 80;

    static int heightOf(const TimelineRows& rows)
    {
        return TimelineGeometry::headerHeightFor(*rows.job) + rows.pinnedHeight + rows.scrollingHeight;
    }
    MarkNotes notesFor(int width) const
    {
        return {m_overlay.areNotesElsewhere ? std::vector<Mark>() : m_overlay.marks,
                {m_rows, m_viewport, {width, leastHeight}, 0}};
    }

    Inputs m_inputs;
    TimelineState m_state;
    TimelineOverlay m_overlay;
    RankOrder m_order;
    Viewport m_viewport;
    std::shared_ptr<const TimelineRows> m_rows; // at their usual height
};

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
    constexpr int narrowestTimeline = 1200; // its lanes grow, and its time axis keeps its detail
    const auto drawing = std::make_shared<const TimelineDrawing>(inputs, state, std::move(overlay), std::move(queries));
    Figure figure{.title = QObject::tr("Timeline"),
                  .subtitle = subtitleFor(inputs),
                  .bodyHeight = [drawing](int width) { return drawing->heightFor(width); },
                  .paintBody = [drawing](QPainter& painter, const QRect& area,
                                         const Theme& theme) { drawing->paint(painter, area, theme); },
                  .narrowestWidth = narrowestTimeline};
    if (const Coloring coloring = state.arrangement.coloring; coloring == Coloring::Name)
        figure.subtitle += QObject::tr(" · one colour for each name");
    else
        figure.legend = coloring == Coloring::Family ? familyLegend(drawing->rows()) : timelineLegend(drawing->rows());
    return figure;
}

} // namespace traceloom
