#include "widgets/selection/panel.h"

#include "core/producers/advice.h"
#include "widgets/controls/controls.h"
#include "widgets/selection/coverage_note.h"
#include "widgets/support/qt_text.h"

#include "core/analysis/engine/job_words.h"
#include <QBoxLayout>
#include <QStackedLayout>

namespace traceloom {

Panel::Panel(Selection& selection, const QString& title)
    : m_selection(selection), m_bar(new QWidget), m_controls(new QHBoxLayout(m_bar)), m_title(plainLabel(title)),
      m_busy(plainLabel({}, true)), m_notice(plainLabel({}, true)), m_pages(new QStackedLayout),
      m_coverageNote(new CoverageNote)
{
    setWindowTitle(title);
    setAccessibleName(title);
    m_bar->setObjectName("panelBar");
    m_title->setObjectName("panelTitle");
    fitBar();
    m_controls->setSpacing(6);
    m_controls->addWidget(m_title);
    m_controls->addWidget(m_busy, 1);
    m_busy->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_busy->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_notice->setAlignment(Qt::AlignCenter);
    m_notice->setWordWrap(true);
    m_notice->setMargin(16);
    m_pages->addWidget(m_notice);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_bar);
    layout->addWidget(m_coverageNote);
    layout->addLayout(m_pages, 1);

    // Most refreshes end before anyone could read the word.
    m_busyDelay.setSingleShot(true);
    m_busyDelay.callOnTimeout(this, [this] {
        m_busy->setText(tr("Updating…"));
        setCursor(Qt::BusyCursor);
    });
    connect(&m_job, &LatestJob::runningChanged, this, [this](bool isRunning) {
        m_busy->clear();
        unsetCursor();
        isRunning ? m_busyDelay.start(200) : m_busyDelay.stop();
    });
    connect(&m_job, &LatestJob::failed, this, [this](const QString& cause) {
        setCoverage();
        m_problem = cause;
        setNotice(cause);
    });
    connect(&selection, &Selection::inputsChanged, this, &Panel::followInputs);
    connect(&m_job, &LatestJob::started, this, [this] {
        m_problem.clear();
        m_askedRevision = m_selection.revision();
        m_askedHighlight = highlightState();
        if (m_job.coverage()->reach() == Coverage::Reach::Files)
            m_coverageNote->showProgress(m_job.coverage());
    });
    connect(&m_job, &LatestJob::delivering, this, [this] { setCoverage(m_job.coverage()); });
    connect(&m_job, &LatestJob::delivered, this, [this] {
        if (m_coverage->reach() == Coverage::Reach::Memory && m_coverage->couldReachMore() &&
            !m_selection.job()->isLoading)
            readAll();
    });
    connect(m_coverageNote, &CoverageNote::readingWanted, this,
            [this](bool isWanted) { isWanted ? readAll() : stopReading(); });
    connect(&selection, &Selection::detailDropped, this, [this] {
        if (!isVisible() || !m_isExposed || m_job.coverage()->reach() == Coverage::Reach::Files)
            forgetInputs();
    });
}

void Panel::followInputs()
{
    const bool isSameJob = m_askedRevision == m_selection.revision() && !m_isStale;
    const bool hasOtherHighlight = m_askedHighlight != highlightState();
    // What took a pass over all ranks is not given up because one came or went.
    if (isSameJob && !hasOtherHighlight && hasReadAll())
        return;
    // A highlight changes few numbers, so they should not first drop to those of the ranks in memory.
    const bool lacksRanks = !std::ranges::all_of(m_selection.job()->ranks, &JobRank::hasDetail);
    if (isSameJob && hasOtherHighlight && lacksRanks && m_coverage->isWhole() && isVisible() && m_isExposed)
        readAll();
    else
        invalidate();
}

void Panel::readAll()
{
    m_job.setReach(Coverage::Reach::Files);
    forgetInputs();
    m_isStale = false;
    refresh();
    m_job.setReach(Coverage::Reach::Memory);
}

void Panel::stopReading()
{
    m_job.cancel();
    showCoverage();
}

void Panel::setCoverage(std::shared_ptr<const Coverage> coverage)
{
    m_coverage = std::move(coverage);
    m_shownHighlight = m_askedHighlight;
    showCoverage();
}

bool Panel::hasReadAll() const
{
    const Coverage& last = *m_job.coverage();
    return last.reach() == Coverage::Reach::Files && (m_job.isRunning() || last.ranksRead > 0);
}

void Panel::showCoverage()
{
    m_coverageNote->showResult(*m_coverage, m_shownHighlight != m_askedHighlight);
}

Panel::HighlightState Panel::stateOf(const HighlightPtr& highlight)
{
    return highlight ? HighlightState(highlight->recipe, highlight->unsearchedRanks) : HighlightState();
}

Panel::HighlightState Panel::highlightState() const
{
    return stateOf(measuresHighlight() ? m_selection.highlight() : nullptr);
}

Inputs Panel::wantedInputs() const
{
    Inputs inputs = m_selection.inputs();
    if (!measuresHighlight())
        inputs.highlight.reset();
    return inputs;
}

QString Panel::emptyText(const Absence& usual) const
{
    return m_coverage->isWhole() ? toQt(wordedFor(*m_selection.job(), withAdvice(usual, *m_selection.job())))
                                 : tr("There is nothing to show for the ranks that are loaded.");
}

void Panel::setTitleVisible(bool isVisible)
{
    m_title->setVisible(isVisible);
    fitBar();
}

void Panel::setCramped(bool isCramped)
{
    m_isCramped = isCramped;
    fitBar();
}

void Panel::fitBar()
{
    const bool isGrip = m_hasHint && m_isCramped && m_title->isHidden();
    for (int item = 1; m_hasHint && item < m_controls->count(); ++item)
        m_controls->itemAt(item)->widget()->setVisible(!isGrip);
    m_controls->setContentsMargins(10, isGrip ? 0 : 4, 4, 5);
}

void Panel::addControl(QWidget* control)
{
    m_controls->insertWidget(m_controls->indexOf(m_busy), control);
}

void Panel::addHint(const QString& text)
{
    QLabel* hint = plainLabel(text, true);
    hint->setMinimumWidth(1);
    addControl(hint);
    m_hasHint = true;
}

void Panel::addTrailingControl(QWidget* control)
{
    m_controls->addWidget(control);
}

void Panel::setContent(QWidget* content)
{
    m_pages->setCurrentIndex(m_pages->addWidget(content));
}

void Panel::setNotice(const QString& text)
{
    m_notice->setText(text);
    m_pages->setCurrentIndex(text.isEmpty() ? 1 : 0);
}

void Panel::setExposed(bool isExposed)
{
    m_isExposed = isExposed;
    refreshIfNeeded();
}

void Panel::invalidate()
{
    m_isStale = true;
    m_problem.clear();
    refreshIfNeeded();
    if (m_isStale)
        m_job.cancel();
}

void Panel::showEvent(QShowEvent* event)
{
    QWidget::showEvent(event);
    refreshIfNeeded();
}

void Panel::refreshIfNeeded()
{
    if (isVisible() && m_isExposed && std::exchange(m_isStale, false))
        refresh();
}

void Panel::whenUpToDate(QObject* context, std::function<void()> then)
{
    if (std::exchange(m_isStale, false))
        refresh();
    if (!m_job.isRunning()) {
        then();
        return;
    }
    connect(
        &m_job, &LatestJob::runningChanged, context,
        [this, context, then = std::move(then)] { whenUpToDate(context, then); },
        Qt::ConnectionType(Qt::QueuedConnection | Qt::SingleShotConnection));
}

} // namespace traceloom
