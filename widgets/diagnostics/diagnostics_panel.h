#pragma once

#include "widgets/selection/panel.h"

namespace traceloom {

class TableView;

// What was repaired, left out or doubted. A row leads to its first place on the timeline.
class DiagnosticsPanel : public Panel {
    Q_OBJECT

public:
    explicit DiagnosticsPanel(Selection& selection);

protected:
    void refresh() override;
    bool measuresHighlight() const override { return false; }

private:
    void choose(std::size_t row);

    TableView* m_table;
    QLabel* m_explanation;
};

} // namespace traceloom
