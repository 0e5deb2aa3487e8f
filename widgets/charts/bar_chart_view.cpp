#include "widgets/charts/bar_chart_view.h"

#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"

#include <QMouseEvent>
#include <QScrollBar>

namespace traceloom {
namespace {

constexpr QMargins chartMargins(12, 4, 12, 2);

} // namespace

BarChartView::BarChartView(const QString& name, bool fitsRows) : PictureView(name), m_fitsRows(fitsRows)
{
    setMinimumWidth(200);
    if (fitsRows)
        setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

void BarChartView::setData(Bars data)
{
    if (!std::ranges::equal(m_data.bars, data.bars, {}, &Bar::label, &Bar::label))
        verticalScrollBar()->setValue(0);
    m_data = std::move(data);
    if (m_hovered.row >= m_data.bars.size() || m_hovered.series >= m_data.series.size())
        m_hovered = {};
    m_markedRow.reset();
    fitToData();
    invalidatePicture();
}

void BarChartView::setMarkedRow(std::optional<std::size_t> row)
{
    m_markedRow = row;
    if (row)
        scrollToRow(*row);
    viewport()->update();
}

void BarChartView::scrollToRow(std::size_t row)
{
    QScrollBar* bar = verticalScrollBar();
    bar->setValue(std::clamp(bar->value(), int(row) - std::max(bar->pageStep(), 1) + 1, int(row)));
}

BarChart BarChartView::chart() const
{
    return {m_data, viewport()->rect().marginsRemoved(chartMargins), std::size_t(verticalScrollBar()->value())};
}

void BarChartView::fitToData()
{
    if (m_fitsRows) {
        const qreal width = viewport()->rect().marginsRemoved(chartMargins).width();
        setFixedHeight(qCeil(BarChart::heightFor(m_data, width, m_data.bars.size())) + chartMargins.top() +
                       chartMargins.bottom());
    }
    const auto visible = int(chart().visibleRows());
    verticalScrollBar()->setRange(0, int(m_data.bars.size()) - visible);
    verticalScrollBar()->setPageStep(visible);
}

void BarChartView::paintPicture(QImage& image, const Theme& theme)
{
    QPainter painter(&image);
    chart().paint(painter, theme);
}

void BarChartView::paintOverlay(QPainter& painter, const Theme& theme)
{
    const BarChart shown = chart();
    outlineBox(painter, shown.boxOf(m_hovered), m_hovered.row && m_hovered.series ? theme.text : theme.border);
    if (m_markedRow)
        outlineBox(painter, shown.boxOf({m_markedRow}), theme.accent);
}

QString BarChartView::hoverAt(std::optional<QPointF> position)
{
    const BarHit hit = position ? chart().hitAt(*position) : BarHit();
    if (std::exchange(m_hovered, hit) != hit)
        viewport()->update();
    viewport()->setCursor(hit.row || hit.series ? Qt::PointingHandCursor : Qt::ArrowCursor);
    return hit.row ? barTooltip(m_data, m_data.bars[*hit.row]) : QString();
}

void BarChartView::mouseReleaseEvent(QMouseEvent* event)
{
    const BarHit hit = chart().hitAt(event->position());
    if (event->button() == Qt::LeftButton && (hit.row || hit.series))
        emit chosen(hit);
}

void BarChartView::contextMenuEvent(QContextMenuEvent* event)
{
    const BarHit hit = event->reason() == QContextMenuEvent::Mouse ? chart().hitAt(event->pos()) : m_hovered;
    if (hit.row)
        popUpMenu(*this, event->globalPos(), [&](QMenu& menu) { emit menuOpening(menu, *hit.row); });
}

void BarChartView::keyPressEvent(QKeyEvent* event)
{
    if (m_data.bars.empty())
        return;
    BarHit hit{m_hovered.row.value_or(0), m_hovered.series};
    switch (event->key()) {
    case Qt::Key_Up: hit.row = std::max<std::size_t>(*hit.row, 1) - 1; break;
    case Qt::Key_Down: hit.row = m_hovered.row ? std::min(*hit.row + 1, m_data.bars.size() - 1) : 0; break;
    case Qt::Key_Left: hit.series = hit.series > 0U ? std::optional(*hit.series - 1) : std::nullopt; break;
    case Qt::Key_Right: hit.series = hit.series ? std::min(*hit.series + 1, m_data.series.size() - 1) : 0; break;
    case Qt::Key_Space: emit chosen(hit); return;
    default: PictureView::keyPressEvent(event); return;
    }
    scrollToRow(*hit.row);
    m_hovered = hit;
    viewport()->update();
}

void BarChartView::resizeEvent(QResizeEvent* event)
{
    PictureView::resizeEvent(event);
    fitToData();
}

} // namespace traceloom
