#include "core/base/format.h"
#include "widgets/charts/chart_picture.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"

#include <QPainter>

namespace traceloom {
namespace {

constexpr qreal laneNoteWidth = 78;
constexpr qreal laneAxisHeight = 18;
constexpr qreal gapBetweenGroups = 7;
constexpr qreal narrowestBlockApart = 5;

class LanesPicture final : public ChartPicture {
public:
    explicit LanesPicture(Lanes chart) : m_chart(std::move(chart))
    {
        for (const ChartLane& lane : m_chart.lanes) {
            m_hasGroups |= !lane.group.empty();
            for (const LaneBlock& block : lane.blocks)
                m_extent = {std::min(m_extent.first, block.start), std::max(m_extent.second, block.end)};
        }
    }

    qreal weight() const override { return 0; }

    qreal heightFor(qreal width) const override
    {
        const QRectF area(0, 0, width, 0);
        return (m_chart.lanes.empty() ? headIn(area).bottom() : boxesIn(area).back().bottom()) + laneAxisHeight;
    }

    void paint(QPainter& painter, const QRectF& area, const Theme& theme, const RowFilter& chosen) const override
    {
        headIn(area).paint(painter, theme);
        const std::vector<QRectF> boxes = boxesIn(area);
        if (boxes.empty())
            return;
        paintAxis(painter, boxes.front().united(boxes.back()), theme);
        for (std::size_t i = 0; i < boxes.size(); ++i) {
            const ChartLane& lane = m_chart.lanes[i];
            const QRectF& box = boxes[i];
            painter.setFont(pictureFont(12, QFont::DemiBold));
            drawLine(painter, {area.left(), box.top(), groupWidth(), box.height()}, toQt(lane.group), theme.text);
            painter.setFont(pictureFont());
            drawLine(painter,
                     {area.left() + groupWidth(), box.top(), box.left() - area.left() - groupWidth(), box.height()},
                     toQt(lane.title), theme.text);
            drawLine(painter, {box.right(), box.top(), laneNoteWidth, box.height()}, toQt(lane.note), theme.text,
                     Qt::AlignRight);
            paintBlocks(painter, lane, box, theme, chosen);
        }
    }

    bool stretches() const override { return true; }

    void fill(QPainter& painter, const QRectF& area, const Theme& theme) const override
    {
        LanesPicture stretched = *this;
        stretched.m_stretch = std::clamp(area.height() / std::max(heightFor(area.width()), 1.0), 1.0, mostStretch);
        stretched.paint(painter, area, theme, {});
    }

    std::vector<ChartTarget> targets(const QRectF& area) const override
    {
        std::vector<ChartTarget> found;
        const std::vector<QRectF> boxes = boxesIn(area);
        for (std::size_t lane = 0; lane < boxes.size(); ++lane) {
            found.push_back({{area.left(), boxes[lane].top(), area.width(), boxes[lane].height()}, lane});
            for (std::size_t block = 0; block < m_chart.lanes[lane].blocks.size(); ++block) {
                if (const LaneBlock& own = m_chart.lanes[lane].blocks[block]; !own.title.empty())
                    found.push_back({boxOf(own, boxes[lane]), lane, block});
            }
        }
        return found;
    }

    ChartPart partOf(const ChartTarget& target) const override
    {
        const ChartLane& lane = m_chart.lanes[target.major];
        if (!target.minor)
            return {lane.title, {}, lane.filter};
        const LaneBlock& block = lane.blocks[*target.minor];
        const std::string label = lane.title + " · " + block.title;
        return {label,
                tooltipHtml(toQt(label), {{QObject::tr("Length"), toQt(formatDuration(block.end - block.start))}}),
                block.filter};
    }

private:
    ChartHead headIn(const QRectF& area) const { return {m_chart.title, legendOf(m_chart.series), area}; }
    qreal groupWidth() const { return m_hasGroups ? 72 : 0; }

