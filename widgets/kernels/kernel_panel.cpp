#include "widgets/kernels/kernel_panel.h"

#include "core/analysis/engine/analysis.h"
#include "core/analysis/highlight/highlight_queries.h"
#include "widgets/charts/bar_chart_view.h"
#include "widgets/controls/controls.h"
#include "widgets/selection/classify_menu.h"
#include "widgets/support/qt_text.h"
#include "widgets/tables/table_view.h"

#include <QBoxLayout>
#include <QSplitter>

namespace traceloom {
namespace {

constexpr std::size_t chartedKernels = 50;

std::optional<std::size_t> findKernelRow(const KernelBreakdown& breakdown, std::optional<int> rank, WorkClass workClass,
                                         std::string_view name)
{
    const auto found = std::find_if(breakdown.rows.begin(), breakdown.rows.end(), [&](const KernelRow& row) {
        return (!row.rank || row.rank == rank) && row.group.workClass == workClass && row.group.name == name;
    });
    return found != breakdown.rows.end() ? std::optional(std::size_t(found - breakdown.rows.begin())) : std::nullopt;
}

} // namespace

KernelPanel::KernelPanel(Selection& selection)
    : Panel(selection, tr("Kernels")),
      m_grouping(choiceBox(tr("Group kernels"), {tr("By name"), tr("By operator"), tr("By input shape"),
                                                 tr("By annotation"), tr("By module")})),
      m_perRank(textButton(tr("Per rank"), tr("One row for each rank, not their sum"), true)),
      m_types(new BarChartView(tr("Time by kernel type"), true)), m_top(new BarChartView(tr("Top kernels"))),
      m_table(new TableView(tr("Kernel table"))), m_filter(m_table->createFilterField()),
      m_shownInputs(selection.inputs())
{
    addControl(m_grouping);
    addControl(m_perRank);
    addTrailingControl(m_filter);
    addTrailingControl(m_table->createSaveButton());

    auto* splitter = new QSplitter;
    splitter->setHandleWidth(1);
    splitter->addWidget(m_top);
    splitter->addWidget(m_table);
    splitter->setSizes({4200, 5800});
    auto* content = new QWidget;
    auto* layout = new QVBoxLayout(content);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addWidget(m_types);
    layout->addWidget(splitter, 1);
    setContent(content);
    setFocusProxy(m_table);

    connect(m_grouping, &QComboBox::currentIndexChanged, this, &KernelPanel::invalidate);
    connect(m_perRank, &QToolButton::toggled, this, &KernelPanel::invalidate);
    connect(m_types, &BarChartView::chosen, this, &KernelPanel::chooseCombination);
    connect(m_top, &BarChartView::chosen, this, [this](BarHit hit) {
        if (isTableCurrent())
            chooseRow(m_chartedRows[*hit.row], true);
    });
    connect(m_table, &TableView::rowChosen, this, [this](std::size_t row) {
        if (isTableCurrent())
            chooseRow(row, false);
    });
    connect(m_table, &TableView::menuOpening, this, [this, &selection](QMenu& menu, std::size_t row) {
        if (isTableCurrent() && m_breakdown->options.grouping == KernelGrouping::Name)
            addClassifyMenu(menu, selection, m_breakdown->rows[row].group.name, m_breakdown->rows[row].group.workClass);
    });
    connect(m_table, &TableView::rowActivated, this, [&selection] { selection.visitMatch(true); });
    connect(&m_table->table(), &TableModel::modelReset, this, [this] {
        chartShownRows();
        showChoice();
        markCurrentSlice();
    });
    connect(&selection, &Selection::jobChanged, this, [this, &selection] {
        if (selection.job()->ranks.empty())
            m_filter->clear();
    });
    connect(&selection, &Selection::queryChanged, this, &KernelPanel::showChoice);
    connect(&selection, &Selection::currentChanged, this, &KernelPanel::markCurrentSlice);
}

Figure KernelPanel::figure() const
{
    return kernelFigure(m_shownInputs, *m_breakdown, m_filter->text());
}

KernelBreakdownOptions KernelPanel::options() const
{
    return {KernelGrouping(m_grouping->currentIndex()), m_perRank->isChecked()};
}

QString KernelPanel::filter() const
{
    return m_filter->text();
}

void KernelPanel::setFilter(const QString& text)
{
    m_filter->setText(text);
}

void KernelPanel::setOptions(const KernelBreakdownOptions& options)
{
    m_grouping->setCurrentIndex(int(options.grouping));
    m_perRank->setChecked(options.isPerRank);
}

void KernelPanel::forgetInputs()
{
    m_shownInputs = withoutDetail(m_shownInputs);
}

void KernelPanel::refresh()
{
    job().start(
        [inputs = selection().inputs(), options = options()](const Execution& execution) {
            auto breakdown = freedInBackground(std::make_shared<const KernelBreakdown>(
                kernelBreakdown(*inputs.job, inputs.scope, options, inputs.highlight.get(), execution)));
            TableContentPtr content = kernelTable(*breakdown, inputs.highlight != nullptr);
            return std::tuple(inputs, std::move(breakdown), std::move(content));
        },
        [this](auto result) {
            std::tie(m_shownInputs, m_breakdown, m_content) = std::move(result);
            const bool hasHighlight = m_shownInputs.highlight != nullptr;
            setNotice(m_breakdown->rows.empty() && !m_shownInputs.job->isEmpty() ? toQt(noDeviceWork) : QString());
            m_types->setData(typeChart(*m_breakdown, hasHighlight));
            m_table->table().setContent(m_content);
        });
}

// The table sorts in the background, and so shows the previous breakdown for a moment.
bool KernelPanel::isTableCurrent() const
{
    return m_table->table().content().get() == m_content.get();
}

// The largest of the rows that pass the table's filter, however it is sorted.
void KernelPanel::chartShownRows()
{
    const std::vector<std::uint32_t>& shown = m_table->table().order();
    m_chartedRows.resize(std::min(shown.size(), chartedKernels));
    std::ranges::partial_sort_copy(shown, m_chartedRows);
    m_top->setData(topKernelsChart(*m_breakdown, m_shownInputs.highlight != nullptr, m_chartedRows));
}

void KernelPanel::chooseRow(std::size_t row, bool toggles)
{
    m_chosen = m_breakdown->rows[row];
    HighlightQuery query = kernelGroupQuery(m_breakdown->options.grouping, m_chosen->group.workClass,
                                            m_chosen->group.name, m_chosen->rank);
    m_chosenRecipe = query.recipe;
    if (toggles)
        selection().toggleHighlight(std::move(query));
    else
        selection().setHighlight(std::move(query));
}

void KernelPanel::chooseCombination(BarHit hit)
{
    if (!hit.series)
        return;
    const ClassSet named = presentCombinations(m_breakdown->times)[*hit.series];
    selection().toggleHighlight(
        classQuery(swatchName(swatchOfCombination(named)).toStdString(), ClassCondition::exactly(named), named));
}

void KernelPanel::showChoice()
{
    const bool isOurs = m_chosen && selection().query() && selection().query()->recipe == m_chosenRecipe;
    if (!isOurs)
        m_table->showChosenRow(std::nullopt);
    else if (isTableCurrent())
        m_table->showChosenRow(
            findKernelRow(*m_breakdown, m_chosen->rank, m_chosen->group.workClass, m_chosen->group.name));
}

void KernelPanel::markCurrentSlice()
{
    m_marker.start(
        [job = selection().job(), current = selection().current(), breakdown = m_breakdown](const Execution&) {
            std::optional<std::size_t> row;
            const Rank* rank = current ? job->findRank(current->rank)->data.get() : nullptr;
            if (rank != nullptr && rank->role(current->slice) == Role::Work) {
                KernelGrouper grouper(*rank, breakdown->options.grouping);
                row = findKernelRow(*breakdown, current->rank, rank->typeOf(current->slice).workClass,
                                    grouper.nameOf(grouper.groupOf(current->slice)));
            }
            return std::pair(breakdown, row);
        },
        [this](const auto& result) {
            if (result.first != m_breakdown || !isTableCurrent())
                return;
            m_table->markRow(result.second);
            const auto charted = std::size_t(std::find(m_chartedRows.begin(), m_chartedRows.end(), result.second) -
                                             m_chartedRows.begin());
            m_top->setMarkedRow(charted < m_chartedRows.size() ? std::optional(charted) : std::nullopt);
        });
}

} // namespace traceloom
