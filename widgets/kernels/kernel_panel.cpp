#include "widgets/kernels/kernel_panel.h"

#include "core/analysis/engine/job_words.h"
#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/registry.h"
#include "core/analysis/what_if/what_if.h"
#include "widgets/charts/bar_chart_view.h"
#include "widgets/controls/controls.h"
#include "widgets/controls/grouping_boxes.h"
#include "widgets/figures/stacked_figure.h"
#include "widgets/selection/classify_menu.h"
#include "widgets/selection/what_if_menu.h"
#include "widgets/support/qt_text.h"
#include "widgets/tables/table_view.h"

namespace traceloom {
namespace {

constexpr std::size_t chartedKernels = 50;

std::optional<std::size_t> findKernelRow(std::span<const KernelRow> rows, KernelGroupings groupings,
                                         const KernelRow& like)
{
    const auto found = std::find_if(rows.begin(), rows.end(), [&](const KernelRow& row) {
        return (!row.rank || row.rank == like.rank) && row.name == like.name && row.secondName == like.secondName &&
               (row.workClass == like.workClass || !groupings.isOnly(KernelGrouping::Name));
    });
    return found != rows.end() ? std::optional(std::size_t(found - rows.begin())) : std::nullopt;
}

TableContentPtr kernelTable(const Answer& answer, const KernelBreakdownOptions& options, const Job& job)
{
    auto content = std::make_shared<TableContent>(TableContent{answer.table});
    Table& table = content->table;
    table.columns[table.columnIndex("name")].title = wordedFor(job, termsOf(options.groupings.first).title);
    if (const std::optional<KernelGrouping> grouping = options.groupings.second) {
        Column& second = table.columns[table.columnIndex("second_name")];
        second.title = wordedFor(job, termsOf(*grouping).title);
        for (const KernelRow& row : answer.rows.as<KernelRow>())
            second.labels[row.secondName.value_or("")] = row.secondLabel;
    } else {
        table.removeColumn("second_name");
    }
    if (!options.isPerRank)
        table.removeColumn("rank");
    for (const KernelRow& row : answer.rows.as<KernelRow>())
        content->styles.push_back({row.label, swatchOf(Role::Work, row.workClass)});
    return content;
}

} // namespace

KernelPanel::KernelPanel(Selection& selection)
    : Panel(selection, tr("Kernels")), m_grouping(new GroupingBoxes(tr("Group kernels"))),
      m_perRank(textButton(tr("Per rank"), tr("One row for each rank, not their sum"), true)),
      m_hostAnnotations(textButton(toQt(hostAnnotations.title), toQt(hostAnnotations.explanation), true)),
      m_types(new BarChartView(tr("Time by kernel type"), true)), m_top(new BarChartView(tr("Top kernels"))),
      m_table(new TableView(tr("Kernel table"))), m_filter(m_table->createFilterField())
{
    addControl(m_grouping);
    addControl(m_perRank);
    addControl(m_hostAnnotations);
    showAnnotationSource();
    addTrailingControl(m_filter);
    addTrailingControl(m_table->createSaveButton());

    QSplitter* splitter = sideBySide({m_top, m_table}, {4200, 5800});
    setContent(oneAboveAnother({m_types, splitter}, splitter, 2));
    setFocusProxy(m_table);

    connect(m_grouping, &GroupingBoxes::chosen, this, &KernelPanel::invalidate);
    connect(m_perRank, &QToolButton::toggled, this, &KernelPanel::invalidate);
    connect(m_grouping, &GroupingBoxes::chosen, this, &KernelPanel::showAnnotationSource);
    connect(&selection, &Selection::parametersChanged, this, &KernelPanel::showAnnotationSource);
    connect(m_hostAnnotations, &QToolButton::clicked, this,
            [&selection](bool isOn) { selection.setParameter(hostAnnotations, isOn ? "true" : "false"); });
    connect(m_types, &BarChartView::chosen, this, &KernelPanel::chooseCombination);
    connect(m_top, &BarChartView::chosen, this, [this](BarHit hit) {
        if (isTableCurrent())
            chooseRow(m_chartedRows[*hit.row], true);
    });
    connect(m_table, &TableView::rowChosen, this, [this](std::size_t row) {
        if (isTableCurrent())
            chooseRow(row, false);
    });
    const auto fillMenu = [this, &selection](QMenu& menu, std::size_t row) {
        if (!isTableCurrent() || !m_shownOptions.groupings.isOnly(KernelGrouping::Name))
            return;
        addClassifyMenu(menu, selection, rows()[row].name, rows()[row].workClass);
        addWhatIfMenu(menu, selection, questionsAbout(Role::Work, rows()[row].workClass, rows()[row].name));
    };
    connect(m_table, &TableView::menuOpening, this, fillMenu);
    connect(m_top, &BarChartView::menuOpening, this, [this, fillMenu](QMenu& menu, std::size_t row) {
        if (isTableCurrent())
            fillMenu(menu, m_chartedRows[row]);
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
    // The filter has changed no row, and may be newer than the answer.
    std::vector<LinkedChart> charts = m_answer->charts;
    if (!charts.empty())
        charts.back().chart = kernelRanking(rows(), withKernelSettings({}, m_shownOptions, filter().toStdString()),
                                            shownInputs().highlight != nullptr);
    return stackedFigure(*findView("kernels"), shownInputs(), charts);
}

KernelBreakdownOptions KernelPanel::options() const
{
    return {m_grouping->groupings(), m_perRank->isChecked()};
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
    m_grouping->setGroupings(options.groupings);
    m_perRank->setChecked(options.isPerRank);
    showAnnotationSource();
    invalidate();
}

void KernelPanel::refresh()
{
    compute(
        [options = options()](Inputs inputs, const Execution& execution) {
            inputs.parameters = withKernelSettings(inputs.parameters, options);
            const AnswerPtr answer = shareAnswer(answerOf(*findView("kernels"), contextOf(inputs, execution)));
            return std::tuple(options, answer, kernelTable(*answer, options, *inputs.job),
                              answer->litRows(inputs.highlight.get(), execution.stop));
        },
        [this](auto result) {
            std::vector<char> isLit;
            std::tie(m_shownOptions, m_answer, m_content, isLit) = std::move(result);
            setNotice(rows().empty() && !shownInputs().job->isEmpty() ? emptyText(m_answer->analysis->whenEmpty)
                                                                      : QString());
            m_types->setData(m_answer->barsAt(0));
            m_table->table().setContent(m_content, std::move(isLit));
        });
}

// The table sorts in the background, and so shows the previous answer for a moment.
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
    Bars chart = kernelBars(rows(), m_chartedRows, m_shownOptions.groupings, shownInputs().highlight != nullptr);
    chart.title = wordedFor(*shownInputs().job, chart.title);
    m_top->setData(std::move(chart));
}

void KernelPanel::showAnnotationSource()
{
    m_hostAnnotations->setVisible(options().groupings.has(KernelGrouping::Annotation));
    m_hostAnnotations->setChecked(selection().inputs().parameters.flag(hostAnnotations));
}

HighlightQuery KernelPanel::queryOf(const KernelRow& row) const
{
    const std::string label = row.label + (row.secondName ? " · " + row.secondLabel : "") +
                              (row.rank ? " on rank " + std::to_string(*row.rank) : "");
    if (m_shownOptions.groupings.isOnly(KernelGrouping::Name)) {
        HighlightQuery query = kernelGroupQuery(KernelGrouping::Name, row.workClass, row.name, row.rank);
        query.label = label;
        return query;
    }
    return rowQuery(*findView("kernels"), withKernelSettings(shownInputs().parameters, m_shownOptions),
                    {{"name", row.name}, {"second_name", cellOf(row.secondName)}, {"rank", cellOf(row.rank)}}, label);
}

void KernelPanel::chooseRow(std::size_t row, bool toggles)
{
    m_chosen = rows()[row];
    HighlightQuery query = queryOf(*m_chosen);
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
    const Series& series = m_answer->barsAt(0).series[*hit.series];
    const auto named = ClassSet(series.filter.number("classes").value_or(0));
    selection().toggleHighlight(classQuery(series.name, ClassCondition::exactly(named), named));
}

void KernelPanel::showChoice()
{
    const bool isOurs = m_chosen && selection().query() && selection().query()->recipe == m_chosenRecipe;
    if (!isOurs)
        m_table->showChosenRow(std::nullopt);
    else if (isTableCurrent())
        m_table->showChosenRow(findKernelRow(rows(), m_shownOptions.groupings, *m_chosen));
}

void KernelPanel::markCurrentSlice()
{
    m_marker.start(
        [job = selection().job(), current = selection().current(), answer = m_answer,
         groupings = m_shownOptions.groupings,
         source = annotationSourceIn(shownInputs().parameters)](const Execution&) {
            std::optional<std::size_t> row;
            const Rank* rank = current ? job->findRank(current->rank)->data.get() : nullptr;
            if (rank != nullptr && rank->role(current->slice) == Role::Work) {
                KernelGrouper grouper(*rank, groupings, source);
                const std::size_t group = grouper.groupOf(current->slice);
                row = findKernelRow(
                    answer->rows.as<KernelRow>(), groupings,
                    {{},
                     current->rank,
                     rank->typeOf(current->slice).workClass,
                     std::string(grouper.nameOf(group)),
                     groupings.second ? std::optional<std::string>(grouper.secondNameOf(group)) : std::nullopt});
            }
            return std::pair(answer, row);
        },
        [this](const auto& result) {
            if (result.first != m_answer || !isTableCurrent())
                return;
            m_table->markRow(result.second);
            const auto charted = std::size_t(std::find(m_chartedRows.begin(), m_chartedRows.end(), result.second) -
                                             m_chartedRows.begin());
            m_top->setMarkedRow(charted < m_chartedRows.size() ? std::optional(charted) : std::nullopt);
        });
}

} // namespace traceloom
