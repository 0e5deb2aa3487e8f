#include "widgets/figures/stacked_figure.h"

#include "core/analysis/engine/job_words.h"
#include "core/analysis/engine/spread.h"
#include "widgets/charts/bar_chart.h"
#include "widgets/charts/chart_picture.h"
#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

constexpr int stackGap = 14;

class StackedChart {
public:
    explicit StackedChart(const Bars& chart)
        : m_chart(chart),
          m_spread(hasTooManyRanks(chart) && chart.style != BarStyle::Ranking ? pictureOfSpread(chart) : nullptr)
    {
    }

    bool stretches() const { return m_chart.style != BarStyle::Strip; }

    qreal heightFor(qreal width) const
    {
        if (m_chart.bars.empty() && m_chart.style != BarStyle::Ranking)
            return 0;
        const std::size_t mostRows = m_spread                             ? 2 * m_chart.series.size()
                                     : m_chart.style == BarStyle::Ranking ? mostRankedBars
                                                                          : 2 * mostRankedBars;
        return BarChart::heightFor(m_chart, width, std::min(m_chart.bars.size(), mostRows));
    }

    void paint(QPainter& painter, const QRectF& box, const Theme& theme) const
    {
        if (m_spread)
            m_spread->fill(painter, box, theme);
        else if (m_chart.style == BarStyle::Ranking && box.height() > 50)
            BarChart(firstThatFit(box), box, 0, BarFit::Fills).paint(painter, theme);
        else if (!stretches() || (m_chart.style != BarStyle::Ranking && box.height() > 48))
            BarChart(m_chart, box, 0, stretches() ? BarFit::Fills : BarFit::Scrolls).paint(painter, theme);
    }

private:
    Bars firstThatFit(const QRectF& box) const
    {
        Bars shown = m_chart;
        while (shown.bars.size() > 1 && BarChart::heightFor(shown, box.width(), shown.bars.size()) > box.height() + 1)
            shown.bars.pop_back();
        if (const auto all = std::int64_t(m_chart.bars.size() + m_chart.barsLeftOut); std::ssize(shown.bars) < all)
            shown.title += ": the first " + std::to_string(shown.bars.size()) + " of " + formatCount(all);
        return shown;
    }

    Bars m_chart;
    ChartPicturePtr m_spread; // in place of the bars of many ranks
};

using ChartStack = std::vector<StackedChart>;

qreal heightOfStack(const ChartStack& stack, qreal width)
{
    qreal height = -stackGap;
    for (const StackedChart& chart : stack)
        height += chart.heightFor(width) + stackGap;
    return height;
}

void paintStack(QPainter& painter, const ChartStack& stack, const QRect& area, const Theme& theme)
{
    qreal flexible = 0;
    for (const StackedChart& chart : stack)
        flexible += chart.stretches() ? chart.heightFor(area.width()) : 0;
    const qreal stretch = (area.height() - heightOfStack(stack, area.width()) + flexible) / std::max(flexible, 1.0);
    qreal top = area.top();
    for (const StackedChart& chart : stack) {
        const QRectF box(area.left(), top, area.width(),
                         chart.heightFor(area.width()) * (chart.stretches() ? stretch : 1));
        chart.paint(painter, box, theme);
        top = std::round(box.bottom()) + stackGap;
    }
}

} // namespace

Figure stackedFigure(const Analysis& analysis, const Inputs& inputs, std::span<const LinkedChart> charts)
{
    const auto stack = std::make_shared<ChartStack>();
    for (const LinkedChart& linked : charts)
        stack->emplace_back(std::get<Bars>(linked.chart));
    return {.title = toQt(wordedFor(*inputs.job, analysis.title)),
            .subtitle = subtitleFor(inputs),
            .bodyHeight = [stack](int width) { return stack->empty() ? 100 : qCeil(heightOfStack(*stack, width)); },
            .paintBody =
                [stack, whenEmpty = toQt(withAdvice(analysis.whenEmpty, *inputs.job))](
                    QPainter& painter, const QRect& area, const Theme& theme) {
                    if (stack->empty())
                        paintNotice(painter, area, whenEmpty, theme);
                    else
                        paintStack(painter, *stack, area, theme);
                }};
}

} // namespace traceloom
