#pragma once

#include "widgets/analysis/analysis_page.h"
#include "widgets/selection/panel.h"

namespace traceloom {

class BoardView;

// The page that opens first.
class SummaryPanel : public Panel {
    Q_OBJECT

public:
    explicit SummaryPanel(Selection& selection);

protected:
    void refresh() override;
    bool measuresHighlight() const override { return false; }

private:
    BoardView* m_view;
};

} // namespace traceloom
