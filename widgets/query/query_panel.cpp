#include "widgets/query/query_panel.h"

#include "core/base/text.h"
#include "core/explorer/sql/query_examples.h"
#include "core/explorer/sql/schema.h"
#include "widgets/analysis/analysis_page.h"
#include "widgets/controls/controls.h"
#include "widgets/query/result_chart_view.h"
#include "widgets/query/sql_editor.h"
#include "widgets/support/qt_text.h"
#include "widgets/tables/long_table_view.h"

#include <QElapsedTimer>

namespace traceloom {
namespace {

constexpr qsizetype mostQueriesKept = 30;
constexpr std::size_t rowsOfAFigure = 25;

} // namespace

QueryPanel::QueryPanel(Selection& selection)
    : Panel(selection, tr("Query")), m_editor(new SqlEditor), m_fault(plainLabel()),
      m_table(new LongTableView(tr("Query result"))), m_chart(new ResultChartView), m_status(plainLabel({}, true)),
      m_run(textButton(tr("Run"), tr("Run the query (Ctrl+Enter), or cancel it (Esc)"))),
      m_light(textButton(tr("Highlight"), tr("Make the slices in the column “id” stand out in every view"), true)),
      m_pin(textButton(tr("Pin as Track"), tr("Keep the slices in the column “id” as a track of the timeline"))),
      m_showChart(textButton(tr("Chart"), tr("Draw two columns of the result"), true)),
      m_save(m_table->createSaveButton())
{
    m_fault->setObjectName("problem");
    m_fault->setAccessibleName(tr("Query problem"));
    m_fault->setWordWrap(true);
    m_fault->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_fault->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    setContent(
        sideBySide({oneAboveAnother({m_editor, m_fault}, m_editor, 0), m_table->frame(), m_chart}, {3800, 6200, 5000}));
    m_fault->hide();
    m_chart->hide();
    setFocusProxy(m_editor);
    addControls();

    m_query.setReach(Coverage::Reach::Files);
    m_progress.setInterval(200);
    m_progress.callOnTimeout(this, [this] {
        const std::string reading = m_query.coverage()->progressText();
        m_status->setText(reading.empty() ? tr("Running…") : toQt(reading));
        m_run->setText(tr("Cancel"));
    });
    connect(&m_query, &LatestJob::runningChanged, this, [this](bool isRunning) {
        isRunning ? m_progress.start() : m_progress.stop();
        m_run->setText(tr("Run"));
    });
    connect(&m_query, &LatestJob::failed, this, &QueryPanel::showFault);
    connect(m_editor, &SqlEditor::runWanted, this, &QueryPanel::runTyped);
    connect(m_editor, &SqlEditor::cancelWanted, this, &QueryPanel::cancel);
    connect(m_table, &LongTableView::sortWanted, this, &QueryPanel::sortBy);
    connect(m_table, &LongTableView::rowChosen, this, [this](std::size_t row) {
        if (const std::optional<SliceRef> slice = m_table->table()->sliceOf(row))
            this->selection().reveal(*slice);
    });
    connect(&selection, &Selection::queryChanged, this, &QueryPanel::updateButtons);
    // Its highlight shows in other views, and so must follow even while the panel is hidden.
    connect(&selection, &Selection::inputsChanged, this, [this] {
        if (ownsHighlight())
            refresh();
    });
    updateButtons();
}

void QueryPanel::addControls()
{
    m_run->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Cancel")) + 20);
    m_status->setMinimumWidth(1);
    m_status->setAccessibleName(tr("Query status"));
    for (QWidget* control : QWidgetList{
             m_run, menuButton(tr("Examples"), tr("Queries to start from"), [] { return toQtList(queryExamples()); }),
             menuButton(tr("History"), tr("The queries that you ran last"), [this] { return m_history; }), m_status})
        addControl(control);
    for (QToolButton* button : {m_light, m_pin, m_showChart, m_save})
        addTrailingControl(button);
    connect(m_run, &QToolButton::clicked, this, [this] { m_run->text() == tr("Cancel") ? cancel() : runTyped(); });
    connect(m_light, &QToolButton::clicked, this,
            [this](bool isOn) { selection().setHighlight(isOn ? m_reply.highlight : std::nullopt); });
    connect(m_pin, &QToolButton::clicked, this,
            [this] { emit pinWanted(m_answered, m_query.isRunning() ? nullptr : m_reply.slices); });
    connect(m_showChart, &QToolButton::toggled, m_chart, &QWidget::setVisible);
}

QToolButton* QueryPanel::menuButton(const QString& text, const QString& tip, std::function<QStringList()> queries)
{
    QToolButton* button = textButton(text, tip);
    auto* menu = new QMenu(button);
    button->setMenu(menu);
    button->setPopupMode(QToolButton::InstantPopup);
    menu->setToolTipsVisible(true);
    connect(menu, &QMenu::aboutToShow, this, [this, menu, listed = std::move(queries)] {
        menu->clear();
        for (const QString& sql : listed())
            menu->addAction(buttonText(toQt(titleOfQuery(sql.toStdString()))), this, [this, sql] { ask(sql); })
                ->setToolTip("<pre>" + sql.left(1000).toHtmlEscaped() + "</pre>");
        if (menu->isEmpty())
            menu->addAction(tr("None yet"))->setEnabled(false);
    });
    return button;
}

void QueryPanel::ask(const QString& sql)
{
    m_editor->replaceText(sql);
    m_editor->setFocus();
    runTyped();
}

SavedQuery QueryPanel::state() const
{
    return {m_editor->toPlainText().toStdString(), m_lastRun, m_showChart->isChecked()};
}

void QueryPanel::restore(const SavedQuery& state)
{
    m_query.cancel();
    // What the user has typed is not lost to a view that has no query.
    if (!state.text.empty() && toQt(state.text) != m_editor->toPlainText())
        m_editor->replaceText(toQt(state.text));
    m_showChart->setChecked(state.showsChart);
    showFault({});
    m_lastRun = state.lastRun;
    m_revision.reset();
    invalidate();
}

void QueryPanel::runTyped()
{
    const bool isLit = ownsHighlight();
    m_lastRun = m_editor->toPlainText().toStdString();
    // The last result's highlight goes, unless the new query asks for it.
    if (isLit && !ownsHighlight() && !m_editor->toPlainText().contains("highlighted", Qt::CaseInsensitive))
        selection().setHighlight(std::nullopt);
    m_order.reset();
    start(true);
    if (const QString sql = m_editor->toPlainText().trimmed(); !sql.isEmpty()) {
        m_history.removeAll(sql);
        m_history.prepend(sql);
        m_history = m_history.mid(0, mostQueriesKept);
        emit historyChanged(m_history);
    }
}

void QueryPanel::refresh()
{
    m_editor->setTables(sqlTables(selection().inputs().parameters));
    const bool followsHighlight = m_reply.result && m_reply.result->usesHighlight;
    if (!m_lastRun.empty() && (m_revision != selection().revision() ||
                               (followsHighlight && stateOf(selection().highlight()) != m_seenHighlight)))
        start(false);
}

QueryPanel::Reply QueryPanel::replyTo(const std::string& sql, const QueryInputs& inputs, const Execution& execution)
{
    QElapsedTimer clock;
    clock.start();
    Reply reply;
    try {
        reply.result = freedInBackground(runQuery(sql, inputs, execution));
    } catch (const WrongQuery& wrong) {
        reply.fault.emplace(wrong);
        return reply;
    }
    reply.nanos = double(clock.nsecsElapsed());
    // One that asks for the highlight would change its own answer by setting it.
    if (reply.result->idColumn && !reply.result->usesHighlight) {
        reply.slices = std::make_shared<const QueriedSlices>(slicesOfResult(*reply.result));
        reply.highlight = sqlHighlight(sql, reply.slices, inputs.parameters);
    }
    return reply;
}

void QueryPanel::start(bool lightsResult)
{
    const Inputs& inputs = selection().inputs();
    m_revision = selection().revision();
    m_seenHighlight = stateOf(inputs.highlight);
    m_query.start([sql = m_lastRun, asked = QueryInputs{inputs.job, inputs.scope, inputs.parameters, inputs.highlight}](
                      const Execution& execution) { return replyTo(sql, asked, execution); },
                  [this, lightsResult, track = QueryTrack{m_lastRun, inputs.scope},
                   subtitle = subtitleFor({inputs.job, inputs.scope})](Reply reply) {
                      m_answered = track;
                      m_subtitle = subtitle;
                      showReply(std::move(reply), lightsResult);
                      if (m_reply.result && m_reply.result->usesHighlight) // which may have grown meanwhile
                          refresh();
                  });
}

void QueryPanel::cancel()
{
    if (!m_query.isRunning())
        return;
    m_query.cancel();
    showFault({});
    m_status->setText(tr("Cancelled"));
}

void QueryPanel::showReply(Reply reply, bool lightsResult)
{
    if (reply.fault) {
        if (reply.fault->byte && toQt(m_lastRun) == m_editor->toPlainText())
            m_editor->markFault(*reply.fault->byte);
        showFault(printableText(reply.fault->what()));
        return;
    }
    m_reply = std::move(reply);
    QStringList notes;
    for (const Diagnostic& note : m_reply.result->notes)
        notes << printableText(note.message);
    m_fault->hide();
    m_status->setText(
        tr("%1 in %2")
            .arg(toQt(counted(std::int64_t(m_reply.result->rowCount()), "row")), durationText(m_reply.nanos)) +
        (notes.isEmpty() ? "" : " · " + notes.join(' ')));
    m_status->setToolTip(notes.isEmpty() ? QString() : "<p>" + notes.join(' ').toHtmlEscaped() + "</p>");
    setCoverage(m_query.coverage());
    m_order.reset();
    showTable(m_reply.result);
    if (m_reply.highlight && (lightsResult || ownsHighlight()))
        selection().setHighlight(m_reply.highlight);
    updateButtons();
}

// Without a text, this only takes the result away.
void QueryPanel::showFault(const QString& text)
{
    m_lastRun.clear();
    m_reply = {};
    m_fault->setText(text);
    m_fault->setVisible(!text.isEmpty());
    m_status->clear();
    setCoverage();
    showTable(nullptr);
    updateButtons();
}

void QueryPanel::showTable(const LongTablePtr& table)
{
    m_sorting.cancel();
    m_table->setTable(table);
    m_table->showOrder(m_order ? std::optional(m_order->first) : std::nullopt, m_order && m_order->second);
    m_chart->setResult(table);
}

void QueryPanel::sortBy(std::size_t column)
{
    const bool startsDescending = m_reply.result->columns[column].unit == Unit::Plain;
    const bool descends = m_order && m_order->first == column ? !m_order->second : startsDescending;
    m_order = {column, descends};
    m_sorting.start([result = m_reply.result, column,
                     descends](const Execution& execution) { return sortedBy(result, column, descends, execution); },
                    [this](const LongTablePtr& sorted) { showTable(sorted); });
}

bool QueryPanel::ownsHighlight() const
{
    const std::optional<HighlightQuery>& query = selection().query();
    return query && isSqlRecipe(query->recipe) && query->recipe[1] == m_lastRun;
}

void QueryPanel::updateButtons()
{
    m_light->setEnabled(m_reply.highlight.has_value());
    m_light->setChecked(ownsHighlight());
    m_pin->setEnabled(m_reply.slices && !m_reply.slices->empty());
    m_save->setEnabled(m_reply.result != nullptr);
}

void QueryPanel::requestFigure(QObject* context, const DeliverFigure& deliver) const
{
    if (!m_table->table()) {
        deliver({}, tr("Run a query first, in the Query panel."));
        return;
    }
    const auto draw = [table = m_table->table(), columns = m_showChart->isChecked() ? m_chart->columns() : std::nullopt,
                       sql = m_answered.sql, subtitle = m_subtitle, coverage = m_query.coverage()](const Execution&) {
        Board board = columns ? ResultChartView::boardOf(*table, *columns) : Board();
        if (!columns)
            board.add(pictureOfRows(table->page(0, rowsOfAFigure), rowsOfAFigure));
        const QString count = table->rowCount() > rowsOfAFigure && !columns
                                  ? tr(" · the first %1 of %2 rows")
                                        .arg(rowsOfAFigure)
                                        .arg(toQt(formatCount(std::int64_t(table->rowCount()))))
                                  : QString();
        const QString title = trimmed(sql).starts_with("--") ? toQt(titleOfQuery(sql)) : tr("Query");
        return withCoverage(boardFigure(title, subtitle + count, std::move(board)), *coverage);
    };
    computeFigure(context, draw, deliver);
}

} // namespace traceloom
