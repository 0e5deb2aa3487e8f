#include "widgets/charts/board.h"

#include <QPainter>
#include <map>

namespace traceloom {
namespace {

constexpr qreal widthOfUnitWeight = 238;
constexpr qreal columnGap = 26;
constexpr qreal rowGap = 10;

} // namespace

Board::Board(std::vector<LinkedChart> charts)
{
    for (LinkedChart& own : charts) {
        std::string title = std::visit([](const auto& chart) { return chart.title; }, own.chart);
        m_entries.push_back({std::visit([](auto& chart) { return pictureOf(std::move(chart)); }, own.chart),
                             own.analysis, std::move(title)});
    }
}

std::vector<QRectF> Board::layOut(const QRectF& area) const
{
    const auto mostHeightOf = [&](std::size_t entry) {
        const std::optional<qreal> least = m_entries[entry].picture->leastHeight();
        return least && area.height() > 0 ? std::max(*least, area.height()) : std::numeric_limits<qreal>::max();
    };
    std::vector<QRectF> boxes;
    qreal top = area.top();
    while (boxes.size() < m_entries.size()) {
        const std::size_t first = boxes.size();
        std::size_t end = first + 1;
        qreal weight = m_entries[first].picture->weight();
        for (; weight > 0 && end < m_entries.size(); weight += m_entries[end++].picture->weight()) {
            const qreal next = m_entries[end].picture->weight();
            if (next == 0 || (weight + next) * widthOfUnitWeight + qreal(end - first) * columnGap > area.width())
                break;
        }
        const qreal room = area.width() - qreal(end - first - 1) * columnGap;
        qreal left = area.left();
        qreal height = end == m_entries.size() ? area.bottom() - top : 0;
        for (std::size_t i = first; i < end; ++i) {
            const qreal width = std::floor(weight > 0 ? room * m_entries[i].picture->weight() / weight : room);
            boxes.emplace_back(left, top, width, 0);
            height = std::max(height, std::min(std::ceil(m_entries[i].picture->heightFor(width)), mostHeightOf(i)));
            left += width + columnGap;
        }
        for (std::size_t i = first; i < end; ++i)
            boxes[i].setHeight(std::min(height, mostHeightOf(i)));
        top += height + rowGap;
    }
    return boxes;
}

qreal Board::heightFor(qreal width) const
{
    return m_entries.empty() ? 0 : layOut({0, 0, width, 0}).back().bottom();
}

std::vector<QRectF> Board::layOutFilling(QSizeF size) const
{
    std::vector<QRectF> boxes = layOut({0, 0, size.width(), 0});
    std::map<qreal, qreal> stretchingRows; // their heights, by their tops
    for (std::size_t i = 0; i < boxes.size(); ++i) {
        if (m_entries[i].picture->stretches())
            stretchingRows[boxes[i].top()] = boxes[i].height();
    }
    qreal stretching = 0;
    for (const auto& row : stretchingRows)
        stretching += row.second;
    if (stretching <= 0)
        return boxes;
    const qreal growth = std::max(size.height() - boxes.back().bottom(), 0.0) / stretching;
    for (QRectF& box : boxes) {
        qreal shift = 0;
        for (auto row = stretchingRows.begin(); row != stretchingRows.lower_bound(box.top()); ++row)
            shift += std::floor(row->second * growth);
        if (stretchingRows.contains(box.top()))
            box.setHeight(box.height() + std::floor(box.height() * growth));
        box.translate(0, shift);
    }
    return boxes;
}

void Board::paintInto(QPainter& painter, const QRectF& area, const Theme& theme) const
{
    qreal scale = 1;
    while (scale > 0.2 && heightFor(area.width() / scale) * scale > area.height() + 1)
        scale *= 0.95;
    painter.save();
    painter.translate(area.topLeft());
    painter.scale(scale, scale);
    const bool hasSpareRoom = heightFor(area.width() / scale) + rowGap < area.height() / scale;
    const std::vector<QRectF> boxes = layOutFilling(area.size() / scale);
    for (std::size_t i = 0; i < boxes.size(); ++i) {
        if (hasSpareRoom)
            m_entries[i].picture->fill(painter, boxes[i], theme);
        else
            m_entries[i].picture->paint(painter, boxes[i], theme, {});
    }
    painter.restore();
}

} // namespace traceloom
