#include "widgets/overlap/overlap_charts.h"

#include "core/analysis/engine/analysis.h"
#include "core/analysis/engine/spread.h"
#include "widgets/charts/chart_picture.h"
#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

BarRow overlapBar(const QString& label, const ClassTimes& times, int rankCount)
{
    const std::optional<double> percent = overlapPercent(times);
    BarRow row{label, percent ? toQt(formatPercent(*percent)) : QStringLiteral("–")};
    for (const OverlapPart part : overlapParts) {
        row.values.push_back(double(times.where(conditionOf(part))) / rankCount);
        row.lit.push_back(double(times.litWhere(conditionOf(part))) / rankCount);
    }
    return row;
}

BarChartData overlapChart(const QString& title, const QString& label, const std::vector<OverlapEntry>& entries,
                          bool hasHighlight)
{
    BarChartData data{
        .title = title, .noteTitle = QObject::tr("Overlap"), .series = overlapLegend(), .hasHighlight = hasHighlight};
    for (const OverlapEntry& entry : entries)
        data.rows.push_back(overlapBar(label.arg(entry.number), entry.times, entry.rankCount));
    return data;
}

} // namespace

std::vector<LegendEntry> overlapLegend()
{
    return {{Swatch::Computation, QObject::tr("Computation alone")},
            {Swatch::ComputationAndCommunication, QObject::tr("Hidden communication")},
            {Swatch::Communication, QObject::tr("Exposed communication")},
            {Swatch::Memory, QObject::tr("Copies and other")},
            {Swatch::Idle, QObject::tr("Idle")}};
}

BarChartData overlapByRankChart(const OverlapBreakdown& breakdown, bool hasHighlight)
{
    return overlapChart(QObject::tr("By rank"), QObject::tr("Rank %1"), breakdown.ranks, hasHighlight);
}

BarChartData overlapByStepChart(const OverlapBreakdown& breakdown, bool hasHighlight)
{
    BarChartData data =
        overlapChart(breakdown.ranks.size() > 1 ? QObject::tr("By step, mean of the ranks") : QObject::tr("By step"),
                     QObject::tr("Step %1"), breakdown.steps, hasHighlight);
    data.whenEmpty = QObject::tr("No GPU work here belongs to a step. To mark steps, give the profiler a schedule "
                                 "and call its step() after each.");
    return data;
}

BarChartData overlapTotalChart(const OverlapBreakdown& breakdown, bool hasHighlight)
{
    ClassTimes sum;
    for (const OverlapEntry& entry : breakdown.ranks)
        sum += entry.times;
    const int rankCount = std::max(int(breakdown.ranks.size()), 1);
    BarChartData data{.title = rankCount > 1 ? QObject::tr("Mean rank") : QObject::tr("GPU time"),
                      .series = overlapLegend(),
                      .rows = {overlapBar({}, sum, rankCount)},
                      .hasLegend = true,
                      .hasAxis = false,
                      .hasHighlight = hasHighlight};
    BarRow& bar = data.rows.front();
    bar.note = overlapPercent(sum) ? QObject::tr("%1 of communication is hidden").arg(bar.note)
                                   : QObject::tr("No communication");
    const double span = std::max(double(sum.span()) / rankCount, 1.0);
    for (std::size_t i = 0; i < data.series.size(); ++i)
        data.series[i].value = toQt(formatPercent(100 * bar.values[i] / span));
    return data;
}

Figure overlapFigure(const Inputs& inputs, const OverlapBreakdown& breakdown)
{
    constexpr int gap = 14;
    const bool hasHighlight = inputs.highlight != nullptr;
    const QString whenEmpty = toQt(adviceFor(*inputs.job, noDeviceWork));
    const BarChartData total = overlapTotalChart(breakdown, hasHighlight);
    const ChartPicturePtr spread =
        breakdown.ranks.size() > mostRanksAsBars ? pictureOf(breakdownBars(breakdown, "GPU time")) : nullptr;
    BarChartData ranks = overlapByRankChart(breakdown, hasHighlight);
    if (spread)
        ranks.rows.resize(overlapParts.size() * 2); // only for its height
    const BarChartData steps = overlapByStepChart(breakdown, hasHighlight);
    const auto heightOf = [](const BarChartData& data, int width) {
        return data.rows.empty() ? 0 : BarChart::heightFor(data, width, std::min<std::size_t>(data.rows.size(), 40));
    };
    Figure figure{QObject::tr("Overlap of communication and computation"), subtitleFor(inputs)};
    figure.bodyHeight = [=](int width) {
        return qCeil(heightOf(total, width) + heightOf(ranks, width) + heightOf(steps, width)) + 2 * gap;
    };
    figure.paintBody = [=](QPainter& painter, const QRect& area, const Theme& theme) {
        if (ranks.rows.empty()) {
            paintNotice(painter, area, whenEmpty, theme);
            return;
        }
        QRectF box(area.topLeft(), QSizeF(area.width(), heightOf(total, area.width())));
        BarChart(total, box).paint(painter, theme);
        const qreal room = area.height() - box.height() - 2 * gap;
        const qreal stretch = room / (heightOf(ranks, area.width()) + heightOf(steps, area.width()));
        for (const BarChartData* data : {&ranks, &steps}) {
            box = {box.left(), std::round(box.bottom()) + gap, box.width(), heightOf(*data, area.width()) * stretch};
            if (spread && data == &ranks)
                spread->paint(painter, box, theme, {});
            else if (box.height() > 48)
                BarChart(*data, box, 0, true).paint(painter, theme);
        }
    };
    return figure;
}

} // namespace traceloom
