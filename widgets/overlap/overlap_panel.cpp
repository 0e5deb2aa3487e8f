#include "widgets/overlap/overlap_panel.h"

#include "core/analysis/engine/analysis.h"
#include "core/analysis/engine/spread.h"
#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/registry.h"
#include "widgets/charts/bar_chart_view.h"
#include "widgets/charts/board_view.h"
#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"

#include <QBoxLayout>
#include <QSplitter>

namespace traceloom {
namespace {

std::optional<std::size_t> entryNumbered(const std::vector<OverlapEntry>& entries, std::optional<std::int64_t> number)
{
    const auto found =
        std::find_if(entries.begin(), entries.end(), [&](const OverlapEntry& entry) { return entry.number == number; });
    return found != entries.end() ? std::optional(std::size_t(found - entries.begin())) : std::nullopt;
}

} // namespace

OverlapPanel::OverlapPanel(Selection& selection)
    : Panel(selection, tr("Overlap")), m_total(new BarChartView(tr("Overlap in all"), true)),
      m_ranks(new BarChartView(tr("Overlap by rank"))), m_spread(new BoardView(tr("Overlap over the ranks"))),
      m_steps(new BarChartView(tr("Overlap by step"))), m_shownInputs(selection.inputs())
{
    QLabel* hint =
        plainLabel(tr("Communication is hidden while computation runs beside it. Click a bar to scope to its "
                      "rank or step."),
                   true);
    hint->setMinimumWidth(1);
    addControl(hint);

    auto* splitter = new QSplitter;
    splitter->setHandleWidth(1);
    splitter->addWidget(m_ranks);
    splitter->addWidget(m_spread);
    splitter->addWidget(m_steps);
    splitter->setSizes({5500, 5500, 4500});
    m_spread->hide();
    auto* content = new QWidget;
    auto* layout = new QVBoxLayout(content);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addWidget(m_total);
    layout->addWidget(splitter, 1);
    setContent(content);
    setFocusProxy(m_ranks);

    connect(m_total, &BarChartView::chosen, this, [this](BarHit hit) { highlightPart(hit.series, true); });
    connect(m_ranks, &BarChartView::chosen, this, [this, &selection](BarHit hit) {
        selection.setRanks(NumberSet{m_breakdown.ranks[*hit.row].number});
        highlightPart(hit.series, false);
    });
    connect(m_spread, &BoardView::chosen, this, [&selection](const Analysis&, const RowFilter& filter) {
        selection.setRanks(NumberSet{*filter.number("rank")});
    });
    connect(m_steps, &BarChartView::chosen, this, [this, &selection](BarHit hit) {
        selection.setSteps(NumberSet{m_breakdown.steps[*hit.row].number});
        highlightPart(hit.series, false);
    });
    connect(&selection, &Selection::currentChanged, this, &OverlapPanel::markCurrentSlice);
}

void OverlapPanel::forgetInputs()
{
    m_shownInputs = withoutDetail(m_shownInputs);
}

void OverlapPanel::refresh()
{
    job().start(
        [inputs = selection().inputs()](const Execution& execution) {
            return std::pair(inputs, overlapBreakdown(*inputs.job, inputs.scope, inputs.highlight.get(), execution));
        },
        [this](auto result) {
            std::tie(m_shownInputs, m_breakdown) = std::move(result);
            const bool hasHighlight = m_shownInputs.highlight != nullptr;
            setNotice(m_breakdown.ranks.empty() && !m_shownInputs.job->isEmpty() ? toQt(noDeviceWork) : QString());
            m_total->setData(overlapTotalChart(m_breakdown, hasHighlight));
            showRanks(hasHighlight);
            BarChartData steps = overlapByStepChart(m_breakdown, hasHighlight);
            steps.whenEmpty = emptyText(steps.whenEmpty);
            m_steps->setData(std::move(steps));
            markCurrentSlice();
        });
}

void OverlapPanel::showRanks(bool hasHighlight)
{
    const bool areMany = m_breakdown.ranks.size() > mostRanksAsBars;
    m_ranks->setVisible(!areMany);
    m_spread->setVisible(areMany);
    m_ranks->setData(overlapByRankChart(m_breakdown, hasHighlight));
    Board board;
    if (areMany)
        board.add({{breakdownBars(m_breakdown, "GPU time"), findAnalysis("breakdown_diff")}});
    m_spread->setBoard(std::move(board));
}

void OverlapPanel::highlightPart(std::optional<std::size_t> series, bool toggles)
{
    if (!series || overlapParts[*series] == OverlapPart::Idle)
        return;
    const OverlapPart part = overlapParts[*series];
    HighlightQuery query =
        classQuery(overlapLegend()[*series].text.toStdString(), conditionOf(part), classesShownBy(part));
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
            stepNumber = rank.steps[step].number;
    }
    m_ranks->setMarkedRow(entryNumbered(m_breakdown.ranks, rankNumber));
    m_steps->setMarkedRow(entryNumbered(m_breakdown.steps, stepNumber));
}

} // namespace traceloom
