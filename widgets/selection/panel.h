#pragma once

#include "core/model/recording.h"
#include "widgets/selection/selection.h"

#include <QTimer>
#include <QWidget>

class QHBoxLayout;
class QLabel;
class QStackedLayout;

namespace traceloom {

class CoverageNote;

// A view that follows the selection: a bar of controls above its content, or above a sentence on why
// there is none. It recomputes only while it can be seen. If that has to leave out ranks which are not in memory, it
// shows what it has, and computes again with them.
class Panel : public QWidget {
    Q_OBJECT

public:
    Panel(Selection& selection, const QString& title);

    // A dock takes this as its title bar.
    QWidget* bar() const { return m_bar; }
    void setTitleVisible(bool isVisible);
    // On a small screen, a bar that holds only a hint shrinks to a grip while a tab names the panel.
    void setCramped(bool isCramped);
    void addControl(QWidget* control);
    void addTrailingControl(QWidget* control);
    // A dock behind another tab counts as visible to Qt, so the dock has to say.
    virtual void setExposed(bool isExposed);
    // Recomputes now if anything changed, seen or not, and then calls `then`.
    void whenUpToDate(QObject* context, std::function<void()> then);
    // Why it could not be computed, or empty.
    const QString& problem() const { return m_problem; }
    // Of what it shows.
    const Coverage& coverage() const { return *m_coverage; }

protected:
    // What a highlight is of, and how many ranks it lacks. Ranks that come and go change neither.
    using HighlightState = std::pair<QueryRecipe, std::int64_t>;
    static HighlightState stateOf(const HighlightPtr& highlight);

    virtual void refresh() = 0;
    // Lets go of earlier inputs, which keep evicted ranks alive. The next refresh computes anew.
    virtual void forgetInputs() { m_shownInputs = withoutDetail(m_shownInputs); }
    // Whether its numbers depend on the highlight.
    virtual bool measuresHighlight() const { return true; }

    Selection& selection() const { return m_selection; }
    LatestJob& job() { return m_job; }
    // Runs work(inputs, execution) as the job. When show(result) is called, those are the shown inputs.
    template <class Work, class Show>
    void compute(Work work, Show show)
    {
        const Inputs inputs = wantedInputs();
        m_job.start([inputs, work](const Execution& execution) { return work(inputs, execution); },
                    [this, inputs, show](auto result) {
                        m_shownInputs = inputs;
                        show(std::move(result));
                    });
    }
    const Inputs& shownInputs() const { return m_shownInputs; }
    // The selection's, without a highlight that it does not measure.
    Inputs wantedInputs() const;
    // A sentence in the bar, which gives way to the controls.
    void addHint(const QString& text);
    void setContent(QWidget* content);
    // For content that came without the job.
    void setCoverage(std::shared_ptr<const Coverage> coverage = std::make_shared<Coverage>());
    // `usual` with the producer's advice, unless ranks were left out, which may be the cause.
    QString emptyText(const Absence& usual) const;
    // An empty text shows the content again.
    void setNotice(const QString& text);
    void invalidate();

    void showEvent(QShowEvent* event) override;

private:
    void fitBar();
    void refreshIfNeeded();
    void followInputs();
    void readAll();
    void stopReading();
    bool hasReadAll() const;
    void showCoverage();
    HighlightState highlightState() const;

    Selection& m_selection;
    LatestJob m_job;
    QWidget* m_bar;
    QHBoxLayout* m_controls;
    QLabel* m_title;
    QLabel* m_busy;
    QLabel* m_notice;
    QStackedLayout* m_pages;
    CoverageNote* m_coverageNote;
    std::shared_ptr<const Coverage> m_coverage = std::make_shared<Coverage>();
    Inputs m_shownInputs{std::make_shared<const Job>()};
    QString m_problem;
    // What the last work was asked of, and what it showed.
    std::uint64_t m_askedRevision = 0;
    HighlightState m_askedHighlight;
    HighlightState m_shownHighlight;
    QTimer m_busyDelay;
    bool m_hasHint = false;
    bool m_isCramped = false;
    bool m_isStale = true;
    bool m_isExposed = true;
};

} // namespace traceloom
