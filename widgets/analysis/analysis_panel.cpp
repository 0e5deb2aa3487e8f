#include "widgets/analysis/analysis_panel.h"

#include "core/analysis/what_if/what_if.h"
#include "widgets/analysis/parameter_fields.h"
#include "widgets/charts/board_view.h"
#include "widgets/controls/controls.h"
#include "widgets/flame/flame_panel.h"
#include "widgets/selection/what_if_menu.h"
#include "widgets/support/qt_text.h"
#include "widgets/tables/table_view.h"

#include "core/analysis/engine/job_words.h"
#include "core/analysis/relevance.h"
#include "widgets/selection/source_menu.h"
#include <QBoxLayout>
#include <QListWidget>
#include <QTabBar>

namespace traceloom {
namespace {

// "Rank 3 · gemm"
std::string labelOfRow(const Table& table, const Row& row, const Analysis& analysis)
{
    std::string label;
    for (const std::string& key : analysis.keys) {
        if (!table.hasColumn(key))
            continue;
        const Column& column = table.columns[table.columnIndex(key)];
        if (const Cell& cell = row[table.columnIndex(key)];
            !column.isForScripts && (cell != Cell() || !column.whenEmpty.empty()))
            label += (label.empty() ? "" : " · ") + (column.unit == Unit::Id ? column.title + " " : "") +
                     shownText(cell, column);
    }
    return label;
}

} // namespace

AnalysisPanel::AnalysisPanel(Selection& selection, const QString& title, std::vector<Topic> topics,
                             std::span<const Analysis* const> entries)
    : Panel(selection, title), m_topics(std::move(topics)), m_questions(new QListWidget), m_tabs(new QTabBar),
      m_hint(plainLabel({}, true)), m_fields(new ParameterFields(selection)), m_emptyNotice(plainLabel({}, true)),
      m_notes(plainLabel()), m_splitter(new QSplitter), m_board(new BoardView(tr("%1 charts").arg(title))),
      m_table(new TableView(tr("%1 table").arg(title))), m_filter(m_table->createFilterField()),
      m_showsTable(textButton(tr("Table"), tr("Show or hide the table"), true)),
      m_markAll(textButton(tr("Highlight all"), tr("Highlight the slices of all rows on the timeline")))
{
    for (const Analysis* entry : entries) {
        if (entry->isTable() && std::ranges::count(m_topics, entry->topic) > 0)
            m_pages.push_back({entry, toQt(entry->tab), toQt(entry->name)});
    }
    for (const Topic topic : m_topics)
        m_questions->addItem(toQt(questionOf(topic)));
    m_questions->setObjectName("questions");
    m_questions->setAccessibleName(tr("%1 questions").arg(title));
    m_questions->setFixedWidth(m_questions->sizeHintForColumn(0) + 22);
    m_questions->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_questions->setCurrentRow(0);
    m_tabs->setObjectName("pages");
    m_tabs->setAccessibleName(tr("%1 pages").arg(title));
    m_tabs->setExpanding(false);
    m_filter->setMaximumWidth(130);
    addControl(m_tabs);
    for (QWidget* control :
         std::initializer_list<QWidget*>{m_markAll, m_showsTable, m_filter, m_table->createSaveButton()})
        addTrailingControl(control);
    setContent(createBody());
    for (const Analysis* entry : entries) {
        if (entry->flame && std::ranges::count(m_topics, entry->topic) > 0)
            addFlamePage(*entry);
    }
    m_questions->setVisible(m_topics.size() > 1);
    setFocusProxy(m_tabs);

    connect(m_questions, &QListWidget::currentRowChanged, this, &AnalysisPanel::showTopic);
    connect(m_tabs, &QTabBar::currentChanged, this, [this](int tab) { turnTo(m_tabs->tabData(tab).toUInt()); });
    connect(m_showsTable, &QToolButton::clicked, this, &AnalysisPanel::arrangeBody);
    connect(m_markAll, &QToolButton::clicked, this,
            [this, &selection] { followRows(selection, *page().analysis, {}, page().analysis->title); });
    connect(m_table, &TableView::rowChosen, this, &AnalysisPanel::chooseRow);
    connect(m_table, &TableView::rowActivated, this, [&selection] { selection.visitMatch(true); });
    connect(m_table, &TableView::menuOpening, this, [this, &selection](QMenu& menu, std::size_t row) {
        if (m_table->table().content() != m_shown.content)
            return;
        const Row& cells = m_shown.table().rows[row];
        addWhatIfMenu(menu, selection,
                      questionsAbout(*selection.job(), filterOfRow(m_shown.table(), cells, m_shown.analysis->keys)));
        addSourceMenu(menu, selection, cells);
    });
    linkToSelection(*m_board, selection);
    connect(&selection, &Selection::queryChanged, this, [this, &selection] {
        if (selection.chosenRows().analysis != page().analysis)
            m_table->showChosenRow(std::nullopt);
    });
    // Also where nothing is refreshed, as after a pass over all ranks.
    connect(&selection, &Selection::highlightChanged, this, [this] {
        if (m_shown.answer && isVisible())
            dimUnlitRows();
    });
    connect(&selection, &Selection::jobChanged, this, &AnalysisPanel::offerWhatApplies);
    showTopic(0);
}

QString AnalysisPanel::worded(std::string_view prose) const
{
    return toQt(wordedFor(*selection().job(), prose));
}

void AnalysisPanel::offerWhatApplies()
{
    if (selection().job()->isLoading || selection().job()->ranks.empty())
        return;
    const Relevance relevance(*selection().job());
    bool hasChanged = std::exchange(m_wording, worded("GPU time")) != worded("GPU time");
    for (Page& own : m_pages) {
        const bool applies = relevance.applies(*own.analysis);
        hasChanged |= std::exchange(own.applies, applies) != applies;
    }
    if (!hasChanged)
        return;
    for (std::size_t row = 0; row < m_topics.size(); ++row) {
        m_questions->item(int(row))->setText(worded(questionOf(m_topics[row])));
        m_questions->setRowHidden(int(row), !relevance.applies(m_topics[row]));
    }
    const std::size_t chosen = m_chosenPage;
    const auto first = std::ranges::find(m_pages, true, &Page::applies);
    showTopic(m_questions->currentRow());
    showPage(m_pages[chosen].applies || first == m_pages.end() ? m_pages[chosen].name : first->name);
    m_chosenPage = chosen;
}

std::vector<std::pair<QString, QString>> AnalysisPanel::offeredPages() const
{
    std::vector<std::pair<QString, QString>> offered;
    for (const Page& own : m_pages) {
        const QString title = worded(own.analysis->title);
        const QString tab = worded(own.tab.toStdString());
        if (own.applies)
            offered.emplace_back(title.contains(tab, Qt::CaseInsensitive) ? title : tab + " – " + title, own.name);
    }
    return offered;
}

QWidget* AnalysisPanel::createBody()
{
    m_hint->setWordWrap(true);
    m_hint->setMinimumWidth(120);
    m_hint->setAccessibleName(tr("How to read it"));
    m_emptyNotice->setAlignment(Qt::AlignCenter);
    m_emptyNotice->setWordWrap(true);
    m_emptyNotice->setContentsMargins(60, 8, 60, 8);
    m_emptyNotice->setAccessibleName(tr("Why it is empty"));
    m_emptyNotice->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_notes->setObjectName("footnote");
    m_notes->setWordWrap(true);
    m_splitter->setHandleWidth(1);
    m_splitter->addWidget(m_board);
    m_splitter->addWidget(m_table);

    auto* head = new QHBoxLayout;
    head->setContentsMargins(12, 4, 8, 2);
    head->addWidget(m_hint, 1);
    head->addWidget(m_fields);
    auto* column = new QVBoxLayout;
    column->addLayout(head);
    column->addWidget(m_splitter, 1);
    column->addWidget(m_emptyNotice, 1);
    column->addWidget(m_notes);
    auto* body = new QWidget;
    auto* layout = new QHBoxLayout(body);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_questions);
    layout->addLayout(column, 1);
    m_emptyNotice->hide();
    m_notes->hide();
    return body;
}

