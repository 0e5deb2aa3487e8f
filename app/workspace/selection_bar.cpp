#include "app/workspace/selection_bar.h"

#include "app/workspace/number_picker.h"
#include "app/workspace/step_source_button.h"
#include "core/structure/steps/iterations.h"
#include "widgets/controls/controls.h"
#include "widgets/selection/text_search.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/icons.h"
#include "widgets/theme/tooltip.h"

#include <QKeyEvent>

namespace traceloom {
namespace {

bool isFullSearch(const std::optional<HighlightQuery>& query)
{
    return query && query->recipe.front() == "search" && query->recipe[3] == "1";
}

} // namespace

SelectionBar::SelectionBar(Selection& selection)
    : m_selection(selection), m_first(addSeparator()), m_ranks(new NumberPicker(tr("Ranks"), tr("Rank"))),
      m_steps(new NumberPicker(tr("Steps"), tr("Step"))), m_scopeChip(chipButton(tr("Clear the scope"))),
      m_highlightChip(chipButton(tr("Clear the highlight"))), m_search(new QLineEdit),
      m_isExpression(textButton(".*", tr("Search by regular expression"), true)), m_count(plainLabel({}, true)),
      m_previous(iconButton("up", tr("Previous match (Shift+Enter)"))),
      m_next(iconButton("down", tr("Next match (Enter)")))
{
    setObjectName("selectionBar");
    setAccessibleName(tr("Scope and search"));
    setMovable(false);
    setIconSize({16, 16});
    toggleViewAction()->setVisible(false);
    addScopeControls();
    addSearchControls();

    connect(&selection, &Selection::jobChanged, this, &SelectionBar::showScope);
    connect(&selection, &Selection::scopeChanged, this, &SelectionBar::showScope);
    connect(&selection, &Selection::queryChanged, this, &SelectionBar::showQuery);
    connect(&selection, &Selection::highlightChanged, this, &SelectionBar::showHighlight);
    m_progressPoll.callOnTimeout(this, &SelectionBar::showHighlight);
    connect(&selection, &Selection::currentChanged, this, &SelectionBar::showHighlight);
    showScope();
    showQuery();
}

void SelectionBar::addScopeControls()
{
    addWidget(m_ranks);
    for (QAction* slot : {addWidget(m_steps), addWidget(createStepSourceButton(m_selection))})
        connect(&m_selection, &Selection::jobChanged, slot, [this, slot] {
            const Job& job = *m_selection.job();
            slot->setVisible(job.ranks.empty() || job.hasTimeAxis());
        });
    m_scopeChipSlot = addWidget(m_scopeChip);
    auto* stretch = new QWidget;
    stretch->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    addWidget(stretch);
    m_steps->presets = [this] {
        std::vector<NumberPicker::Preset> presets;
        for (const Phase phase : {Phase::Prefill, Phase::Decode, Phase::Mixed}) {
            if (const NumberSet steps = stepsOfPhase(*m_selection.job(), phase); !steps.isEmpty())
                presets.push_back({tr("All %1 steps").arg(toQt(phaseWords[std::size_t(phase)])),
                                   m_selection.scope().phase == phase && m_selection.scope().steps == steps,
                                   [this, phase] { m_selection.setPhase(phase); }});
        }
        return presets;
    };
    connect(m_ranks, &NumberPicker::chosen, &m_selection, &Selection::setRanks);
    connect(m_steps, &NumberPicker::chosen, &m_selection, &Selection::setSteps);
    connect(m_scopeChip, &QToolButton::clicked, this, [this] { m_selection.setScope({}); });
}

void SelectionBar::addSearchControls()
{
    m_search->setPlaceholderText(tr("Search names and args"));
    m_search->setAccessibleName(tr("Search"));
    m_search->setClearButtonEnabled(true);
    m_search->addAction(themedIcon("search"), QLineEdit::LeadingPosition);
    m_search->setMinimumWidth(130);
    m_search->setMaximumWidth(230);
    m_search->installEventFilter(this);
    m_isExpression->setAccessibleName(tr("Regular expression"));
    m_count->setAccessibleName(tr("Matches"));
    m_highlightChipSlot = addWidget(m_highlightChip);
    for (QWidget* control : std::initializer_list<QWidget*>{m_count, m_previous, m_next, m_search, m_isExpression})
        addWidget(control);
    addSeparator();

    m_typingPause.setSingleShot(true);
    m_typingPause.callOnTimeout(this, &SelectionBar::search);
    connect(m_search, &QLineEdit::textEdited, this, [this] { m_typingPause.start(120); });
    connect(m_isExpression, &QToolButton::clicked, this, [this] {
        if (!m_search->text().isEmpty())
            search();
    });
    connect(m_highlightChip, &QToolButton::clicked, this, [this] { m_selection.setHighlight(std::nullopt); });
    connect(m_previous, &QToolButton::clicked, this, [this] { m_selection.visitMatch(false); });
    connect(m_next, &QToolButton::clicked, this, [this] { m_selection.visitMatch(true); });
}

void SelectionBar::addLeading(QWidget* control)
{
    insertWidget(m_first, control);
}

void SelectionBar::focusSearch()
{
    m_search->setFocus();
    m_search->selectAll();
}

void SelectionBar::chooseRanks()
{
    m_ranks->showMenu();
}

void SelectionBar::chooseSteps()
{
    if (m_steps->isEnabled())
        m_steps->showMenu();
}

void SelectionBar::showScope()
{
    const Job& job = *m_selection.job();
    const Scope& scope = m_selection.scope();
    std::vector<std::int64_t> ranks(job.ranks.size());
    std::vector<std::int64_t> steps(job.steps.size());
    std::ranges::transform(job.ranks, ranks.begin(), &JobRank::number);
    std::ranges::transform(job.steps, steps.begin(), &Step::number);
    m_ranks->setState(std::move(ranks), scope.ranks);
    m_steps->setState(std::move(steps), scope.steps);
    m_scopeChip->setText(scope.range   ? tr("%1 selected").arg(durationText(double(scope.range->length())))
                         : scope.phase ? tr("Only %1").arg(toQt(phaseWords[std::size_t(*scope.phase)]))
                                       : tr("Clear scope"));
    m_scopeChip->setToolTip(tr("Scope: %1. Click or press Esc to clear it.").arg(toQt(describe(scope, job))));
    m_scopeChipSlot->setVisible(!scope.isEverything());
}

void SelectionBar::showQuery()
{
    const std::optional<HighlightQuery>& query = m_selection.query();
    if (!m_isSearching) {
        m_typingPause.stop();
        m_searchProblem.clear();
        m_search->setText(isFullSearch(query) ? toQt(query->recipe[1]) : QString());
        if (isFullSearch(query))
            m_isExpression->setChecked(query->recipe[2] == "1");
    }
    if (query) {
        const QString label = printableText(query->label);
        m_highlightChip->setText(buttonText(fontMetrics().elidedText(label, Qt::ElideMiddle, 200)));
        m_highlightChip->setToolTip(tooltipHtml(label, {}, tr("Click or press Esc to clear the highlight.")));
    }
    m_highlightChipSlot->setVisible(query && !isFullSearch(query));
    showHighlight();
}

void SelectionBar::showHighlight()
{
    const HighlightPtr& highlight = m_selection.highlight();
    const auto current = m_selection.current();
    const auto ordinal = highlight && current ? highlight->ordinalOf(*m_selection.job(), *current) : std::nullopt;
    QString text = m_searchProblem;
    if (ordinal)
        text = tr("%1 of %2").arg(toQt(formatCount(*ordinal)), toQt(formatCount(highlight->count)));
    else if (highlight)
        text = highlight->count == 0 ? tr("No matches") : toQt(counted(highlight->count, "match", "matches"));
    const std::shared_ptr<const Coverage> progress = m_selection.searchProgress();
    const bool lacksRanks = highlight && highlight->unsearchedRanks > 0;
    if (lacksRanks)
        text += tr(" in %1").arg(toQt(counted(std::ssize(highlight->ranks), "rank")));
    if (progress && lacksRanks)
        text += tr(" · searching %1 of %2 more")
                    .arg(toQt(formatCount(progress->ranksRead)), toQt(formatCount(highlight->unsearchedRanks)));
    m_count->setToolTip(lacksRanks && !progress ? tr("The traces of the other ranks are not on this machine.")
                                                : QString());
    progress ? m_progressPoll.start(200) : m_progressPoll.stop();
    m_count->setText(text);
    markInvalid(m_search, !m_searchProblem.isEmpty());
    for (QToolButton* button : {m_previous, m_next})
        button->setEnabled(highlight && highlight->count > 0);
}

void SelectionBar::search()
{
    m_typingPause.stop();
    m_searchProblem.clear();
    m_isSearching = true;
    m_selection.setHighlight(queryForText(m_search->text(), {m_isExpression->isChecked()}, &m_searchProblem));
    m_isSearching = false;
    showHighlight();
}

bool SelectionBar::eventFilter(QObject* watched, QEvent* event)
{
    if (watched != m_search || (event->type() != QEvent::KeyPress && event->type() != QEvent::ShortcutOverride))
        return QToolBar::eventFilter(watched, event);
    const auto* key = static_cast<QKeyEvent*>(event);
    const bool isEnter = key->key() == Qt::Key_Return || key->key() == Qt::Key_Enter;
    if (!isEnter && key->key() != Qt::Key_Escape)
        return false;
    event->accept();
    if (event->type() == QEvent::ShortcutOverride)
        return true;
    if (!isEnter)
        m_search->clear();
    if (!isEnter ? isFullSearch(m_selection.query()) || !m_searchProblem.isEmpty() : m_typingPause.isActive())
        search();
    if (isEnter)
        m_selection.visitMatch((key->modifiers() & Qt::ShiftModifier) == 0);
    if (!isEnter || !m_search->text().isEmpty())
        emit searchLeft();
    return true;
}

} // namespace traceloom
