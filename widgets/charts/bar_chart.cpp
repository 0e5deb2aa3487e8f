#include "widgets/charts/bar_chart.h"

#include "widgets/charts/chart_picture.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"

#include <QBarSet>
#include <QCategoryAxis>
#include <QChart>
#include <QGraphicsLayout>
#include <QGraphicsScene>
#include <QHorizontalStackedBarSeries>
#include <QValueAxis>

#include <numeric>

namespace traceloom {
namespace {

constexpr qreal titleHeight = 22;
constexpr qreal axisHeight = 22;
constexpr qreal leastRowHeight = 18;
constexpr qreal usualRowHeight = 24;
constexpr qreal greatestRowHeight = 34;
constexpr qreal greatestFillingHeight = 140;
constexpr qreal barShare = 0.72;

// Only time has one.
bool hasAxis(const Bars& chart)
{
    return chart.style == BarStyle::Scaled || chart.style == BarStyle::Ranking;
}

QString noteOf(const Bars& chart, const Bar& bar)
{
    return toQt(chart.style == BarStyle::Compact && bar.note.empty() ? numberText(bar.sum(), chart.unit) : bar.note);
}

ChartHead headOf(const Bars& data, const QRectF& area)
{
    return {data.title, hasLegend(data) ? legendOf(data.series) : std::vector<LegendEntry>(), area};
}

qreal headHeight(const Bars& data, const QRectF& area)
{
    return std::max(headOf(data, area).bottom() - area.top(), titleHeight);
}

QCategoryAxis* timeAxis(double end, qreal width, const Theme& theme)
{
    auto* axis = new QCategoryAxis;
    axis->setRange(0, end);
    axis->setLabelsPosition(QCategoryAxis::AxisLabelsPositionOnValue);
    axis->setTruncateLabels(false);
    const Nanos step = roundStep(end * 56 / std::max(width, 56.0));
    const TimeUnit unit = unitFor(end);
    // A sum of times may be beyond what a tick can hold.
    for (Nanos nth = 1; double(nth) * double(step) <= end && nth <= std::numeric_limits<Nanos>::max() / step; ++nth)
        axis->append(toQt(formatScaled(nth * step, unit.decimals)) + ' ' + toQt(unit.symbol), double(nth * step));
    axis->setLabelsFont(pictureFont(11));
    axis->setLabelsColor(theme.mutedText);
    axis->setGridLineColor(theme.grid);
    axis->setLineVisible(false);
    return axis;
}

} // namespace

BarChart::BarChart(const Bars& data, const QRectF& area, std::size_t firstRow, BarFit fit)
    : m_data(data), m_area(area), m_legend(headOf(data, area).legendBoxes())
{
    const qreal top = area.top() + headHeight(data, area);
    const qreal room = std::max(area.bottom() - top - (hasAxis(data) ? axisHeight : 0), 1.0);
    const auto fitting = std::max<std::size_t>(std::size_t(room / leastRowHeight), 1);
    m_visibleRows = fit != BarFit::Scrolls ? data.bars.size() : std::min(fitting, data.bars.size());
    m_firstRow = std::min(firstRow, data.bars.size() - m_visibleRows);
    m_rowHeight = std::min(room / qreal(std::max<std::size_t>(m_visibleRows, 1)),
                           fit == BarFit::Fills ? greatestFillingHeight : greatestRowHeight);
    m_rowHeight = m_rowHeight > 4 ? std::floor(m_rowHeight) : m_rowHeight;

    const QFontMetricsF metrics(pictureFont());
    qreal labelWidth = 0;
    qreal noteWidth = metrics.horizontalAdvance(toQt(data.noteTitle));
    for (std::size_t row = m_firstRow; row < m_firstRow + m_visibleRows; ++row) {
        labelWidth = std::max(labelWidth, metrics.horizontalAdvance(toQt(data.bars[row].label).left(100)));
        noteWidth = std::max(noteWidth, metrics.horizontalAdvance(noteOf(data, data.bars[row])));
    }
    for (const Bar& row : data.bars)
        m_axisEnd = std::max(m_axisEnd, row.sum());
    const qreal right = area.right() - (noteWidth > 0 ? std::ceil(noteWidth) + 12 : 0);
    // In a narrow chart the labels give way, or all bars would look equally long.
    const qreal widestLabel = std::min({area.width() * 0.55, (right - area.left()) * 0.65, 600.0});
    const qreal left = area.left() + (labelWidth > 0 ? std::ceil(std::min(labelWidth, widestLabel)) + 10 : 0);
    m_plot = {left, top, std::max(right - left, 1.0), m_rowHeight * qreal(m_visibleRows)};
}

qreal BarChart::heightFor(const Bars& data, qreal width, std::size_t rows)
{
    const QRectF area(0, 0, width, 0);
    return headHeight(data, area) + usualRowHeight * qreal(rows) + (hasAxis(data) ? axisHeight : 0);
}

QRectF BarChart::rowBox(std::size_t row) const
{
    return {m_area.left(), m_plot.top() + qreal(row - m_firstRow) * m_rowHeight, m_area.width(), m_rowHeight};
}

QRectF BarChart::boxOf(BarHit hit) const
{
    if (!hit.row)
        return hit.series && *hit.series < m_legend.size() ? m_legend[*hit.series].adjusted(-4, 0, 4, 0) : QRectF();
    if (*hit.row < m_firstRow || *hit.row >= m_firstRow + m_visibleRows)
        return {};
    const QRectF row = rowBox(*hit.row);
    if (!hit.series)
        return row.adjusted(-4, 0, 4, 0);
    const std::vector<double>& values = m_data.bars[*hit.row].values;
    const double before = std::accumulate(values.begin(), values.begin() + std::ptrdiff_t(*hit.series), 0.0);
    const qreal scale = m_plot.width() / m_axisEnd;
    return {m_plot.left() + before * scale, row.center().y() - row.height() * barShare / 2, values[*hit.series] * scale,
            row.height() * barShare};
}

BarHit BarChart::hitAt(QPointF point) const
{
    for (std::size_t series = 0; series < m_legend.size(); ++series) {
        if (m_legend[series].contains(point))
            return {std::nullopt, series};
    }
    if (point.y() < m_plot.top() || point.y() >= m_plot.bottom())
        return {};
    const std::size_t row =
        m_firstRow + std::min(std::size_t((point.y() - m_plot.top()) / m_rowHeight), m_visibleRows - 1);
    for (std::size_t series = 0; series < m_data.series.size(); ++series) {
        const QRectF box = boxOf({row, series});
        if (point.x() >= box.left() && point.x() < box.right())
            return {row, series};
    }
    return {row};
}

void BarChart::paint(QPainter& painter, const Theme& theme) const
{
    const QRectF head(m_area.topLeft(), QSizeF(m_area.width(), titleHeight));
    headOf(m_data, m_area).paint(painter, theme);
    if (m_data.bars.empty()) {
        paintNotice(painter, m_area.adjusted(0, titleHeight, 0, 0), toQt(m_data.whenEmpty), theme);
        return;
    }
    painter.setFont(pictureFont());
    drawLine(painter, head, toQt(m_data.noteTitle), theme.mutedText, Qt::AlignRight);
    paintBars(painter, theme);
    paintRowTexts(painter, theme);
}

void BarChart::paintBars(QPainter& painter, const Theme& theme) const
{
    auto* bars = new QHorizontalStackedBarSeries;
    bars->setBarWidth(m_rowHeight > 4 ? barShare : 1);
    const auto addSet = [&](QRgb color, const auto& valueOf) {
        QList<qreal> values;
        for (std::size_t i = m_visibleRows; i-- > 0;) // Qt Charts counts rows from the bottom
            values << valueOf(m_data.bars[m_firstRow + i]);
        if (std::all_of(values.begin(), values.end(), [](qreal value) { return value <= 0; }))
            return;
        auto* set = new QBarSet({});
        set->append(values);
        set->setBrush(QColor(color));
        set->setPen(Qt::NoPen);
        bars->append(set);
    };
    for (std::size_t series = 0; series < m_data.series.size(); ++series) {
        const QRgb color = theme.rgb(m_data.series[series].swatch);
        const auto litOf = [&](const Bar& row) { return m_data.hasHighlight ? row.lit[series] : row.values[series]; };
        addSet(color, litOf);
        addSet(theme.dimmed(color), [&](const Bar& row) { return row.values[series] - litOf(row); });
    }

    QGraphicsScene scene;
    auto* chart = new QChart;
    scene.addItem(chart);
    chart->legend()->hide();
    chart->setBackgroundVisible(false);
    chart->setMargins({30, 30, 30, 30}); // room for the outermost tick labels
    chart->layout()->setContentsMargins(0, 0, 0, 0);
    chart->addSeries(bars);
    QCategoryAxis* times = timeAxis(m_axisEnd, hasAxis(m_data) ? m_plot.width() : 0, theme);
    auto* rows = new QValueAxis;
    chart->addAxis(times, Qt::AlignBottom);
    chart->addAxis(rows, Qt::AlignLeft);
    bars->attachAxis(times);
    bars->attachAxis(rows);
    times->setRange(0, m_axisEnd);
    times->setVisible(hasAxis(m_data));
    rows->setRange(-0.5, qreal(m_visibleRows) - 0.5);
    rows->setVisible(false);

    // A fixed plot area would move the bars but not the axis, so the chart is fitted around the plot instead.
    const auto layOutAt = [&](const QRectF& frame) {
        chart->setGeometry(frame);
        chart->layout()->activate();
        return chart->mapRectToScene(chart->plotArea());
    };
    const QRectF trial(0, 0, m_plot.width() + 200, m_plot.height() + 200);
    const QRectF inner = layOutAt(trial);
    const QRectF frame(QPointF(), m_plot.size() + trial.size() - inner.size());
    const QPointF offset = m_plot.topLeft() - layOutAt(frame).topLeft();
    painter.save();
    scene.render(&painter, frame.translated(offset), frame);
    painter.restore();
}

void BarChart::paintRowTexts(QPainter& painter, const Theme& theme) const
{
    painter.setFont(pictureFont());
    const auto stride = std::size_t(std::ceil(14 / m_rowHeight));
    for (std::size_t index = m_firstRow; index < m_firstRow + m_visibleRows; index += stride) {
        const Bar& row = m_data.bars[index];
        const QRectF box = rowBox(index);
        const bool isDimmed = m_data.hasHighlight && std::accumulate(row.lit.begin(), row.lit.end(), 0.0) <= 0;
        const QColor color = isDimmed ? theme.faintText : theme.text;
        drawName(painter, {box.left(), box.top(), m_plot.left() - box.left() - 10, box.height()}, toQt(row.label),
                 color);
        drawLine(painter, box, noteOf(m_data, row), color, Qt::AlignRight);
    }
}

bool hasLegend(const Bars& chart)
{
    return chart.style == BarStyle::Strip ||
           (chart.style == BarStyle::Compact && chart.series.size() > 1 &&
            std::ranges::any_of(chart.series, [](const Series& own) { return !own.name.empty(); }));
}

QString barTooltip(const Bars& chart, const Bar& bar)
{
    const double sum = bar.sum();
    TooltipFacts facts;
    for (std::size_t series = 0; series < chart.series.size(); ++series) {
        if (const double value = bar.values[series]; value > 0)
            facts.emplace_back(
                toQt(chart.series[series].name.empty() ? titleOf(chart.series[series].swatch)
                                                       : chart.series[series].name),
                toQt(numberText(value, chart.unit) + (value < sum ? " · " + formatPercent(100 * value / sum) : "")));
    }
    if (chart.hasHighlight)
        facts.emplace_back(QObject::tr("Highlighted"),
                           durationText(std::accumulate(bar.lit.begin(), bar.lit.end(), 0.0)));
    return tooltipHtml(toQt(bar.label.empty() ? chart.title : bar.label), facts,
                       toQt(bar.fullName != bar.label ? bar.fullName : ""));
}

} // namespace traceloom