void AnalysisPanel::addFlamePage(const Analysis& view)
{
    auto* flame = m_flames[view.name] = new FlamePanel(selection(), view.flame.value_or(FlameBaseline::None));
    flame->setTitleVisible(false);
    m_splitter->insertWidget(0, flame);
    flame->hide();
    const Analysis* table = findAnalysis(view.besideTableOf);
    if (view.tab.empty())
        std::ranges::find(m_pages, table, &Page::analysis)->flame = flame;
    else
        m_pages.push_back({table, toQt(view.tab), toQt(table->name) + "+flame", flame});
}

QString AnalysisPanel::pageName() const
{
    return page().name;
}

bool AnalysisPanel::showPage(const QString& name)
{
    const auto found = std::ranges::find(m_pages, name, &Page::name);
    if (found == m_pages.end())
        return false;
    m_questions->setCurrentRow(int(std::ranges::find(m_topics, found->analysis->topic) - m_topics.begin()));
    for (int tab = 0; tab < m_tabs->count(); ++tab) {
        if (m_tabs->tabData(tab).toInt() == found - m_pages.begin())
            m_tabs->setCurrentIndex(tab);
    }
    return true;
}

void AnalysisPanel::setExposed(bool isExposed)
{
    Panel::setExposed(isExposed);
    for (const Page& own : m_pages) {
        if (own.flame != nullptr)
            own.flame->setExposed(isExposed);
    }
}

