#pragma once

#include "core/analysis/analysis.h"
#include "widgets/selection/panel.h"

namespace traceloom {

class TableView;

// Any analysis of the registry, as its table.
class TablePanel : public Panel {
    Q_OBJECT

public:
    TablePanel(Selection& selection, const Analysis& analysis);

protected:
    void refresh() override;

private:
    const Analysis& m_analysis;
    TableView* m_table;
};

} // namespace traceloom
