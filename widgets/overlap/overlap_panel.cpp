#include "widgets/overlap/overlap_panel.h"

#include "core/analysis/engine/spread.h"
#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/registry.h"
#include "core/analysis/time/overlap_breakdown.h"
#include "widgets/charts/bar_chart_view.h"
#include "widgets/charts/board_view.h"
#include "widgets/controls/controls.h"
#include "widgets/figures/stacked_figure.h"
#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

std::optional<std::size_t> barNumbered(const Bars& chart, std::string_view key, std::optional<std::int64_t> number)
{
    const auto found = std::ranges::find(chart.bars, number, [&](const Bar& bar) { return bar.filter.number(key); });
    return found != chart.bars.end() ? std::optional(std::size_t(found - chart.bars.begin())) : std::nullopt;
}

} // namespace

OverlapPanel::OverlapPanel(Selection& selection)
    : Panel(selection, tr("Overlap")), m_total(new BarChartView(tr("Total overlap"), true)),
      m_ranks(new BarChartView(tr("Overlap by rank"))), m_spread(new BoardView(tr("Overlap over the ranks"))),
      m_steps(new BarChartView(tr("Overlap by step")))
{
    addHint(tr("Communication is hidden while it overlaps compute, and exposed otherwise. Click a bar to select its "
               "rank or step."));

    QSplitter* splitter = sideBySide({m_ranks, m_spread, m_steps}, {5500, 5500, 4500});
    m_spread->hide();
    setContent(oneAboveAnother({m_total, splitter}, splitter, 2));
    setFocusProxy(m_ranks);

    connect(m_total, &BarChartView::chosen, this, [this](BarHit hit) { highlightPart(hit.series, true); });
    connect(m_ranks, &BarChartView::chosen, this, [this, &selection](BarHit hit) {
        selection.setRanks(NumberSet{*rankBars().bars[*hit.row].filter.number("rank")});
        highlightPart(hit.series, false);
    });
    connect(m_spread, &BoardView::chosen, this, [&selection](const Analysis&, const RowFilter& filter) {
        selection.setRanks(NumberSet{*filter.number("rank")});
    });
    connect(m_steps, &BarChartView::chosen, this, [this, &selection](BarHit hit) {
        selection.setSteps(NumberSet{*stepBars().bars[*hit.row].filter.number("step")});
        highlightPart(hit.series, false);
    });
    connect(&selection, &Selection::currentChanged, this, &OverlapPanel::markCurrentSlice);
}

Figure OverlapPanel::figure() const
{
    return stackedFigure(*findView("overlap"), shownInputs(), m_answer->charts);
}

void OverlapPanel::refresh()
{
    compute(
        [](const Inputs& inputs, const Execution& execution) {
            return shareAnswer(answerOf(*findView("overlap"), contextOf(inputs, execution)));
        },
        [this](AnswerPtr answer) {
            m_answer = std::move(answer);
            const bool isEmpty = m_answer->charts.empty() && !shownInputs().job->isEmpty();
            setNotice(isEmpty ? emptyText(m_answer->analysis->whenEmpty) : QString());
            m_total->setData(m_answer->barsAt(0));
            showRanks();
            Bars steps = stepBars();
            steps.whenEmpty = emptyText({stepBars().whenEmpty}).toStdString();
            m_steps->setData(std::move(steps));
            markCurrentSlice();
        });
}

void OverlapPanel::showRanks()
{
    const bool areMany = hasTooManyRanks(rankBars());
    m_ranks->setVisible(!areMany);
    m_spread->setVisible(areMany);
    m_ranks->setData(rankBars());
    std::vector<LinkedChart> spread;
    if (areMany)
        spread.push_back({rankBars(), m_answer->analysis});
    m_spread->setBoard(Board(std::move(spread)));
}

void OverlapPanel::highlightPart(std::optional<std::size_t> series, bool toggles)
{
    if (!series || overlapParts[*series].shownBy == 0)
        return;
    const OverlapPart& part = overlapParts[*series];
    HighlightQuery query = classQuery(std::string(part.title), part.condition, part.shownBy);
    if (toggles)
        selection().toggleHighlight(std::move(query));
    else
        selection().setHighlight(std::move(query));
}

void OverlapPanel::markCurrentSlice()
{
    std::optional<std::int64_t> rankNumber;
    std::optional<std::int64_t> stepNumber;
    if (const auto current = selection().current()) {
        const Rank& rank = *selection().job()->findRank(current->rank)->data;
        rankNumber = current->rank;
        if (const StepId step = rank.step[current->slice]; step != noStep)
            stepNumber = selection().job()->findRank(current->rank)->stepNumber(step);
    }
    m_ranks->setMarkedRow(barNumbered(rankBars(), "rank", rankNumber));
    m_steps->setMarkedRow(barNumbered(stepBars(), "step", stepNumber));
}

} // namespace traceloom
