#pragma once

#include "widgets/overlap/overlap_charts.h"
#include "widgets/selection/panel.h"

namespace traceloom {

class BarChartView;
class BoardView;

class OverlapPanel : public Panel {
    Q_OBJECT

public:
    explicit OverlapPanel(Selection& selection);

    Figure figure() const { return overlapFigure(m_shownInputs, m_breakdown); }

protected:
    void refresh() override;
    void forgetInputs() override;

private:
    void showRanks(bool hasHighlight);
    void highlightPart(std::optional<std::size_t> series, bool toggles);
    void markCurrentSlice();

    BarChartView* m_total;
    BarChartView* m_ranks;
    BoardView* m_spread; // in its place, for many ranks
    BarChartView* m_steps;
    Inputs m_shownInputs;
    OverlapBreakdown m_breakdown;
};

} // namespace traceloom
