#include "widgets/analysis/summary_panel.h"

#include "core/analysis/registry.h"
#include "widgets/charts/board_view.h"
#include "widgets/controls/controls.h"

#include <QLabel>

namespace traceloom {

SummaryPanel::SummaryPanel(Selection& selection)
    : Panel(selection, tr("Summary")), m_view(new BoardView(tr("Summary page"))), m_shownInputs(selection.inputs())
{
    QLabel* hint = plainLabel(
        tr("What would save most comes first. Click a finding, a cell or a bar to see it on the timeline."), true);
    hint->setMinimumWidth(1);
    addControl(hint);
    setContent(m_view);
    setFocusProxy(m_view);

    connect(m_view, &BoardView::chosen, this,
            [&selection](const Analysis& analysis, const RowFilter& filter, const std::string& label) {
                followRows(selection, analysis, filter, label);
            });
    connect(&selection, &Selection::queryChanged, this, [this, &selection] {
        const auto [analysis, filter] = followedRows(selection);
        m_view->setChosen(analysis, filter);
    });
}

void SummaryPanel::forgetInputs()
{
    m_shownInputs = withoutDetail(m_shownInputs);
}

void SummaryPanel::refresh()
{
    Inputs inputs = selection().inputs();
    inputs.highlight.reset();
    if (inputs == m_shownInputs) {
        job().cancel();
        return;
    }
    job().start(
        [inputs](const Execution& execution) {
            return pageOf(answerOf(*findView("summary"), contextOf(inputs, execution)), inputs).board;
        },
        [this, inputs](Board board) {
            m_shownInputs = inputs;
            m_view->setBoard(std::move(board));
        });
}

} // namespace traceloom
