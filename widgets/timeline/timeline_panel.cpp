#include "widgets/timeline/timeline_panel.h"

#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"
#include "widgets/timeline/family_legend.h"
#include "widgets/timeline/key_motion.h"
#include "widgets/timeline/overview_strip.h"
#include "widgets/timeline/painting/timeline_figure.h"
#include "widgets/timeline/timeline_view.h"

#include "core/analysis/engine/job_words.h"
#include <QAbstractItemView>
#include <QAction>
#include <QBoxLayout>

namespace traceloom {
namespace {

bool hasReplays(const Job& job)
{
    return std::any_of(job.ranks.begin(), job.ranks.end(), [](const JobRank& rank) {
        return std::ranges::any_of(rank.layout->lanes.groups, &LaneGroup::isPack);
    });
}

// A rank that is not in memory may have some.
bool hasHostSpans(const Job& job)
{
    return std::ranges::any_of(job.ranks, [](const JobRank& rank) {
        return !rank.layout->hasLanes ||
               std::ranges::any_of(rank.layout->hostSpans, [](const HostSpans& own) { return !own.lanes.empty(); });
    });
}

} // namespace

TimelinePanel::TimelinePanel(Selection& selection)
    : m_model(new TimelineModel(selection, this)), m_view(new TimelineView(*m_model)),
      m_overview(new OverviewStrip(*m_model)), m_keyMotion(new KeyMotion(*m_model, *m_view)),
      m_filter(filterField(tr("Filter ranks and tracks")))
{
    setWindowTitle(tr("Timeline"));
    setFocusProxy(m_view);
    createActions();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(createBar());
    layout->addWidget(m_overview);
    layout->addWidget(m_view, 1);
    layout->addWidget(new FamilyLegend(*m_model));

    connect(m_filter, &QLineEdit::textChanged, this, [this](const QString& text) {
        m_model->rearrange([&](Arrangement& arrangement) { arrangement.filter = text.toStdString(); });
    });
    connect(m_filter, &QLineEdit::returnPressed, m_view, qOverload<>(&QWidget::setFocus));
    connect(m_model, &TimelineModel::rowsChanged, this, [this] {
        if (m_filter->text() != toQt(m_model->arrangement().filter))
            m_filter->setText(toQt(m_model->arrangement().filter));
    });
}

QAction* TimelinePanel::switchAction(const QString& text, const QString& tip, bool Arrangement::*flag)
{
    auto* action = new QAction(text, this);
    action->setCheckable(true);
    action->setToolTip(tip);
    connect(action, &QAction::triggered, this, [this, flag](bool isOn) {
        m_model->rearrange([&](Arrangement& arrangement) { arrangement.*flag = isOn; });
    });
    connect(m_model, &TimelineModel::rowsChanged, action,
            [this, action, flag] { action->setChecked(m_model->arrangement().*flag); });
    return action;
}

QAction* TimelinePanel::coloringAction(const QString& text, Coloring coloring)
{
    auto* action = new QAction(text, this);
    action->setCheckable(true);
    connect(action, &QAction::triggered, this, [this, coloring](bool isOn) {
        m_model->rearrange([&](Arrangement& arrangement) { arrangement.coloring = isOn ? coloring : Coloring::Class; });
    });
    connect(m_model, &TimelineModel::rowsChanged, action,
            [this, action, coloring] { action->setChecked(m_model->arrangement().coloring == coloring); });
    return action;
}

void TimelinePanel::createActions()
{
    m_actions = {
        new QAction(tr("&Expand All"), this),
        new QAction(tr("&Collapse All"), this),
        switchAction(tr("&GPU Only"), tr("Show the streams of every rank, and no threads"), &Arrangement::showsGpuOnly),
        switchAction(tr("&Dense"), tr("Fit all ranks on the screen, down to one pixel each"), &Arrangement::isDense),
        coloringAction(tr("Colour by &Name"), Coloring::Name),
        coloringAction(tr("Colour by Fam&ily"), Coloring::Family),
        switchAction(tr("&Modules on the GPU"),
                     tr("Show annotations and modules above the streams, over the kernels that they launched"),
                     &Arrangement::showsHostSpans),
        switchAction(tr("&Unpack Graph Streams"), tr("Give each stream of a graph replay its own track"),
                     &Arrangement::unpacksReplays),
        new QAction(tr("&Filter Ranks and Tracks"), this)};
    for (QAction* action : {m_actions.expandAll, m_actions.collapseAll, m_actions.unpackReplays})
        action->setIconText(action->iconText().front() + action->iconText().mid(1).toLower());
    m_actions.gpuOnly->setIconText(tr("GPU only"));
    m_actions.hostSpans->setIconText(tr("Modules"));
    connect(m_actions.expandAll, &QAction::triggered, this, [this] { m_model->setAllExpanded(true); });
    connect(m_actions.collapseAll, &QAction::triggered, this, [this] { m_model->setAllExpanded(false); });
    connect(m_actions.gpuOnly, &QAction::triggered, this, [this](bool isOn) {
        if (isOn && m_model->arrangement().expandedRanks.empty())
            m_model->setAllExpanded(true);
    });
    connect(m_actions.hostSpans, &QAction::triggered, this, [this](bool isOn) {
        const std::vector<TimelineRow>& rows = m_model->rows()->scrolling;
        if (isOn && m_model->arrangement().expandedRanks.empty() && !rows.empty())
            m_model->toggleOpen({rows.front().key.rank});
    });
    connect(m_actions.filterTracks, &QAction::triggered, this, [this] {
        m_filter->setFocus();
        m_filter->selectAll();
    });
}

QWidget* TimelinePanel::createBar()
{
    auto* bar = new QWidget;
    bar->setObjectName("panelBar");
    auto* layout = new QHBoxLayout(bar);
    layout->setContentsMargins(6, 4, 6, 5);
    layout->setSpacing(4);
    m_filter->setFixedWidth(192);
    layout->addWidget(m_filter);
    for (QAction* action : {m_actions.expandAll, m_actions.collapseAll, m_actions.gpuOnly, m_actions.dense,
                            m_actions.hostSpans, m_actions.unpackReplays}) {
        QToolButton* button = actionButton(action);
        layout->addWidget(button);
        connect(action, &QAction::visibleChanged, button,
                [action, button] { button->setVisible(action->isVisible()); });
    }
    layout->addStretch(1);
    layout->addWidget(createColoringBox());
    layout->addWidget(createOrderBox());
    const auto offerWhatApplies = [this] {
        const Job& job = *m_model->selection().job();
        const bool hasDevices =
            std::ranges::any_of(job.ranks, [](const JobRank& rank) { return rank.data->hasDeviceWork(); });
        m_actions.gpuOnly->setVisible(hasDevices || m_model->arrangement().showsGpuOnly);
        m_actions.gpuOnly->setIconText(runsOnTpus(job) ? tr("TPU only") : tr("GPU only"));
        m_actions.dense->setVisible(job.ranks.size() > 1 || job.comparison || m_model->arrangement().isDense);
        m_actions.unpackReplays->setVisible(hasReplays(job));
        m_actions.hostSpans->setVisible(hasHostSpans(job));
    };
    connect(m_model, &TimelineModel::rowsChanged, this, offerWhatApplies);
    offerWhatApplies();
    return bar;
}

QComboBox* TimelinePanel::createColoringBox()
{
    QComboBox* box = choiceBox(tr("Colours"), {tr("Colour by class"), tr("Colour by family"), tr("Colour by name")});
    connect(m_model, &TimelineModel::rowsChanged, box,
            [this, box] { box->setCurrentIndex(int(m_model->arrangement().coloring)); });
    connect(box, &QComboBox::activated, this, [this](int choice) {
        m_model->rearrange([&](Arrangement& arrangement) { arrangement.coloring = Coloring(choice); });
    });
    return box;
}

QComboBox* TimelinePanel::createOrderBox()
{
    QComboBox* box = choiceBox(tr("Order of the ranks"), {});
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(10);
    const auto showChoice = [this, box] {
        box->setCurrentIndex(std::max(box->findData(toQt(m_model->arrangement().rankOrder)), 0));
    };
    connect(&m_model->selection(), &Selection::jobChanged, box, [this, box, showChoice] {
        const Job& job = *m_model->selection().job();
        box->clear();
        for (const RankOrdering& ordering : rankOrderings(job))
            box->addItem(toQt(ordering.title).left(60), toQt(ordering.key));
        box->view()->setMinimumWidth(box->view()->sizeHintForColumn(0) + 30);
        box->setVisible(job.ranks.size() > 1);
        showChoice();
    });
    connect(m_model, &TimelineModel::rowsChanged, box, showChoice);
    connect(box, &QComboBox::activated, this, [this, box] {
        m_model->rearrange(
            [&](Arrangement& arrangement) { arrangement.rankOrder = box->currentData().toString().toStdString(); });
    });
    return box;
}

void TimelinePanel::setCramped(bool isCramped)
{
    m_overview->setFixedHeight(isCramped ? 24 : OverviewStrip::usualHeight);
}

Figure TimelinePanel::figure() const
{
    TimelineState state = m_model->state();
    state.viewport = m_model->viewport();
    return timelineFigure(m_model->selection().inputs(), state, overlayFor(m_model->selection(), state.marks),
                          m_model->rows()->queries);
}

} // namespace traceloom
