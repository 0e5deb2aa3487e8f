#pragma once

#include "widgets/overlap/overlap_charts.h"
#include "widgets/selection/panel.h"

namespace traceloom {

class BarChartView;

class OverlapPanel : public Panel {
    Q_OBJECT

public:
    explicit OverlapPanel(Selection& selection);

    Figure figure() const { return overlapFigure(m_shownInputs, m_breakdown); }

protected:
    void refresh() override;

private:
    void highlightPart(std::optional<std::size_t> series, bool toggles);
    void markCurrentSlice();

    BarChartView* m_total;
    BarChartView* m_ranks;
    BarChartView* m_steps;
    Inputs m_shownInputs;
    OverlapBreakdown m_breakdown;
};

} // namespace traceloom
