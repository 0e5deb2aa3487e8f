#include "widgets/analysis/what_if_panel.h"

#include "core/analysis/registry.h"
#include "core/analysis/what_if/what_if.h"
#include "core/base/format.h"
#include "widgets/charts/board_view.h"
#include "widgets/controls/controls.h"
#include "widgets/selection/answers.h"
#include "widgets/support/qt_text.h"
#include "widgets/tables/table_view.h"

#include <QLabel>
#include <QLineEdit>
#include <QSlider>
#include <QSplitter>

namespace traceloom {
namespace {

constexpr int mostPercent = 300;

struct QuestionList {
    TableContentPtr content;
    std::vector<std::string> changes;
};

// The slider moves the last change that has a factor.
ReplayChange* movedChangeIn(ReplayChanges& changes)
{
    const auto found = std::find_if(changes.rbegin(), changes.rend(), std::mem_fn(&ReplayChange::hasFactor));
    return found != changes.rend() ? &*found : nullptr;
}

QuestionList questionsOf(const Inputs& inputs, const Execution& execution)
{
    const Table answers = runAnalysis("what_if", *inputs.job, inputs.scope, execution, inputs.parameters);
    Table table{"what_if",
                {{"question", QObject::tr("What if").toStdString(), Unit::Name},
                 answers.columns[answers.columnIndex("saving_us")]}};
    QuestionList list;
    for (const Row& row : answers.rows) {
        const auto& change = std::get<std::string>(row.front());
        if (change == "none")
            continue;
        list.changes.push_back(change);
        table.rows.push_back(
            {changesInWords(parseChanges(change).value_or(ReplayChanges())), row[answers.columnIndex("saving_us")]});
    }
    list.content = std::make_shared<const TableContent>(TableContent{std::move(table)});
    return list;
}

Board answerBoardOf(Inputs inputs, const Execution& execution)
{
    const bool isAsked = !inputs.parameters.text(whatIfChange).empty();
    if (!isAsked)
        inputs.parameters.set(whatIfChange, "none");
    Answer answer = answerOf(*findView("what_if"), contextOf(inputs, execution));
    if (!isAsked && !answer.charts.empty())
        answer.charts.front().chart =
            Statements{{},
                       {{.text = QObject::tr("Choose a question from the list, or What If in the context menu of a "
                                             "rank, a kernel or a function.")
                                     .toStdString()}}};
    Statements notes;
    for (const Diagnostic& note : answer.table.notes) {
        if (note.code != "ranks-left-out") // the panel says that itself
            notes.lines.push_back({.text = note.message});
    }
    const bool isAlarming = std::ranges::count(answer.table.notes, Severity::Warning, &Diagnostic::severity) > 0;
    if (!notes.lines.empty())
        answer.charts.insert(isAlarming ? answer.charts.begin() : answer.charts.end(), {std::move(notes)});
    return Board(std::move(answer.charts));
}

} // namespace

WhatIfPanel::WhatIfPanel(Selection& selection)
    : Panel(selection, tr("What if")), m_change(filterField(tr("A change, such as kernel:gemm*0.5"))),
      m_slider(new QSlider(Qt::Horizontal)), m_factor(plainLabel()),
      m_board(new BoardView(tr("Recorded and predicted step"))), m_questions(new TableView(tr("Questions")))
{
    m_change->setAccessibleName(tr("Change"));
    m_change->setToolTip(tr("It takes %1.").arg(toQt(whatIfChange.expectation())));
    m_change->setMinimumWidth(300);
    m_change->setMaximumWidth(420);
    m_slider->setAccessibleName(tr("Factor"));
    m_slider->setRange(0, mostPercent);
    m_slider->setSingleStep(5);
    m_slider->setPageStep(25);
    m_slider->setFixedWidth(260);
    m_factor->setMinimumWidth(150);
    for (QWidget* control : std::initializer_list<QWidget*>{m_change, m_slider, m_factor})
        addControl(control);
    setContent(sideBySide({m_board, m_questions}, {6800, 3200}));
    setFocusProxy(m_slider);

    connect(m_change, &QLineEdit::editingFinished, this, [this, &selection] {
        if (m_change->isModified())
            markInvalid(m_change, !selection.setParameter(whatIfChange, m_change->text().trimmed().toStdString()));
    });
    connect(m_slider, &QSlider::valueChanged, this, &WhatIfPanel::setFactor);
    connect(m_questions, &TableView::rowChosen, this, [this, &selection](std::size_t row) {
        if (row < m_listedChanges.size())
            selection.setParameter(whatIfChange, m_listedChanges[row]);
    });
    connect(&selection, &Selection::parametersChanged, this, &WhatIfPanel::showChange);
    linkToSelection(*m_board, selection);
    showChange();
}

void WhatIfPanel::showChange()
{
    const std::string_view text = selection().inputs().parameters.text(whatIfChange);
    ReplayChanges changes = parseChanges(text).value_or(ReplayChanges());
    const ReplayChange* moved = movedChangeIn(changes);
    const bool hasRank = std::ranges::count(changes, ReplayChange::Kind::RankAsPeers, &ReplayChange::kind) > 0;
    const QSignalBlocker blocker(m_slider);
    m_change->setText(toQt(text));
    markInvalid(m_change, false);
    m_slider->setEnabled(moved != nullptr || hasRank);
    m_slider->setValue(moved != nullptr ? int(std::lround(100 * moved->factor)) : 100);
    m_factor->setText(moved != nullptr ? tr("%1 times as long").arg(toQt(formatFixed(moved->factor, 2))) : QString());
    const auto listed = std::ranges::find(m_listedChanges, text);
    m_questions->showChosenRow(
        listed != m_listedChanges.end() ? std::optional(std::size_t(listed - m_listedChanges.begin())) : std::nullopt);
}

// A rank that was to run like its peers gets a speed of its own.
void WhatIfPanel::setFactor(int percent)
{
    ReplayChanges changes = parseChanges(selection().inputs().parameters.text(whatIfChange)).value_or(ReplayChanges());
    if (const auto rank = std::ranges::find(changes, ReplayChange::Kind::RankAsPeers, &ReplayChange::kind);
        movedChangeIn(changes) == nullptr && rank != changes.end())
        rank->kind = ReplayChange::Kind::Rank;
    if (ReplayChange* moved = movedChangeIn(changes)) {
        moved->factor = percent / 100.0;
        selection().setParameter(whatIfChange, changesText(changes));
    }
}

void WhatIfPanel::refresh()
{
    compute(answerBoardOf, [this](Board board) {
        const bool isEmpty = board.entries().empty() && !shownInputs().job->isEmpty();
        setNotice(isEmpty ? emptyText(findView("what_if")->whenEmpty) : QString());
        m_board->setBoard(std::move(board));
        listQuestions();
    });
}

// Only after the answer, which then need not share the cores, and never for a move of the slider.
void WhatIfPanel::listQuestions()
{
    Inputs inputs = shownInputs();
    inputs.parameters.set(whatIfChange, "");
    if (std::exchange(m_listedInputs, inputs) == inputs)
        return;
    m_lister.start([inputs](const Execution& execution) { return questionsOf(inputs, execution); },
                   [this](QuestionList list) {
                       m_listedChanges = std::move(list.changes);
                       m_questions->table().setContent(std::move(list.content));
                   });
}

void WhatIfPanel::forgetInputs()
{
    Panel::forgetInputs();
    m_listedInputs.reset();
}

} // namespace traceloom
