#include "widgets/flame/flame_panel.h"

#include "core/analysis/compare/trace_diff.h"
#include "core/analysis/what_if/what_if.h"
#include "widgets/controls/controls.h"
#include "widgets/flame/flame_view.h"
#include "widgets/selection/text_search.h"
#include "widgets/selection/what_if_menu.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/icons.h"

#include "core/analysis/engine/job_words.h"
#include "widgets/selection/source_menu.h"
#include <QApplication>
#include <QClipboard>
#include <QMenu>

namespace traceloom {

FlamePanel::FlamePanel(Selection& selection, FlameBaseline baseline)
    : Panel(selection, baseline == FlameBaseline::None    ? tr("Flame graph")
                       : baseline == FlameBaseline::Peers ? tr("Flame graph against peers")
                                                          : tr("Flame graph of two runs")),
      m_baseline(baseline), m_metric(choiceBox(tr("Time to sum"), {tr("CPU time"), tr("GPU time")})),
      m_direction(choiceBox(tr("Direction"), {tr("Top-down"), tr("Bottom-up")})),
      m_hidePython(textButton(tr("Hide Python"), tr("Leave out Python frames"), true)),
      m_backwardApart(textButton(tr("Separate backward"),
                                 tr("Show backward work on its own, and not below the code of its forward operator"),
                                 true)),
      m_focusChip(chipButton(tr("Show all frames again"))), m_back(iconButton("left", tr("Zoom back (Backspace)"))),
      m_reset(textButton(tr("Reset zoom"), tr("Show the whole graph"))), m_search(filterField(tr("Search frames"))),
      m_view(new FlameView)
{
    m_metric->setCurrentIndex(int(FlameMetric::GpuTime));
    for (QWidget* control : std::initializer_list<QWidget*>{m_metric, m_direction, m_hidePython, m_backwardApart,
                                                            m_back, m_reset, m_focusChip})
        addControl(control);
    m_focusChip->hide();
    addTrailingControl(m_search);
    if (baseline != FlameBaseline::None) {
        // It shares its room with a table.
        m_view->setAccessibleName(windowTitle());
        m_hidePython->hide();
        m_backwardApart->hide();
        m_search->hide();
        addControl(plainLabel(tr("Red has more time, teal less."), true));
    }
    setContent(m_view);
    setFocusProxy(m_view);
    connectControls();

    connect(m_view, &FlameView::menuRequested, this, &FlamePanel::showFrameMenu);
    connect(m_view, &FlameView::frameChosen, this, [this, &selection](FrameId frame) {
        // A search stays while the user zooms around in its results.
        if (m_search->text().isEmpty())
            selection.setHighlight(frame != 0 ? std::optional(frameQuery(*m_view->graph(), frame)) : std::nullopt);
    });
    connect(&selection, &Selection::currentChanged, this, &FlamePanel::markCurrentSlice);
    connect(&selection, &Selection::queryChanged, this, [this, &selection] {
        if (!selection.query() || selection.query()->recipe != m_searchRecipe)
            m_search->clear();
    });
    connect(&selection, &Selection::jobChanged, this, [this, &selection] {
        if (selection.job()->ranks.empty()) {
            m_wasMetricChosen = false;
            m_zoomToRestore.reset();
            m_view->resetZoom();
            setFocusFrame(std::nullopt, false);
        }
        const Job& job = *selection.job();
        const bool hasDevices = job.ranks.empty() || (job.hasTimeAxis() && !job.worksOnHosts());
        m_metric->setItemText(int(FlameMetric::GpuTime), runsOnTpus(job)      ? tr("TPU time")
                                                         : job.worksOnHosts() ? tr("Compute and comm")
                                                                              : tr("GPU time"));
        m_metric->setVisible(job.ranks.empty() || job.hasTimeAxis());
        for (QToolButton* button : {m_hidePython, m_backwardApart})
            button->setVisible(m_baseline == FlameBaseline::None && hasDevices && !runsOnTpus(job));
        if (!m_wasMetricChosen)
            m_metric->setCurrentIndex(int(defaultFlameMetric(*selection.job())));
    });
}

void FlamePanel::connectControls()
{
    connect(m_metric, &QComboBox::activated, this, [this] { m_wasMetricChosen = true; });
    connect(m_metric, &QComboBox::currentIndexChanged, this, &FlamePanel::invalidate);
    connect(m_direction, &QComboBox::currentIndexChanged, this, &FlamePanel::invalidate);
    connect(m_hidePython, &QToolButton::toggled, this, &FlamePanel::invalidate);
    connect(m_backwardApart, &QToolButton::toggled, this, &FlamePanel::invalidate);
    connect(m_metric, &QComboBox::currentIndexChanged, m_backwardApart,
            [this](int metric) { m_backwardApart->setEnabled(FlameMetric(metric) == FlameMetric::GpuTime); });
    connect(m_focusChip, &QToolButton::clicked, this, [this] { setFocusFrame(std::nullopt, false); });
    connect(m_back, &QToolButton::clicked, m_view, &FlameView::goBack);
    connect(m_reset, &QToolButton::clicked, this, [this] {
        m_view->resetZoom();
        emit m_view->frameChosen(0);
    });
    connect(m_search, &QLineEdit::textEdited, this, &FlamePanel::search);
    connect(m_search, &QLineEdit::returnPressed, this, [this] { selection().visitMatch(true); });
    connect(m_view, &FlameView::zoomChanged, this, [this] {
        m_back->setEnabled(m_view->canGoBack());
        m_reset->setEnabled(m_view->canGoBack());
    });
}

Figure FlamePanel::figure() const
{
    return flameFigure(shownInputs(), m_view->graph(), m_view->zoom());
}

FlameOptions FlamePanel::options() const
{
    return {FlameMetric(m_metric->currentIndex()),
            m_direction->currentIndex() == 1,
            m_hidePython->isChecked(),
            m_focus,
            m_baseline,
            m_baseline == FlameBaseline::Peers ? comparedRankIn(selection().inputs().parameters) : std::nullopt,
            !m_backwardApart->isChecked()};
}

FramePath FlamePanel::zoomPath() const
{
    return m_zoomToRestore.value_or(m_view->graph()->pathOf(m_view->zoom()));
}

void FlamePanel::restore(const FlameOptions& options, const FramePath& zoom)
{
    m_wasMetricChosen = true;
    m_zoomToRestore = zoom;
    m_metric->setCurrentIndex(int(options.metric));
    m_hidePython->setChecked(options.hidesPython);
    m_backwardApart->setChecked(!options.joinsPasses);
    setFocusFrame(options.focus, options.isBottomUp);
}

void FlamePanel::refresh()
{
    compute(
        [options = options()](const Inputs& inputs, const Execution& execution) {
            return freedInBackground(std::make_shared<const FlameGraph>(
                buildFlameGraph(*inputs.job, inputs.scope, options, inputs.highlight.get(), execution)));
        },
        [this](const std::shared_ptr<const FlameGraph>& graph) {
            const bool isEmpty = graph->frames.front().total == 0 && !shownInputs().job->isEmpty();
            setNotice(isEmpty ? emptyText(absenceOfFlame(graph->options)) : QString());
            m_view->setGraph(graph, shownInputs().highlight != nullptr);
            if (const auto zoom = std::exchange(m_zoomToRestore, std::nullopt))
                m_view->zoomTo(m_view->graph()->deepestOn(*zoom));
            markCurrentSlice();
        });
}

void FlamePanel::setFocusFrame(std::optional<std::string> name, bool showsCallers)
{
    m_focus = std::move(name);
    m_focusChip->setText(
        buttonText(fontMetrics().elidedText(printableText(m_focus.value_or("")), Qt::ElideMiddle, 220)));
    m_focusChip->setVisible(m_focus.has_value());
    m_direction->setItemText(0, m_focus ? tr("Callees") : tr("Top-down"));
    m_direction->setItemText(1, m_focus ? tr("Callers") : tr("Bottom-up"));
    m_direction->setCurrentIndex(showsCallers ? 1 : 0);
    invalidate();
}

void FlamePanel::showFrameMenu(FrameId frame, QPoint globalPosition)
{
    const std::string name(m_view->graph()->nameOf(frame));
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction(tr("Show Its Calle&rs"), this, [this, name] { setFocusFrame(name, true); });
    menu->addAction(tr("Show Its Calle&es"), this, [this, name] { setFocusFrame(name, false); });
    menu->addSeparator();
    menu->addAction(tr("&Copy Name"), this, [name] { QApplication::clipboard()->setText(toQt(name)); });
    addSourceMenu(*menu, selection(), name);
    const Frame& own = m_view->graph()->frames[frame];
    addWhatIfMenu(*menu, selection(), questionsAbout(own.role, own.workClass, name));
    menu->popup(globalPosition);
}

void FlamePanel::search()
{
    std::optional<HighlightQuery> query = queryForText(m_search->text(), {.includesArgs = false});
    m_searchRecipe = query ? query->recipe : QueryRecipe();
    selection().setHighlight(std::move(query));
}

void FlamePanel::markCurrentSlice()
{
    const auto current = selection().current();
    m_view->setMarkedFrame(
        current ? m_view->graph()->frameOf(*selection().job()->findRank(current->rank), current->slice) : std::nullopt);
}

} // namespace traceloom
