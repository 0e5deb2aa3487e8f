#pragma once

#include "widgets/analysis/analysis_page.h"
#include "widgets/selection/panel.h"

class QLineEdit;
class QSlider;

namespace traceloom {

class TableView;

// Replays the job with the change of the setting `change`, beside a list of questions to start from.
class WhatIfPanel : public Panel {
    Q_OBJECT

public:
    explicit WhatIfPanel(Selection& selection);

protected:
    void refresh() override;
    void forgetInputs() override;
    bool measuresHighlight() const override { return false; }

private:
    void showChange();
    void setFactor(int percent);
    void listQuestions();

    QLineEdit* m_change;
    QSlider* m_slider;
    QLabel* m_factor;
    BoardView* m_board;
    TableView* m_questions;
    LatestJob m_lister;
    std::optional<Inputs> m_listedInputs; // without the change
    std::vector<std::string> m_listedChanges;
};

} // namespace traceloom
