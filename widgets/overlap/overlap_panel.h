#pragma once

#include "widgets/figures/figure.h"
#include "widgets/selection/answers.h"
#include "widgets/selection/panel.h"

namespace traceloom {

class BarChartView;
class BoardView;

class OverlapPanel : public Panel {
    Q_OBJECT

public:
    explicit OverlapPanel(Selection& selection);

    Figure figure() const;

protected:
    void refresh() override;

private:
    const Bars& rankBars() const { return m_answer->barsAt(1); }
    const Bars& stepBars() const { return m_answer->barsAt(2); }
    void showRanks();
    void highlightPart(std::optional<std::size_t> series, bool toggles);
    void markCurrentSlice();

    BarChartView* m_total;
    BarChartView* m_ranks;
    BoardView* m_spread; // in its place, for many ranks
    BarChartView* m_steps;
    AnswerPtr m_answer = std::make_shared<const Answer>();
};

} // namespace traceloom