void AnalysisPanel::showTopic(int position)
{
    const QSignalBlocker blocker(m_tabs);
    while (m_tabs->count() > 0)
        m_tabs->removeTab(0);
    for (std::size_t i = 0; i < m_pages.size(); ++i) {
        if (m_pages[i].analysis->topic != m_topics[std::size_t(std::max(position, 0))])
            continue;
        const int tab = m_tabs->addTab(worded(m_pages[i].tab.toStdString()));
        m_tabs->setTabVisible(tab, m_pages[i].applies);
        m_tabs->setTabData(tab, uint(i));
        m_tabs->setTabToolTip(tab, worded(m_pages[i].analysis->explanation));
    }
    int first = 0;
    while (first + 1 < m_tabs->count() && !m_tabs->isTabVisible(first))
        ++first;
    m_tabs->setCurrentIndex(first);
    turnTo(m_tabs->tabData(first).toUInt());
}

void AnalysisPanel::turnTo(std::size_t page)
{
    m_chosenPage = m_page = page;
    m_shown = {};
    m_dimmer.cancel();
    m_filter->clear();
    m_fields->setParameters(m_pages[page].analysis->parameters);
    m_hint->setText(worded(m_pages[page].analysis->howToRead));
    m_board->setBoard({});
    m_table->table().setContent(std::make_shared<const TableContent>());
    invalidate();
}

void AnalysisPanel::refresh()
{
    if (m_shown.analysis != nullptr && wantedInputs() == shownInputs()) {
        job().cancel();
        dimUnlitRows();
        return;
    }
    compute(
        [analysis = page().analysis](const Inputs& inputs, const Execution& execution) {
            return pageOf(answerOf(*analysis, contextOf(inputs, execution)));
        },
        [this](AnalysisPage computed) { present(std::move(computed)); });
}

void AnalysisPanel::present(AnalysisPage page)
{
    const bool isNew = m_shown.analysis == nullptr || m_shown.table().rows.empty();
    m_shown = std::move(page);
    QStringList notes;
    for (const Diagnostic& note : m_shown.table().notes) {
        if (note.code != "ranks-left-out") // the panel says that itself
            notes << printableText(note.message);
    }
    m_notes->setText(notes.join(' '));
    m_notes->setVisible(!notes.isEmpty());
    m_emptyNotice->setText(shownInputs().job->isEmpty() ? QString() : emptyText(m_shown.analysis->whenEmpty));
    m_board->setBoard(m_shown.board);
    m_table->table().setContent(m_shown.content);
    dimUnlitRows();
    // Beside a wide table there is room for only one chart.
    if (isNew)
        m_showsTable->setChecked(!m_shown.isProse() &&
                                 m_shown.board.entries().size() < (m_shown.table().columns.size() > 12 ? 2U : 3U));
    arrangeBody();
    if (!isNew)
        return;
    QList<int> sizes(m_splitter->count(), m_shown.table().columns.size() > 7 ? 3800 : 5000);
    sizes.back() = 10'000 - sizes.front();
    m_splitter->setSizes(sizes);
}

// A highlight changes no row, so the table keeps its order and its place.
void AnalysisPanel::dimUnlitRows()
{
    m_dimmer.start([answer = m_shown.answer, highlight = selection().inputs().highlight](
                       const Execution& execution) { return answer->litRows(highlight.get(), execution.stop); },
                   [this](std::vector<char> isLit) { m_table->table().setLitRows(std::move(isLit)); });
}

void AnalysisPanel::arrangeBody()
{
    const bool isEmpty = m_shown.analysis == nullptr || m_shown.table().rows.empty();
    const bool hasPicture = page().flame != nullptr || !m_shown.board.entries().empty();
    for (const Page& own : m_pages) {
        if (own.flame != nullptr)
            own.flame->setVisible(&own == &page());
    }
    m_board->setVisible(hasPicture && page().flame == nullptr);
    m_table->setVisible(m_showsTable->isChecked() || !hasPicture);
    m_splitter->setVisible(!isEmpty);
    m_emptyNotice->setVisible(isEmpty);
    m_hint->setText(isEmpty ? QString() : worded(page().analysis->howToRead));
    m_showsTable->setEnabled(!isEmpty && hasPicture);
    m_markAll->setEnabled(!isEmpty && !m_shown.isProse());
    m_filter->setEnabled(!isEmpty && !m_table->isHidden());
}

void AnalysisPanel::chooseRow(std::size_t row)
{
    // The table sorts in the background, and so shows the previous content for a moment.
    if (m_table->table().content().get() != m_shown.content.get())
        return;
    const Analysis& analysis = *m_shown.analysis;
    const Row& cells = m_shown.table().rows[row];
    followRows(selection(), analysis, filterOfRow(m_shown.table(), cells, analysis.keys),
               labelOfRow(m_shown.table(), cells, analysis));
}

} // namespace traceloom
