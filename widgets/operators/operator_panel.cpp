#include "widgets/operators/operator_panel.h"

#include "core/analysis/registry.h"
#include "widgets/controls/controls.h"
#include "widgets/details/operator_section.h"

#include <QHeaderView>
#include <QTextBrowser>
#include <QTreeView>

namespace traceloom {

OperatorPanel::OperatorPanel(Selection& selection)
    : Panel(selection, tr("Operators")), m_files(choiceBox(tr("Execution trace"), {})), m_facts(plainLabel({}, true)),
      m_tree(new QTreeView), m_text(new QTextBrowser)
{
    m_files->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_facts->setMinimumWidth(1);
    addControl(m_files);
    addControl(m_facts);
    m_tree->setAccessibleName(tr("Operator tree"));
    m_tree->setModel(&m_model);
    m_tree->setUniformRowHeights(true);
    m_tree->setIndentation(14);
    m_tree->header()->resizeSection(0, 460);
    m_tree->header()->resizeSection(1, 320);
    m_text->setAccessibleName(tr("Operator text"));
    m_text->setOpenLinks(false);
    m_text->setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    m_text->document()->setDocumentMargin(10);
    m_text->setPlaceholderText(tr("Choose an operator to see its schema, and where its tensors come from and go."));
    setContent(sideBySide({m_tree, m_text}, {7000, 3000}));
    setFocusProxy(m_tree);

    connect(m_files, &QComboBox::currentIndexChanged, this, &OperatorPanel::showFile);
    connect(m_tree->selectionModel(), &QItemSelectionModel::currentChanged, this,
            [this](const QModelIndex& index) { explain(OperatorModel::nodeAt(index)); });
    connect(m_text, &QTextBrowser::anchorClicked, this,
            [this](const QUrl& url) { m_tree->setCurrentIndex(m_model.indexOf(url.path().toUInt())); });
    connect(&selection, &Selection::currentChanged, this, &OperatorPanel::followCurrentSlice);
}

const ExecutionFile* OperatorPanel::file() const
{
    return m_shownJob && m_files->currentIndex() >= 0
               ? &m_shownJob->executionFiles[std::size_t(m_files->currentIndex())]
               : nullptr;
}

void OperatorPanel::forgetInputs()
{
    if (m_shownJob)
        m_shownJob = withoutDetail({m_shownJob}).job;
}

void OperatorPanel::refresh()
{
    if (m_shownJob == selection().job())
        return;
    {
        const QSignalBlocker blocker(m_files);
        m_shownJob = selection().job();
        m_files->clear();
        for (const ExecutionFile& own : m_shownJob->executionFiles)
            m_files->addItem((own.rank ? tr("Rank %1 · ").arg(*own.rank) : QString()) +
                             toQt(fileLabel(own.path)).right(60));
    }
    m_files->setVisible(m_files->count() > 0);
    setNotice(m_files->count() > 0 ? QString() : emptyText(findAnalysis("execution_trace_summary")->whenEmpty));
    showFile();
    followCurrentSlice();
}

void OperatorPanel::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::StyleChange && m_tree->currentIndex().isValid())
        explain(OperatorModel::nodeAt(m_tree->currentIndex()));
    Panel::changeEvent(event);
}

void OperatorPanel::showFile()
{
    const ExecutionFile* shown = file();
    job().cancel();
    m_text->clear();
    m_facts->clear();
    m_model.setTrace(shown != nullptr ? shown->trace : std::make_shared<const ExecutionTrace>());
    if (shown == nullptr)
        return;
    // Down to the first level that holds more than a handful.
    std::vector<NodeId> level{noNode};
    for (int depth = 0; depth < 5 && level.size() <= 4; ++depth) {
        for (const NodeId node : std::exchange(level, {})) {
            m_tree->expand(m_model.indexOf(node));
            std::ranges::copy(shown->trace->childrenOf(node), std::back_inserter(level));
        }
    }
    const auto linked = double(shown->links->bySlice.size());
    m_facts->setText(toQt(counted(std::ssize(shown->trace->nodes), "node")) + tr(" · schema ") +
                     printableText(shown->trace->schema.substr(0, 40)) + " · " +
                     (linked > 0 ? tr("%1 of the rank's operators are linked")
                                       .arg(toQt(formatPercent(100 * linked / double(shown->links->operatorCount))))
                      : m_shownJob->ranks.empty() ? tr("it has no times")
                                                  : tr("it is from another run, so no operator is linked")));
}

void OperatorPanel::explain(NodeId node)
{
    const ExecutionFile* shown = file();
    if (shown == nullptr || node == noNode)
        return;
    job().start([own = *shown, node](const Execution&) { return operatorStory(own, node); },
                [this](const OperatorStory& story) {
                    Page page(currentTheme());
                    page.title(htmlText(story.file.trace->name(story.node), 120), Swatch::Operator);
                    addOperatorSection(page, *m_shownJob, story, true);
                    m_text->setHtml(page.finish());
                });
    const SliceId slice = shown->links->sliceOf(node);
    if (slice != noSlice && m_shownJob == selection().job() && selection().current() != SliceRef{*shown->rank, slice})
        selection().reveal({*shown->rank, slice});
}

void OperatorPanel::followCurrentSlice()
{
    const std::optional<SliceRef> current = selection().current();
    for (int i = 0; current && m_shownJob == selection().job() && i < m_files->count(); ++i) {
        const ExecutionFile& own = m_shownJob->executionFiles[std::size_t(i)];
        if (const auto node = own.rank == current->rank ? own.links->nodeOf(current->slice) : std::nullopt) {
            m_files->setCurrentIndex(i);
            m_tree->setCurrentIndex(m_model.indexOf(*node));
        }
    }
}

} // namespace traceloom
