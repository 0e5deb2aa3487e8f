#pragma once

#include "widgets/charts/board.h"
#include "widgets/figures/figure.h"
#include "widgets/selection/answers.h"
#include "widgets/tables/table_model.h"

namespace traceloom {

// All that one analysis has to show for some inputs.
struct AnalysisPage {
    const Analysis* analysis = nullptr;
    Inputs inputs;
    AnswerPtr answer; // its table and charts have gone into the two below
    TableContentPtr content;
    Board board;

    const Table& table() const { return content->table; }
    // Its rows are sentences, and its chart says them better than a table.
    bool isProse() const { return analysis->setsScope; }
};

AnalysisPage pageOf(Answer answer, const Inputs& inputs);

// Its charts, and the first rows of its table.
Figure analysisFigure(const AnalysisPage& page);

Figure boardFigure(QString title, QString subtitle, Board board);

// Highlights the slices behind some rows, and brings them into view.
void followRows(Selection& selection, const Analysis& analysis, const RowFilter& filter, const std::string& label);
// The analysis and the filter of the highlight, if it is such a one.
std::pair<const Analysis*, RowFilter> followedRows(const Selection& selection);

} // namespace traceloom
