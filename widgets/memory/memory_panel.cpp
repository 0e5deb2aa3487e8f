#include "widgets/memory/memory_panel.h"

#include "core/analysis/memory/memory_chart.h"
#include "core/analysis/registry.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "widgets/analysis/analysis_page.h"
#include "widgets/charts/board_view.h"
#include "widgets/controls/controls.h"
#include "widgets/flame/flame_view.h"
#include "widgets/tables/table_view.h"

#include "widgets/selection/source_menu.h"
#include <QPlainTextEdit>
#include <QStackedWidget>
#include <QTabBar>

namespace traceloom {
namespace {

constexpr std::array groupingWords{"code", "name", "module"};
constexpr std::array sourceWords{"snapshot", "trace"};
constexpr std::array codeColumns{"where", "name", "module"};

// The file and the function first, since the pane is narrow.
QString stackLines(const Cell& stack)
{
    const auto* text = std::get_if<std::string>(&stack);
    if (text == nullptr)
        return QObject::tr("No stack was recorded for this allocation.");
    QStringList lines;
    for (const std::string_view frame : split(*text, '\n'))
        lines << toQt(codeLabel(frame));
    return lines.join('\n');
}

} // namespace

MemoryPanel::MemoryPanel(Selection& selection)
    : Panel(selection, tr("Memory")), m_gpu(choiceBox(tr("GPU"), {})),
      m_grouping(choiceBox(tr("Stack memory by"), {tr("By line"), tr("By name"), tr("By module")})),
      m_source(choiceBox(tr("Source of memory"), {tr("Snapshot"), tr("Trace")})), m_moment(plainLabel({}, true)),
      m_toPeak(textButton(tr("Peak"), tr("Show what is allocated at the peak"))),
      m_codeChip(chipButton(tr("Show the memory of all code again"))), m_tabs(new QTabBar),
      m_chart(new BoardView(tr("Memory over time"))), m_pages(new QStackedWidget),
      m_table(new TableView(tr("Live memory"))), m_save(m_table->createSaveButton()), m_stack(new QPlainTextEdit),
      m_note(plainLabel()), m_flame(new FlameView), m_board(new BoardView(tr("Memory charts"))),
      m_absence(plainLabel({}, true))
{
    addControls();
    setContent(createBody());
    setFocusProxy(m_chart);
    connectViews();
}

void MemoryPanel::addControls()
{
    for (auto own = MemoryPage::ByCode; own < MemoryPage::Comparison; own = MemoryPage(int(own) + 1))
        m_tabs->setTabToolTip(m_tabs->addTab(toQt(viewOf(own).tab)), toQt(viewOf(own).explanation));
    m_tabs->setTabVisible(m_tabs->addTab(tr("Two runs")), false);
    m_tabs->setObjectName("pages");
    m_tabs->setAccessibleName(tr("Memory pages"));
    m_tabs->setExpanding(false);
    m_gpu->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_moment->setMinimumWidth(1);
    m_moment->setAccessibleName(tr("Moment"));
    m_codeChip->hide();
    m_source->hide();
    for (QWidget* control : QWidgetList{m_gpu, m_source, m_grouping, m_toPeak, m_moment, m_codeChip})
        addControl(control);
    addTrailingControl(m_tabs);
    addTrailingControl(m_save);

    connect(m_tabs, &QTabBar::currentChanged, this, &MemoryPanel::invalidate);
    connect(m_gpu, &QComboBox::activated, this,
            [this] { selection().setParameter(memoryGpu, m_gpu->currentData().toString().toStdString()); });
    connect(m_grouping, &QComboBox::activated, this,
            [this](int choice) { selection().setParameter(memoryBy, groupingWords[std::size_t(choice)]); });
    connect(m_source, &QComboBox::activated, this,
            [this](int choice) { selection().setParameter(memoryFrom, sourceWords[std::size_t(choice)]); });
    connect(m_toPeak, &QToolButton::clicked, this,
            [this] { selection().setParameter(memoryAt, selection().scope().range ? "peak" : ""); });
    connect(m_codeChip, &QToolButton::clicked, this, [this] { chooseCode({}, {}); });
}

QWidget* MemoryPanel::createBody()
{
    m_stack->setReadOnly(true);
    m_stack->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_stack->setFrameShape(QFrame::NoFrame);
    m_stack->setAccessibleName(tr("Stack of the allocation"));
    m_stack->hide();
    m_note->setObjectName("footnote");
    m_note->setWordWrap(true);
    m_flame->setAccessibleName(tr("Flame graph of memory"));
    m_absence->setAlignment(Qt::AlignCenter);
    m_absence->setWordWrap(true);
    m_absence->setContentsMargins(30, 8, 30, 8);
    m_absence->setAccessibleName(tr("Why no code is shown"));
    m_chart->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    QWidget* listing = sideBySide({m_table, m_stack}, {6000, 4000});
    for (QWidget* own : QWidgetList{oneAboveAnother({listing, m_note}, listing, 0), m_flame, m_board, m_absence})
        m_pages->addWidget(own);
    return sideBySide({m_chart, m_pages}, {5400, 4600});
}

void MemoryPanel::connectViews()
{
    connect(
        m_chart, &BoardView::chosen, this,
        [this](const Analysis&, const RowFilter& filter, const std::string& label) { chooseInChart(filter, label); });
    connect(m_chart, &BoardView::timesChosen, this,
            [this](TimeRange range) { selection().revealRange(range.shifted(selection().job()->extent.start)); });
    connect(m_board, &BoardView::chosen, this,
            [this](const Analysis& view, const RowFilter& filter, const std::string& label) {
                if (gpuOfFilter(filter))
                    showMemory(selection(), filter);
                else
                    followRows(selection(), view, filter, label);
            });
    connect(m_table, &TableView::rowChosen, this, &MemoryPanel::chooseRow);
    connect(m_table, &TableView::menuOpening, this, [this](QMenu& menu, std::size_t row) {
        addSourceMenu(menu, selection(), m_table->table().content()->table.rows[row]);
    });
    connect(m_chart, &BoardView::menuOpening, this, [this](QMenu& menu, const RowFilter& filter) {
        addSourceMenu(menu, selection(), filter.text("where").value_or(""));
    });
    connect(m_flame, &FlameView::menuRequested, this, [this](FrameId frame, QPoint position) {
        popUpMenu(*this, position,
                  [&](QMenu& menu) { addSourceMenu(menu, selection(), m_flame->graph()->nameOf(frame)); });
    });
    connect(m_table, &TableView::rowActivated, this, [this] {
        if (page() == MemoryPage::ByCode)
            m_tabs->setCurrentIndex(int(MemoryPage::Allocations));
        else
            selection().visitMatch(true);
    });
    connect(&selection(), &Selection::jobChanged, this, [this] {
        const Job& job = *selection().job();
        m_tabs->setTabVisible(int(MemoryPage::Comparison), job.comparison.has_value());
        m_source->setVisible(!job.snapshots.empty());
        if (job.isEmpty())
            chooseCode({}, {});
    });
}

MemoryPage MemoryPanel::page() const
{
    return MemoryPage(m_tabs->currentIndex());
}

QString MemoryPanel::pageName() const
{
    return toQt(viewOf(page()).name);
}

void MemoryPanel::showPage(const QString& name)
{
    for (int tab = 0; tab < int(MemoryPage::Comparison); ++tab) {
        if (toQt(viewOf(MemoryPage(tab)).name) == name)
            m_tabs->setCurrentIndex(tab);
    }
}

void MemoryPanel::refresh()
{
    MemoryRequest request{page(), page() == MemoryPage::Allocations ? m_chosenCode : RowFilter()};
    const Inputs wanted = wantedInputs();
    // A highlight changes nothing here, so the chosen row stays.
    if (wanted == shownInputs() && request.page == m_shown.page && request.chosenCode == m_shown.chosenCode &&
        coverage().isWhole()) {
        job().cancel();
        return;
    }
    if (const Inputs& shown = shownInputs(); wanted.job == shown.job && wanted.scope == shown.scope &&
                                             coverage().isWhole() &&
                                             wanted.parameters.text(memoryFrom) == shown.parameters.text(memoryFrom))
        request.gpus = m_shown.gpus;
    compute([request](const Inputs& inputs,
                      const Execution& execution) { return memoryContentOf(request, inputs, execution); },
            [this](MemoryContent content) { present(std::move(content)); });
}

void MemoryPanel::present(MemoryContent content)
{
    m_shown = std::move(content);
    setNotice(m_shown.gpu || shownInputs().job->isEmpty() ? QString() : emptyText(noAllocations));
    showControls();
    m_chart->setBoard(m_shown.chart);
    dimChart();
    m_board->setBoard(m_shown.board);
    if (m_shown.flame)
        m_flame->setGraph(m_shown.flame, false);
    showTable();
    m_absence->setText(emptyText(noAllocationSites));
    m_pages->setCurrentWidget(m_shown.page > MemoryPage::Flame ? m_board
                              : !m_shown.tellsAllocations      ? m_absence
                              : m_shown.flame                  ? m_flame
                                                               : m_pages->widget(0));
    // An export must not ask for a GPU that the scope has lost.
    if (const std::optional<GpuChoice> asked = parseGpu(selection().inputs().parameters.text(memoryGpu));
        asked && m_shown.gpu && asked->rank != m_shown.gpu->rank && coverage().isWhole() &&
        wantedInputs() == shownInputs())
        selection().setParameter(memoryGpu, "");
}

void MemoryPanel::showControls()
{
    m_gpu->clear();
    for (const RankedGpu& own : m_shown.gpus) {
        m_gpu->addItem(toQt(gpuTitle(own.gpu) + " · " + formatBytes(double(own.peak))), toQt(own.gpu.text()));
        if (own.gpu == m_shown.gpu)
            m_gpu->setCurrentIndex(m_gpu->count() - 1);
    }
    const Parameters& parameters = shownInputs().parameters;
    m_grouping->setCurrentIndex(
        int(std::ranges::find(groupingWords, parameters.text(memoryBy)) - groupingWords.begin()));
    m_source->setCurrentIndex(int(std::ranges::find(sourceWords, parameters.text(memoryFrom)) - sourceWords.begin()));
    m_moment->setText(m_shown.moment.empty() ? QString() : tr("Live at %1").arg(toQt(m_shown.moment)));
    m_gpu->setVisible(m_shown.gpu.has_value());
    m_grouping->setEnabled(m_shown.gpu && m_shown.tellsAllocations);
    m_toPeak->setEnabled(m_shown.gpu.has_value());
    m_save->setEnabled(m_shown.table && m_shown.tellsAllocations);
}

void MemoryPanel::showTable()
{
    m_stack->hide();
    if (!m_shown.table)
        return;
    m_table->table().setContent(m_shown.table);
    const std::vector<Diagnostic>& notes = m_shown.table->table.notes;
    m_note->setText(notes.empty() ? QString() : printableText(notes.front().message));
    m_note->setVisible(!notes.empty());
}

void MemoryPanel::chooseInChart(const RowFilter& filter, const std::string& label)
{
    if (const std::optional<std::string_view> at = filter.text("at"))
        selection().setParameter(memoryAt, *at);
    else if (std::ranges::none_of(codeColumns, [&](const char* column) { return filter.text(column) == otherCode; }))
        chooseCode(filter == m_chosenCode ? RowFilter() : filter, label);
}

void MemoryPanel::chooseRow(std::size_t row)
{
    // The table sorts in the background, and so shows the previous content for a moment.
    if (m_table->table().content() != m_shown.table)
        return;
    const Table& table = m_shown.table->table;
    const Row& cells = table.rows[row];
    const auto shown = [&](const char* column) {
        return shownText(cells[table.columnIndex(column)], table.columns[table.columnIndex(column)]);
    };
    const std::string label = shown(cells[table.columnIndex("where")] != Cell() ? "where" : "name");
    if (m_shown.page == MemoryPage::ByCode) {
        chooseCode(filterOfRow(table, cells, {"name", "where"}), label);
        return;
    }
    m_stack->setPlainText(stackLines(cells[table.columnIndex("stack")]));
    m_stack->show();
    highlightOperators(viewOf(m_shown.page), filterOfRow(table, cells, {"address"}), shown("bytes") + " · " + label);
}

// An empty filter chooses none.
void MemoryPanel::chooseCode(const RowFilter& filter, const std::string& label)
{
    m_chosenCode = filter;
    m_codeChip->setText(buttonText(fontMetrics().elidedText(toQt(label), Qt::ElideMiddle, 170)));
    m_codeChip->setVisible(filter != RowFilter());
    dimChart();
    if (filter != RowFilter())
        highlightOperators(viewOf(MemoryPage::ByCode), filter, label);
    else if (const Analysis* lit = selection().chosenRows().analysis;
             lit != nullptr && lit->topic == Topic::Allocations)
        selection().setHighlight(std::nullopt);
    if (page() == MemoryPage::Allocations)
        invalidate();
    else if (filter == RowFilter())
        m_table->showChosenRow(std::nullopt);
}

void MemoryPanel::highlightOperators(const Analysis& view, RowFilter filter, const std::string& label)
{
    const Job& job = *selection().job();
    if (!m_shown.gpu || job.isOfSnapshots() || job.findRank(m_shown.gpu->rank) == nullptr ||
        m_shown.gpu->rank >= comparedRankBase)
        return;
    filter.include(filterOfGpu(*m_shown.gpu));
    highlightRows(selection(), view, filter, label);
}

// Code that has no band of its own is part of the last.
void MemoryPanel::dimChart()
{
    RowFilter lit = m_chosenCode;
    const auto agrees = [&](const Series& series) { return lit.agreesWith(series.filter); };
    if (!m_shown.series.empty() && lit.text("name") == beforeRecordingName)
        lit = m_shown.series.front().filter;
    else if (!m_shown.series.empty() && std::ranges::none_of(m_shown.series, agrees))
        lit = m_shown.series.back().filter;
    m_chart->setChosen(&viewOf(MemoryPage::ByCode), lit);
}

} // namespace traceloom