    std::vector<QRectF> boxesIn(const QRectF& area) const
    {
        const QFontMetricsF metrics(pictureFont());
        qreal left = 0;
        for (const ChartLane& lane : m_chart.lanes)
            left = std::max(left, std::ceil(metrics.horizontalAdvance(toQt(lane.title))) + groupWidth() + 10);
        const qreal height = std::floor((m_hasGroups || m_chart.lanes.size() > 8 ? 18 : 28) * m_stretch);
        std::vector<QRectF> boxes;
        qreal top = std::ceil(headIn(area).bottom()) + 3;
        for (const ChartLane& lane : m_chart.lanes) {
            top += boxes.empty() || lane.group.empty() ? 0 : gapBetweenGroups;
            boxes.emplace_back(area.left() + left, top, std::max(area.width() - left - laneNoteWidth, 10.0), height);
            top += height + 3;
        }
        return boxes;
    }

    qreal xOf(double time, const QRectF& box) const
    {
        return box.left() + box.width() * (time - m_extent.first) / (m_extent.second - m_extent.first);
    }

    QRectF boxOf(const LaneBlock& block, const QRectF& lane) const
    {
        const qreal middle = lane.top() + std::round(lane.height() * 0.6);
        return {QPointF(xOf(block.start, lane), block.level == LaneBlock::Lower ? middle : lane.top()),
                QPointF(xOf(block.end, lane), block.level == LaneBlock::Upper ? middle : lane.bottom())};
    }

    // Blocks that are narrower than a pixel shade it by their share, and touching ones are one.
    void paintBlocks(QPainter& painter, const ChartLane& lane, const QRectF& box, const Theme& theme,
                     const RowFilter& chosen) const
    {
        painter.setFont(pictureFont(11));
        painter.setRenderHint(QPainter::Antialiasing);
        for (auto block = lane.blocks.begin(); block != lane.blocks.end(); ++block) {
            QRectF own = boxOf(*block, box);
            const auto joinsNext = [&] {
                const auto next = block + 1;
                return next != lane.blocks.end() && next->title.empty() && next->swatch == block->swatch &&
                       next->level == block->level && std::abs(xOf(next->start, box) - own.right()) < 0.2;
            };
            while (joinsNext())
                own.setRight(xOf((++block)->end, box));
            const bool isLit = block->title.empty() || chosen.agreesWith(block->filter);
            const QRgb color = theme.rgb(block->swatch);
            if (!block->title.empty() && own.width() > narrowestBlockApart)
                own = {QPointF(std::round(own.left()), own.top()), QPointF(std::round(own.right()) - 1, own.bottom())};
            painter.fillRect(own, QColor(isLit ? color : theme.dimmed(color)));
            if (!block->label.empty() && own.width() >= 7 * qreal(block->label.size()) + 1)
                drawLine(painter, own, toQt(block->label), isLit ? theme.onSlice : theme.faintText, Qt::AlignHCenter);
        }
        painter.setRenderHint(QPainter::Antialiasing, false);
    }

    void paintAxis(QPainter& painter, const QRectF& plot, const Theme& theme) const
    {
        const double length = m_extent.second - m_extent.first;
        const auto step = double(roundStep(std::min(length * 90 / plot.width(), double(maxDuration))));
        const TimeUnit unit = unitFor(step);
        painter.setFont(pictureFont(11));
        for (int tick = 0; tick * step <= m_extent.second && tick < plot.width(); ++tick) {
            const qreal x = std::round(xOf(tick * step, plot));
            painter.fillRect(QRectF(x, plot.top(), 1, plot.height() + 3), theme.grid);
            drawLine(painter, {x - 40, plot.bottom() + 2, 80, laneAxisHeight - 2},
                     toQt(formatFixed(tick * step / double(unit.size), 0).append(" ").append(unit.symbol)),
                     theme.mutedText, Qt::AlignHCenter);
        }
    }

    Lanes m_chart;
    std::pair<double, double> m_extent{0, 1};
    bool m_hasGroups = false;
    qreal m_stretch = 1;
};

} // namespace

ChartPicturePtr pictureOf(Lanes chart)
{
    return std::make_shared<LanesPicture>(std::move(chart));
}

} // namespace traceloom
