#include "widgets/analysis/summary_panel.h"

#include "core/analysis/registry.h"
#include "widgets/charts/board_view.h"

namespace traceloom {

SummaryPanel::SummaryPanel(Selection& selection)
    : Panel(selection, tr("Summary")), m_view(new BoardView(tr("Summary page")))
{
    addHint(tr("The largest saving comes first. Click a finding, a cell or a bar to see it on the timeline."));
    setContent(m_view);
    setFocusProxy(m_view);
    linkToSelection(*m_view, selection);
}

void SummaryPanel::refresh()
{
    if (wantedInputs() == shownInputs()) {
        job().cancel();
        return;
    }
    compute(
        [](const Inputs& inputs, const Execution& execution) {
            return Board(answerOf(*findView("summary"), contextOf(inputs, execution)).charts);
        },
        [this](Board board) { m_view->setBoard(std::move(board)); });
}

} // namespace traceloom
